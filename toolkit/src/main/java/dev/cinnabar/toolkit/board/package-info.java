/** Leaderboards. */
@NullMarked
package dev.cinnabar.toolkit.board;

import org.jspecify.annotations.NullMarked;
