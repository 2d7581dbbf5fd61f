package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A work queue. Each message goes to one worker at a time, at least once, and stays stored until it is acknowledged.
 * Instances are immutable and cheap.
 */
public final class MessageQueue<T> {
    private static final Script SEND = Script.beside(MessageQueue.class, "enqueue.lua", "send.lua");
    private static final Script SCHEDULE =
            Script.beside(MessageQueue.class, QueueKeys.NOW, "enqueue.lua", "schedule.lua");
    private static final Script CANCEL = Script.beside(MessageQueue.class, "cancel.lua");
    private static final Script DEAD_LETTERS = Script.beside(MessageQueue.class, "dead-letters.lua");
    private static final Script UNBURY = Script.beside(MessageQueue.class, "enqueue.lua", "unbury.lua");
    private static final Script SIZE = Script.beside(MessageQueue.class, QueueKeys.NOW, "size.lua");

    private final Redis redis;
    private final QueueKeys keys;
    private final Codec<T> codec;
    private final long windowMillis;

    /** How many messages are due, not due yet (retries included), held by workers, and dead. */
    public record Size(long ready, long delayed, long held, long dead) {}

    /** Applications call {@code Cinnabar.queue}. */
    public MessageQueue(Redis client, String name, Codec<T> codec) {
        this(
                client.refusingEviction("queues", false),
                QueueKeys.of(client, name),
                codec,
                Duration.ofMinutes(10).toMillis());
    }

    private MessageQueue(Redis redis, QueueKeys keys, Codec<T> codec, long windowMillis) {
        this.redis = redis;
        this.keys = keys;
        this.codec = codec;
        this.windowMillis = windowMillis;
    }

    /** A view that remembers an id for this long after its message was sent, instead of 10 minutes. */
    public MessageQueue<T> deduplicatingFor(Duration window) {
        return new MessageQueue<>(redis, keys, codec, Arguments.millis("window", window));
    }

    /** Sends a message and returns its new id. To repeat a send whose outcome is unknown, give it an id of your own. */
    public String send(T value) {
        String id = redis.newRequestId();
        redis.eval(SEND, keys.first(2), keys.channel(), id, codec.encode(value));
        return id;
    }

    /** Sends messages in order and returns their ids. Each 1,000 are one atomic step. */
    public List<String> sendAll(Collection<? extends T> values) {
        List<String> ids = new ArrayList<>();
        List<Object[]> pairs = new ArrayList<>();
        for (T value : values) {
            String id = redis.newRequestId();
            ids.add(id);
            pairs.add(new Object[] {id, codec.encode(value)});
        }
        for (List<Object[]> batch : Arguments.batches(pairs)) {
            redis.eval(SEND, keys.first(2), keys.channel(), batch);
        }
        return ids;
    }

    /** Sends a message, or returns false if one with this id is still stored or was sent within the window. */
    public boolean send(String id, T value) {
        return schedule(id, value, 0, 0);
    }

    /** As {@link #send(String, Object)}, for delivery once the delay has passed on the server's clock. */
    public boolean send(String id, T value, Duration delay) {
        return schedule(id, value, Arguments.millis("delay", delay), 0);
    }

    /** As {@link #send(String, Object)}, for delivery once the server's clock has reached {@code due}. */
    public boolean send(String id, T value, Instant due) {
        return schedule(id, value, 0, due.plusNanos(999_999).toEpochMilli());
    }

    private boolean schedule(String id, T value, long delayMillis, long earliestMillis) {
        return redis.eval(
                        SCHEDULE,
                        keys.first(4),
                        keys.channel(),
                        Arguments.id("id", id),
                        codec.encode(value),
                        delayMillis,
                        earliestMillis,
                        windowMillis)
                .asBoolean();
    }

    /** Withdraws a message that no worker has taken, and frees its id. Returns false if there is no such message. */
    public boolean cancel(String id) {
        return redis.eval(CANCEL, keys.first(4), Arguments.id("id", id)).asBoolean();
    }

    /** Starts a worker with one thread and default settings. */
    public Worker consume(Handler<Message<T>> handler) {
        return worker().start(handler);
    }

    /** Begins the settings of a worker. */
    public WorkerBuilder<T> worker() {
        return new WorkerBuilder<>(redis, keys, codec);
    }

    public Size size() {
        Reply counts = redis.eval(SIZE, keys.all());
        return new Size(
                counts.get(0).asLong(),
                counts.get(1).asLong(),
                counts.get(2).asLong(),
                counts.get(3).asLong());
    }

    /** A page of the dead letters, oldest first. They are kept until they are replayed or discarded. */
    public List<DeadLetter> deadLetters(long offset, int count) {
        List<DeadLetter> letters = new ArrayList<>();
        for (Reply letter : redis.eval(DEAD_LETTERS, keys.all(), offset, Arguments.lastOfPage(offset, count))
                .asList()) {
            String[] cause = letter.get(2).asString().split(" ", 2);
            byte[] payload = letter.get(3).isNil() ? new byte[0] : letter.get(3).asBytes();
            letters.add(new DeadLetter(
                    letter.get(0).asString(),
                    payload,
                    Integer.parseInt(cause[0]),
                    cause[1],
                    Instant.ofEpochMilli(letter.get(1).asLong())));
        }
        return letters;
    }

    /** Queues a dead letter again, with a fresh count of attempts. Returns false if there is none with this id. */
    public boolean replay(String id) {
        return unbury("REPLAY", List.of(Arguments.id("id", id))) == 1;
    }

    /** Replays as many dead letters as there are now, oldest first, and returns how many. */
    public long replayAll() {
        long replayed = 0;
        for (long left = size().dead(); left > 0; left -= Arguments.MAX_BATCH) {
            replayed += unbury(
                    "REPLAY",
                    redis.call("ZRANGE", keys.dead(), 0, Math.min(left, Arguments.MAX_BATCH) - 1)
                            .asStrings());
        }
        return replayed;
    }

    /** Deletes a dead letter. Returns false if there is none with this id. */
    public boolean discard(String id) {
        return unbury("DISCARD", List.of(Arguments.id("id", id))) == 1;
    }

    private long unbury(String verb, List<String> ids) {
        return redis.eval(UNBURY, keys.all(), keys.channel(), verb, ids).asLong();
    }
}
