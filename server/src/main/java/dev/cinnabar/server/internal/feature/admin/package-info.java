/** The commands with which an operator inspects and steers a server. */
@NullMarked
package dev.cinnabar.server.internal.feature.admin;

import org.jspecify.annotations.NullMarked;
