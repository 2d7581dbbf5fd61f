/** The FT.* commands: their declarations, their arguments and their replies. */
@NullMarked
package dev.cinnabar.search.internal.command;

import org.jspecify.annotations.NullMarked;
