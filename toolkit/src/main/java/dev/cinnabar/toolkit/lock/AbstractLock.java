package dev.cinnabar.toolkit.lock;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Every way to acquire, in terms of one. */
abstract class AbstractLock implements DistributedLock {
    final String name;

    AbstractLock(String name) {
        this.name = name;
    }

    /** Returns null if the wait runs out. */
    abstract @Nullable Hold take(Wait wait) throws InterruptedException;

    @Override
    public Hold acquire() throws InterruptedException {
        return requireNonNull(take(Wait.interruptible(Wait.FOREVER)));
    }

    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        return tryAcquire(wait).orElseThrow(() -> new LockTimeoutException(name, wait));
    }

    @Override
    public Optional<Hold> tryAcquire() {
        return Optional.ofNullable(Wait.uninterruptibly(0, this::take));
    }

    @Override
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        return Optional.ofNullable(take(Wait.interruptible(wait)));
    }

    @Override
    public void lock() {
        Wait.uninterruptibly(Wait.FOREVER, this::take);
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
        return take(Wait.interruptible(unit.toNanos(time))) != null;
    }

    @Override
    public String toString() {
        return name;
    }
}
