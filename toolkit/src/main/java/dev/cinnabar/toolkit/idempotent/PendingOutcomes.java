package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.Key;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** A client's outcomes that Redis has not accepted yet. Each is tried again before its key is next used, and at closing. */
final class PendingOutcomes implements AutoCloseable {
    private final Map<Key, Retry> retries = new ConcurrentHashMap<>();

    /** One more try to store an outcome. Its future never fails. */
    interface Retry extends Supplier<CompletableFuture<?>> {}

    static PendingOutcomes of(Redis redis) {
        return redis.shared(PendingOutcomes.class, () -> {
            PendingOutcomes pendingOutcomes = new PendingOutcomes();
            redis.onClose(pendingOutcomes);
            return pendingOutcomes;
        });
    }

    void add(Key key, Retry retry) {
        retries.put(key, retry);
    }

    void remove(Key key, Retry retry) {
        retries.remove(key, retry);
    }

    Lazy<?> flush(Key key) {
        Retry retry = retries.get(key);
        return retry == null ? Lazy.done() : Redis.lazily(() -> retry.get().thenApply(tried -> true));
    }

    @Override
    public void close() {
        retries.values().stream().map(Retry::get).toList().forEach(Redis::await);
    }
}
