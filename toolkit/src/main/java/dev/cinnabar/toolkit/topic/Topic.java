package dev.cinnabar.toolkit.topic;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.function.Consumer;

/**
 * Broadcasts values to whoever is subscribed at the moment, at most once. Nothing is stored.
 *
 * <p>A listener may block or throw without harming others. A value that cannot be decoded is logged, skipped and
 * counted in {@code cinnabar.topic.unreadable}.
 */
public interface Topic<T> {
    /** For the toolkit itself: applications call {@code Cinnabar.topic}. */
    static <T> Topic<T> of(Redis client, String name, Codec<T> codec) {
        return new RedisTopic<>(client, name, codec);
    }

    /** A subscription. It is renewed after every fault until it or its client is closed. */
    interface Subscriber extends AutoCloseable {
        @Override
        void close();
    }

    /** Under the Spring Boot starter, a value that is published inside a transaction waits for its commit. */
    void publish(T value);

    /**
     * Calls the listener with each value in order, on a thread where it may block. What it throws is logged. This returns
     * once the subscription is in place, or after the client's timeout if Redis is down.
     */
    default Subscriber subscribe(Consumer<? super T> listener) {
        return subscribe(listener, () -> {});
    }

    /** As {@link #subscribe(Consumer)}, and runs {@code afterGap} whenever values flow again after some may have been missed. */
    Subscriber subscribe(Consumer<? super T> listener, Runnable afterGap);
}
