package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A queue's keys. Those that a plain send needs are made at once, since a queue is often asked for just to send. An entry
 * is {@code <attempts so far> <id>}, and times are epoch milliseconds.
 *
 * <ul>
 *   <li>The key itself: a hash of payloads by id, except those that are still in the ready list.
 *   <li>{@code ready}: a list of entries that are due. A message with a generated id is {@code =<id> <payload>} until a
 *       worker first takes it. Cancelling a message that is due scans this list.
 *   <li>{@code delayed}: a sorted set of entries by due time.
 *   <li>{@code held}: a sorted set of {@code <token> <attempt> <id>} by deadline.
 *   <li>{@code seen}: a sorted set of ids by the end of their deduplication.
 *   <li>{@code dead} and {@code reasons}: a sorted set of ids by time, and a hash of {@code <attempts> <reason>} by id.
 *   <li>{@code trace:<id>}: the headers of a traced message; see {@link Traces}.
 * </ul>
 */
record QueueKeys(String name, Key messages, Key ready, Key channel) {
    static QueueKeys of(Redis redis, String name) {
        KeySpace space = redis.keys("queue");
        Key messages = space.key(name);
        return new QueueKeys(name, messages, messages.child("ready"), space.channel(messages));
    }

    /** The first four of {@link #all}. */
    List<Key> forScheduling() {
        return List.of(messages, ready, messages.child("delayed"), messages.child("seen"));
    }

    /** In the order that the scripts take them. */
    List<Key> all() {
        List<Key> all = new ArrayList<>(forScheduling());
        Collections.addAll(all, messages.child("held"), dead(), messages.child("reasons"));
        return all;
    }

    Key dead() {
        return messages.child("dead");
    }
}
