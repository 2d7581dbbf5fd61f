/** SORT, which orders a list, set or sorted set by its elements or by other keys. */
@NullMarked
package dev.cinnabar.server.internal.command.sort;

import org.jspecify.annotations.NullMarked;
