package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.async.Lazy;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Every way to acquire, in terms of one. */
abstract class AbstractLock implements DistributedLock {
    final LockTable table;
    final String name;

    AbstractLock(LockTable table, String name) {
        this.table = table;
        this.name = name;
    }

    /**
     * Gives nothing if the wait runs out.
     *
     * @param owner null for a hold that belongs to no thread, and so is not reentrant
     */
    abstract Lazy<Optional<Hold>> take(@Nullable Thread owner, Wait wait);

    private Lazy<Optional<Hold>> takeForThisThread(Wait wait) {
        return take(Thread.currentThread(), wait);
    }

    @Override
    public Hold acquire() throws InterruptedException {
        return takeForThisThread(Wait.interruptible(Wait.FOREVER))
                .awaitInterruptibly()
                .orElseThrow();
    }

    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        return tryAcquire(wait).orElseThrow(() -> new LockTimeoutException(name, wait));
    }

    @Override
    public Optional<Hold> tryAcquire() {
        return Wait.uninterruptibly(0, this::takeForThisThread);
    }

    @Override
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        return takeForThisThread(Wait.interruptible(wait)).awaitInterruptibly();
    }

    @Override
    public CompletionStage<Hold> acquireAsync(Duration wait) {
        return table.start(name, wait, limit -> take(null, limit));
    }

    @Override
    public CompletionStage<Optional<Hold>> tryAcquireAsync(Duration wait) {
        return table.startTrying(wait, limit -> take(null, limit));
    }

    @Override
    public void lock() {
        Wait.uninterruptibly(Wait.FOREVER, this::takeForThisThread);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        acquire();
    }

    @Override
    public boolean tryLock() {
        return tryAcquire().isPresent();
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return tryAcquire(Duration.ofNanos(unit.toNanos(time))).isPresent();
    }

    @Override
    public String toString() {
        return name;
    }
}
