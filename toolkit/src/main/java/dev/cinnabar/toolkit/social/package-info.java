/**
 * Likes, follows, tags, feeds, and allow and deny lists.
 *
 * <p>With {@code readFromReplicas(true)}, counts, pages and feeds come from replicas. {@code isLikedBy},
 * {@code likedAmong}, {@code isFollowing}, access lists, carts and sessions always ask the primary.
 *
 * <p>Follows and tags are stored at both ends. On one server, one script writes both. With shards, a change is first
 * recorded and then applied, in four round trips. If it is cut short, any client that uses the same name makes both
 * ends agree within a few seconds. An intersection walks only the smaller set.
 */
@NullMarked
package dev.cinnabar.toolkit.social;

import org.jspecify.annotations.NullMarked;
