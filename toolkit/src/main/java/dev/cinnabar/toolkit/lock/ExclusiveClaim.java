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

/** One holder, on one server. */
record ExclusiveClaim(Redis redis, KeySpace space, Key key, LeaseSettings terms) implements Claim {
    private static final Script ACQUIRE = Script.beside(ExclusiveClaim.class, "grants.lua", "acquire.lua");
    private static final Script RENEW = Script.beside(ExclusiveClaim.class, "renew.lua");
    private static final Script RELEASE = Script.beside(ExclusiveClaim.class, "release.lua");

    static ExclusiveClaim of(Redis redis, KeySpace space, String name, LeaseSettings terms) {
        return new ExclusiveClaim(redis, space, space.key(name), terms);
    }

    @Override
    public Object identity() {
        return key;
    }

    @Override
    public Lazy<Long> acquire(String id, boolean willWait) {
        return terms.grantLazily(redis, ACQUIRE, List.of(key), id, terms.leaseMillis(), willWait ? 1 : 0);
    }

    CompletableFuture<Long> acquireAsync(String id) {
        return terms.grant(redis, ACQUIRE, List.of(key), id, terms.leaseMillis(), 0);
    }

    @Override
    public CompletableFuture<Long> renew(String id, long leaseMillis) {
        return terms.grant(redis, RENEW, List.of(key), id, leaseMillis, 0);
    }

    /** Makes this server's later grants exceed {@code grant}. It replies as a renewal does. */
    CompletableFuture<Long> raiseGrant(String id, long grant) {
        return terms.grant(redis, RENEW, List.of(key), id, 0, grant);
    }

    @Override
    public CompletableFuture<Long> release(String id) {
        return redis.evalAsync(RELEASE, key, id, space.channel(key)).thenApply(Reply::asLong);
    }

    @Override
    public Lazy<Long> releaseLazily(String id) {
        return redis.evalLazily(RELEASE, List.of(key), id, space.channel(key)).map(Reply::asLong);
    }

    @Override
    public Subscription subscribe(Subscription.Listener listener) {
        return redis.subscribe(space.channel(key), listener);
    }

    @Override
    public boolean canPassLocally() {
        return true;
    }
}
