/**
 * Likes, follows, tags, feeds, and allow and deny lists.
 *
 * <p>With {@code readFromReplicas(true)}, counts, pages and feeds come from replicas. {@code isLikedBy},
 * {@code likedAmong}, {@code isFollowing}, access lists, carts and sessions always ask the primary.
 *
 * <p>Follows and tags are stored at both ends. On one server, one script writes both. With shards, a change is first
 * recorded and then applied, in four round trips. If it is cut short, any client that uses the same name makes both
 * ends agree within a few seconds. An intersection walks only the smaller set.
 *
 * <p>The stored keys, each with its type and content:
 *
 * <ul>
 *   <li>{@code likes:{<name>|<item>}}: sorted set; users by epoch microsecond
 *   <li>{@code follows:{<name>|<user>}:out}, {@code :in}: sorted sets; the followed and the followers, by epoch
 *       microsecond
 *   <li>{@code tags:{<name>|<item>}:out}, {@code tags:{<name>|<tag>}:in}: sorted sets; tags and items, likewise
 *   <li>{@code follows:{<name>}:intents}, {@code tags:{<name>}:intents}: sorted set;
 *       {@code <request> <source's length in bytes> <source><target>} by epoch millisecond
 *   <li>{@code feed:{<name>|<owner>}}: list; entries, latest first
 *   <li>{@code access:{<name>}:allowed}, {@code :denied}: sorted sets; subjects by the epoch millisecond when they end
 *   <li>{@code <key>:request:<id>}: string; a request's first result, for an hour
 * </ul>
 */
@NullMarked
package dev.cinnabar.toolkit.social;

import org.jspecify.annotations.NullMarked;
