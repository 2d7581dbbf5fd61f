package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What makes XADD idempotent: for each producer, the IDs that its latest messages were given. A message is forgotten when its
 * ID is older than the {@link Window}, or when the producer has sent too many since. Reads skip what is too old, and each new
 * message frees some of it.
 */
final class Producers {
    /** For how long, and how many of each producer's, messages are remembered. */
    record Window(int seconds, int messages) {
        static final int MAX_SECONDS = 86_400;
        static final int MAX_MESSAGES = 10_000;

        boolean covers(StreamId id, long now) {
            return id.millis() < 0 || id.millis() > now - seconds * 1000L;
        }

        boolean isSameAs(Window other) {
            return seconds == other.seconds && messages == other.messages;
        }
    }

    private static final int PRODUCER_BYTES = 256;
    private static final int MESSAGE_BYTES = 136;
    private static final int SWEPT_PER_MESSAGE = 2;

    private static final class Producer {
        /** Oldest first. */
        final Map<Bytes, StreamId> messages = new LinkedHashMap<>();

        StreamId highest = StreamId.MIN;
        long bytes;
        boolean shared;
    }

    long added;
    long duplicates;

    /** The producer that has been silent longest comes first. */
    private final Map<Bytes, Producer> byName = new LinkedHashMap<>();

    private long bytes;

    long bytes() {
        return bytes;
    }

    /** A copy that shares each producer until one side changes it. */
    Producers copy() {
        Producers copy = new Producers();
        byName.values().forEach(producer -> producer.shared = true);
        copy.byName.putAll(byName);
        copy.added = added;
        copy.duplicates = duplicates;
        copy.bytes = bytes;
        return copy;
    }

    void forgetAll() {
        byName.clear();
        bytes = 0;
    }

    /** The ID that a message was given, or null if it is new or has been forgotten. */
    @Nullable
    StreamId find(Bytes name, Bytes message, Window window, long now) {
        Producer producer = byName.get(name);
        StreamId id = producer == null ? null : producer.messages.get(message);
        return id != null && window.covers(id, now) ? id : null;
    }

    void remember(Bytes name, Bytes message, StreamId id, Window window, long now) {
        Bytes ownName = name.copy();
        Bytes ownMessage = message.copy();
        Producer producer = writable(ownName);
        bytes -= producer.bytes;
        if (producer.messages.remove(ownMessage) == null) {
            producer.bytes += MESSAGE_BYTES + message.length();
        }
        producer.messages.put(ownMessage, id);
        producer.highest = id.isAfter(producer.highest) ? id : producer.highest;
        for (Iterator<Map.Entry<Bytes, StreamId>> oldest =
                        producer.messages.entrySet().iterator();
                oldest.hasNext(); ) {
            Map.Entry<Bytes, StreamId> next = oldest.next();
            if (producer.messages.size() <= window.messages && window.covers(next.getValue(), now)) {
                break;
            }
            producer.bytes -= MESSAGE_BYTES + next.getKey().length();
            oldest.remove();
        }
        bytes += producer.bytes;
        added++;
        dropSilentProducers(window, now);
    }

    /** Finds or makes a producer that no copy shares, and moves it to the end. */
    private Producer writable(Bytes name) {
        Producer known = byName.get(name);
        Producer producer = known == null || known.shared ? new Producer() : known;
        if (known == null) {
            producer.bytes = (long) PRODUCER_BYTES + name.length();
            bytes += producer.bytes;
        } else if (known.shared) {
            producer.messages.putAll(known.messages);
            producer.highest = known.highest;
            producer.bytes = known.bytes;
        }
        byName.remove(name);
        byName.put(name, producer);
        return producer;
    }

    private void dropSilentProducers(Window window, long now) {
        Iterator<Producer> oldest = byName.values().iterator();
        for (int i = 0; i < SWEPT_PER_MESSAGE && oldest.hasNext(); i++) {
            Producer producer = oldest.next();
            if (!window.covers(producer.highest, now)) {
                bytes -= producer.bytes;
                oldest.remove();
            }
        }
    }

    /** The producers of which a message may still be remembered. */
    List<Bytes> names(Window window, long now) {
        List<Bytes> names = new ArrayList<>();
        byName.forEach((name, producer) -> {
            if (window.covers(producer.highest, now)) {
                names.add(name);
            }
        });
        return names;
    }

    /** The remembered messages of one of the {@link #names}, oldest first. */
    List<Map.Entry<Bytes, StreamId>> messages(Bytes name, Window window, long now) {
        return requireNonNull(byName.get(name)).messages.entrySet().stream()
                .filter(message -> window.covers(message.getValue(), now))
                .toList();
    }
}
