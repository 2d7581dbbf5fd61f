package dev.cinnabar.toolkit.lock;

import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A number of permits, each on a lease, so that a dead process returns its own. Permits belong to their {@link Hold} and
 * not to a thread: any thread may close it, and nothing is reentrant.
 */
public final class DistributedSemaphore {
    private static final int MAX_AT_ONCE = 1000;

    private final LockTable table;
    private final String name;
    private final int limit;
    private final IntFunction<SharedClaim> claims;

    DistributedSemaphore(LockTable table, String name, int limit, IntFunction<SharedClaim> claims) {
        this.table = table;
        this.name = name;
        this.limit = limit;
        this.claims = claims;
    }

    /** Waits for one permit, and throws {@link LockTimeoutException} if none is free in time. */
    public Hold acquire(Duration wait) throws InterruptedException {
        return tryAcquire(wait).orElseThrow(() -> new LockTimeoutException(name, wait));
    }

    /** Takes one permit if one is free now. */
    public Optional<Hold> tryAcquire() {
        return Optional.ofNullable(Wait.uninterruptibly(0, wait -> take(1, wait)));
    }

    /** Takes one permit if one becomes free in time. */
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        return tryAcquire(1, wait);
    }

    /** Takes all of up to 1,000 permits, or none. */
    public Optional<Hold> tryAcquire(int permits, Duration wait) throws InterruptedException {
        int most = Math.min(limit, MAX_AT_ONCE);
        if (permits < 1 || permits > most) {
            throw new IllegalArgumentException("permits must be from 1 to " + most + ", but is " + permits);
        }
        return Optional.ofNullable(take(permits, Wait.interruptible(wait)));
    }

    /** How many permits are free now. */
    public int availablePermits() {
        return Math.max(0, limit - claims.apply(1).holders());
    }

    private @Nullable Hold take(int permits, Wait wait) throws InterruptedException {
        Holder holder = table.takeShared(name, claims.apply(permits), null, wait);
        return holder == null ? null : holder.newHandle();
    }
}
