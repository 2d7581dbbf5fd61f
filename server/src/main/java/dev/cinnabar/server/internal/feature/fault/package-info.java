/** Failures that a test asks for. */
@NullMarked
package dev.cinnabar.server.internal.feature.fault;

import org.jspecify.annotations.NullMarked;
