package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.IntFunction;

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
        return Wait.uninterruptibly(0, wait -> take(1, wait));
    }

    @Override
    public Optional<Hold> tryAcquire(int permits, Duration wait) throws InterruptedException {
        return take(permits, Wait.interruptible(wait)).awaitInterruptibly();
    }

    @Override
    public CompletionStage<Hold> acquireAsync(Duration wait) {
        return table.start(name, wait, limited -> take(1, limited));
    }

    @Override
    public CompletionStage<Optional<Hold>> tryAcquireAsync(int permits, Duration wait) {
        return table.startTrying(wait, limited -> take(permits, limited));
    }

    @Override
    public int availablePermits() {
        return Math.max(0, limit - claims.apply(1).holders());
    }

    private Lazy<Optional<Hold>> take(int permits, Wait wait) {
        Arguments.between("permits", permits, 1, Math.min(limit, Arguments.MAX_BATCH));
        return table.takeShared(name, claims.apply(permits), null, wait);
    }
}
