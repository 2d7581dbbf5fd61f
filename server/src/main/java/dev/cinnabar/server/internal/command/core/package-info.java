/** The commands, a family to a file. Each is declared once, beside its handler. */
@NullMarked
package dev.cinnabar.server.internal.command.core;

import org.jspecify.annotations.NullMarked;
