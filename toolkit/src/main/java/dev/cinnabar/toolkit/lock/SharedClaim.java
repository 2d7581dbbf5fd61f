package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A place in a set of holders: a reader's, a writer's, or some permits of a semaphore. */
final class SharedClaim implements Claim {
    private static final Script ACQUIRE = script("shared-acquire.lua");
    private static final Script RENEW = script("shared-renew.lua");
    private static final Script RELEASE = script("shared-release.lua");
    private static final Script COUNT = script("shared-count.lua");

    private final Redis redis;
    private final List<Key> keys;
    private final Key channel;
    private final LeaseSettings terms;
    private final String mode;
    private final int count;
    private final Object condition;

    /** What {@code condition} means depends on the mode: see shared-acquire.lua. */
    private SharedClaim(
            Redis redis, String kind, String name, LeaseSettings terms, String mode, int count, Object condition) {
        KeySpace space = redis.keys(kind);
        Key holders = space.key(name);
        this.redis = redis;
        this.terms = terms;
        this.mode = mode;
        this.count = count;
        this.condition = condition;
        keys = List.of(holders, holders.child("state"));
        channel = space.channel(holders);
    }

    private static Script script(String file) {
        return Script.beside(SharedClaim.class, "grants.lua", "shared.lua", file);
    }

    static SharedClaim permits(Redis redis, String name, LeaseSettings terms, int count, int limit) {
        return new SharedClaim(redis, "semaphore", name, terms, "permits", count, limit);
    }

    /** {@code ownWriteId} is that of the caller's write hold, or empty. */
    static SharedClaim read(Redis redis, String name, LeaseSettings terms, String ownWriteId) {
        return new SharedClaim(redis, "rwlock", name, terms, "read", 1, ownWriteId);
    }

    static SharedClaim write(Redis redis, String name, LeaseSettings terms) {
        return new SharedClaim(redis, "rwlock", name, terms, "write", 1, redis.clientId());
    }

    Key holdersKey() {
        return keys.get(0);
    }

    String mode() {
        return mode;
    }

    int count() {
        return count;
    }

    @Override
    public Object identity() {
        return List.of(keys.get(0), mode, count);
    }

    @Override
    public LeaseSettings terms() {
        return terms;
    }

    @Override
    public Lazy<Long> acquire(String id, boolean willWait) {
        return terms.grantLazily(
                redis, ACQUIRE, keys, id, count, terms.leaseMillis(), willWait ? 1 : 0, mode, condition);
    }

    @Override
    public CompletableFuture<Long> renew(String id, long leaseMillis) {
        return terms.grant(redis, RENEW, keys, id, count, leaseMillis);
    }

    @Override
    public CompletableFuture<Long> release(String id) {
        return redis.evalAsync(RELEASE, keys, id, count, channel).thenApply(Reply::asLong);
    }

    @Override
    public Subscription subscribe(Subscription.Listener listener) {
        return redis.subscribe(channel, listener);
    }

    @Override
    public Lazy<?> stopWaiting() {
        // If this fails, the writer's mark lapses within a second.
        return mode.equals("write")
                ? Redis.lazily(() -> release(redis.clientId()).exceptionally(failure -> NOT_HELD))
                : Lazy.done();
    }

    int holders() {
        return redis.eval(COUNT, keys).asInt();
    }
}
