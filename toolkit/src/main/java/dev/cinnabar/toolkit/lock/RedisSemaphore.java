package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Arguments;
import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

final class RedisSemaphore implements DistributedSemaphore {

    private final LockTable table;
    private final String name;
    private final int limit;
    private final IntFunction<SharedClaim> claims;

    RedisSemaphore(LockTable table, String name, int limit, IntFunction<SharedClaim> claims) {
        this.table = table;
        this.name = name;
        this.limit = limit;
        this.claims = claims;
    }

    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        return tryAcquire(wait).orElseThrow(() -> new LockTimeoutException(name, wait));
    }

    @Override
    public Optional<Hold> tryAcquire() {
        return Optional.ofNullable(Wait.uninterruptibly(0, wait -> take(1, wait)));
    }

    @Override
    public Optional<Hold> tryAcquire(int permits, Duration wait) throws InterruptedException {
        Arguments.between("permits", permits, 1, Math.min(limit, Arguments.MAX_BATCH));
        return Optional.ofNullable(take(permits, Wait.interruptible(wait)));
    }

    @Override
    public int availablePermits() {
        return Math.max(0, limit - claims.apply(1).holders());
    }

    private @Nullable Hold take(int permits, Wait wait) throws InterruptedException {
        Holder holder = table.takeShared(name, claims.apply(permits), null, wait);
        return holder == null ? null : holder.newHandle();
    }
}
