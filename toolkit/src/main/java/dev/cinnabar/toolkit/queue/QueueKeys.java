package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.stream.Stream;

/** A queue's keys in the order that its scripts take them: messages, ready, delayed, seen, held, dead, reasons. */
record QueueKeys(String name, List<Key> all, Key channel) {
    static final String NOW = "/dev/cinnabar/toolkit/internal/now.lua";

    static QueueKeys of(Redis redis, String name) {
        KeySpace space = redis.keys("queue");
        Key messages = space.key(name);
        Stream<Key> others =
                Stream.of("ready", "delayed", "seen", "held", "dead", "reasons").map(messages::child);
        return new QueueKeys(name, Stream.concat(Stream.of(messages), others).toList(), space.channel(messages));
    }

    List<Key> first(int count) {
        return all.subList(0, count);
    }

    Key dead() {
        return all.get(5);
    }
}
