package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.util.concurrent.CompletionStage;

/** Both ways to close, in terms of one. */
abstract class AbstractHold implements Hold {
    final Redis redis;

    AbstractHold(Redis redis) {
        this.redis = redis;
    }

    abstract Lazy<Void> closing();

    /** Closes a hold that this package made. */
    static Lazy<Void> closing(Hold hold) {
        return ((AbstractHold) hold).closing();
    }

    @Override
    public final void close() {
        closing().await();
    }

    @Override
    public final CompletionStage<Void> closeAsync() {
        return redis.start(closing());
    }
}
