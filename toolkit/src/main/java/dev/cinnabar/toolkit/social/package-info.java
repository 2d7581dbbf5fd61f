/** Likes, follows, tags, feeds, and allow and deny lists. */
@NullMarked
package dev.cinnabar.toolkit.social;

import org.jspecify.annotations.NullMarked;
