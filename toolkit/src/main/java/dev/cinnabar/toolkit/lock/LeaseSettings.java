package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.NotConfirmedException;
import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The conditions on which holds are granted. */
record LeaseSettings(long leaseMillis, boolean renewed, Confirmation confirmation) {
    private static final Duration MIN_LEASE = Duration.ofMillis(100);
    private static final Duration MAX_LEASE = Duration.ofDays(365);

    static final LeaseSettings DEFAULT = new LeaseSettings(30_000, true, Confirmation.NONE);

    static long checkedMillis(Duration lease) {
        return Arguments.between("lease", lease, MIN_LEASE, MAX_LEASE).toMillis();
    }

    LeaseSettings withLease(Duration lease, boolean renew) {
        return new LeaseSettings(checkedMillis(lease), renew, confirmation);
    }

    long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    /** Runs a script whose positive reply is a grant, and has the replicas confirm that. */
    CompletableFuture<Long> grant(Redis redis, Script script, List<Key> keys, Object... args) {
        if (confirmation.replicas() == 0) {
            return redis.evalAsync(script, keys, args).thenApply(Reply::asLong);
        }
        return redis.evalConfirmedAsync(confirmation, reply -> reply.asLong() > 0, script, keys, args)
                .thenApply(Reply::asLong)
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        failure.getCause() instanceof NotConfirmedException tooFew
                                ? new LockNotConfirmedException(tooFew.confirmed(), confirmation.replicas())
                                        .initCause(tooFew)
                                : failure));
    }

    Lazy<Long> grantLazily(Redis redis, Script script, List<Key> keys, Object... args) {
        return confirmation.replicas() == 0
                ? redis.evalLazily(script, keys, args).map(Reply::asLong)
                : Redis.lazily(() -> grant(redis, script, keys, args));
    }
}
