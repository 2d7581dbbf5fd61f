/** The errors that clients see, in Valkey's wording. */
@NullMarked
package dev.cinnabar.server.internal.base.error;

import org.jspecify.annotations.NullMarked;
