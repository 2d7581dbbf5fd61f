package dev.cinnabar.toolkit.topic;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Subscription;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

final class RedisTopic<T> implements Topic<T> {
    private final Redis redis;
    private final String name;
    private final Key channel;
    private final Codec<T> codec;

    RedisTopic(Redis redis, String name, Codec<T> codec) {
        this.redis = redis;
        this.name = name;
        this.codec = codec;
        KeySpace space = redis.keys("topic");
        channel = space.channel(space.key(name));
    }

    @Override
    public void publish(T value) {
        redis.call("PUBLISH", channel, codec.encode(value));
    }

    @Override
    public Subscriber subscribe(Consumer<? super T> listener, Runnable afterGap) {
        LongAdder unreadable = redis.metrics().counter("topic.unreadable", "topic", name);
        AtomicBoolean missed = new AtomicBoolean();
        Subscription subscription = redis.subscribe(channel, new Subscription.Listener() {
            @Override
            public void onMessage(byte[] message) {
                T value;
                try {
                    value = codec.decode(message);
                } catch (CodecException e) {
                    unreadable.increment();
                    throw e;
                }
                listener.accept(value);
            }

            @Override
            public void onLive() {
                if (missed.getAndSet(true)) {
                    afterGap.run();
                }
            }
        });
        if (!subscription.awaitLive(redis.timeout())) {
            missed.set(true);
        }
        return subscription::close;
    }
}
