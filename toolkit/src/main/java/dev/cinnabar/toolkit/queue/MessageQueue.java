package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * A work queue. Each message goes to one worker at a time, at least once, and stays stored until it is acknowledged.
 * Instances are immutable and cheap.
 *
 * <p>Under the Spring Boot starter, a send inside a transaction waits for its commit, and a rollback drops it. A send with
 * an id then returns true, and the id is checked after the commit.
 */
public interface MessageQueue<T> {
    /** For the toolkit itself: applications call {@code Cinnabar.queue}. */
    static <T> MessageQueue<T> of(Redis client, String name, Codec<T> codec) {
        return new RedisMessageQueue<>(client, name, codec);
    }

    /** How many messages are due, not due yet (retries included), held by workers, and dead. */
    record Size(long ready, long delayed, long held, long dead) {}

    /** A view that remembers an id for this long after its message was sent, instead of 10 minutes. */
    MessageQueue<T> deduplicatingFor(Duration window);

    /**
     * A view whose sends return once so many replicas have the message. With too few they throw {@link
     * dev.cinnabar.toolkit.NotConfirmedException}: the message is queued, but a failover may lose it.
     */
    MessageQueue<T> confirmedBy(int replicas, Duration wait);

    /** A view whose sends leave at once, even inside a transaction. */
    MessageQueue<T> immediate();

    /** Sends a message and returns its new id. To repeat a send whose outcome is unknown, give it an id of your own. */
    String send(T value);

    /** Sends messages in order and returns their ids. Each 1,000 are one atomic step. */
    List<String> sendAll(Collection<? extends T> values);

    /** Sends a message, or returns false if one with this id is still stored or was sent within the window. */
    boolean send(String id, T value);

    /** As {@link #send(String, Object)}, for delivery once the delay has passed on the server's clock. */
    boolean send(String id, T value, Duration delay);

    /** As {@link #send(String, Object)}, for delivery once the server's clock has reached {@code due}. */
    boolean send(String id, T value, Instant due);

    /** As {@link #send(Object)}, without blocking. Cancelling the stage does not withdraw the message. */
    CompletionStage<String> sendAsync(T value);

    /** As {@link #send(String, Object)}, without blocking. */
    CompletionStage<Boolean> sendAsync(String id, T value);

    /** As {@link #send(String, Object, Duration)}, without blocking. */
    CompletionStage<Boolean> sendAsync(String id, T value, Duration delay);

    /** Withdraws a message that no worker has taken, and frees its id. Returns false if there is no such message. */
    boolean cancel(String id);

    /** Starts a worker with one thread and default settings. */
    default Worker consume(Handler<Message<T>> handler) {
        return worker().start(handler);
    }

    /** Begins the settings of a worker. */
    WorkerBuilder<T> worker();

    Size size();

    /** A page of the dead letters, oldest first. They are kept until they are replayed or discarded. */
    List<DeadLetter> deadLetters(long offset, int count);

    /** Queues a dead letter again, with a fresh count of attempts. Returns false if there is none with this id. */
    boolean replay(String id);

    /** Replays as many dead letters as there are now, oldest first, and returns how many. */
    long replayAll();

    /** Deletes a dead letter. Returns false if there is none with this id. */
    boolean discard(String id);

    /** Deletes as many dead letters as there are now, oldest first, and returns how many. */
    long discardAll();
}
