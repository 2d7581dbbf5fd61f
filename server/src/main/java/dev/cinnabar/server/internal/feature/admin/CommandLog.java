package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The latest commands whose duration or size reached a threshold, newest first. */
final class CommandLog {
    private static final long OFF = -1;

    private record Item(long id, long second, long amount, List<Bytes> words, String address, Bytes name) {}

    private final Setting<Long> threshold;
    private final Setting<Long> maxLength;
    private final Deque<Item> items = new ArrayDeque<>();
    private long nextId;

    CommandLog(Config config, String thresholdNames, long initial, String lengthNames, Runnable onChange) {
        threshold = config.number(thresholdNames, initial, OFF, Long.MAX_VALUE).onChange(onChange);
        maxLength = config.number(lengthNames, 128, 0, Long.MAX_VALUE).onChange(this::trim);
    }

    /** The least amount that is logged. */
    long threshold() {
        return threshold.get() == OFF ? Long.MAX_VALUE : threshold.get();
    }

    void add(Session session, List<Bytes> words, long amount) {
        Session client = session.client();
        items.push(new Item(
                nextId++,
                session.now() / 1000,
                amount,
                words,
                client.link().remoteAddress(),
                RedactedArgs.clip(Bytes.of(client.details().name), RedactedArgs.MAX_WORD_BYTES)));
        trim();
    }

    int size() {
        return items.size();
    }

    void clear() {
        items.clear();
    }

    /** A count of -1 means all. */
    void write(long count, Reply reply) {
        long shown = count < 0 ? items.size() : Math.min(count, items.size());
        reply.array(shown);
        items.stream().limit(shown).forEach(item -> {
            reply.array(6);
            reply.integer(item.id);
            reply.integer(item.second);
            reply.integer(item.amount);
            reply.array(item.words.size());
            item.words.forEach(reply::bulk);
            reply.bulk(item.address);
            reply.bulk(item.name);
        });
    }

    private void trim() {
        while (items.size() > maxLength.get()) {
            items.removeLast();
        }
    }
}
