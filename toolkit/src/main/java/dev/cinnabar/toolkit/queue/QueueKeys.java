package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;

/** A queue's keys in the order that its scripts take them: messages, ready, delayed, seen, held, dead, reasons. */
record QueueKeys(String name, List<Key> all, Key channel) {

    static QueueKeys of(Redis redis, String name) {
        KeySpace space = redis.keys("queue");
        Key messages = space.key(name);
        return new QueueKeys(
                name,
                List.of(
                        messages,
                        messages.child("ready"),
                        messages.child("delayed"),
                        messages.child("seen"),
                        messages.child("held"),
                        messages.child("dead"),
                        messages.child("reasons")),
                space.channel(messages));
    }

    List<Key> first(int count) {
        return all.subList(0, count);
    }

    Key ready() {
        return all.get(1);
    }

    Key dead() {
        return all.get(5);
    }
}
