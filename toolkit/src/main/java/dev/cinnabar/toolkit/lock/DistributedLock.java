package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.UnavailableException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A reentrant lock that belongs to a thread. Instances are cheap and thread-safe; those of one name are the same lock.
 *
 * <p>Every way to acquire throws {@link UnavailableException} if Redis stays unreachable for the client's timeout. An
 * interrupt ends a wait, but never a call to Redis: if that call won the lock, the caller gets it and keeps the flag.
 */
public interface DistributedLock extends Lock {
    /** Waits for the lock, for as long as others hold it. */
    Hold acquire() throws InterruptedException;

    /** Waits for the lock, and throws {@link LockTimeoutException} if it is not free in time. */
    Hold acquire(Duration wait) throws InterruptedException;

    /** Takes the lock if it is free now. */
    Optional<Hold> tryAcquire();

    /** Takes the lock if it becomes free in time. */
    Optional<Hold> tryAcquire(Duration wait) throws InterruptedException;

    /** This thread's hold, however it was acquired. Closing it counts as one {@link #unlock()}. */
    Optional<Hold> currentHold();

    /** How many times this thread has acquired the lock and not released it; 0 once it is lost. */
    int holdCount();

    /**
     * Releases the lock once.
     *
     * @throws IllegalMonitorStateException if this thread does not hold it, or has lost it
     */
    @Override
    void unlock();

    /** Conditions are not supported. */
    @Override
    default Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions");
    }
}
