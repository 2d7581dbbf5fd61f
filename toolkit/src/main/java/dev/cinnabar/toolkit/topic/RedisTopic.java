package dev.cinnabar.toolkit.topic;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.TransactionSupport;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import java.util.function.Consumer;

final class RedisTopic<T> implements Topic<T> {
    private final Redis redis;
    private final String name;
    private final Key channel;
    private final Codec<T> codec;
    private final TransactionSupport.Slot transactions;

    RedisTopic(Redis redis, String name, Codec<T> codec) {
        this.redis = redis;
        this.name = name;
        this.codec = codec;
        transactions = TransactionSupport.Slot.of(redis);
        KeySpace space = redis.keys("topic");
        channel = space.channel(space.key(name));
    }

    @Override
    public void publish(T value) {
        byte[] payload = codec.encode(value);
        TransactionSupport transaction = transactions.ifOpen();
        if (transaction == null) {
            redis.call("PUBLISH", channel, payload);
        } else {
            transaction.afterCommit(() -> redis.call("PUBLISH", channel, payload));
        }
    }

    @Override
    public Subscriber subscribe(Consumer<? super T> listener, Runnable afterGap) {
        return new TopicSubscriber<>(redis, name, codec, listener, afterGap).start(redis, channel);
    }
}
