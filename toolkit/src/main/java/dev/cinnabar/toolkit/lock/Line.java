package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Subscription;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The threads of this process that want one name. Only the one whose turn it is talks to the server. */
final class Line implements Subscription.Listener {
    /** Long enough for a waiter elsewhere to hear of a release and ask. */
    private static final long YIELD_NANOS = MILLISECONDS.toNanos(5);

    private static final long OVERTAKING_NANOS = MILLISECONDS.toNanos(2);

    final Object identity;
    private final Semaphore turn = new Semaphore(1, true);
    private final Semaphore notices = new Semaphore(0);
    private final AtomicInteger members = new AtomicInteger();
    private volatile long advancedNanos = System.nanoTime() - OVERTAKING_NANOS;

    // These belong to the thread whose turn it is, and in the end to the last one that leaves.
    private volatile @Nullable Lease passed;
    private @Nullable Subscription subscription;
    private long yieldUntilNanos;
    private boolean yielding;
    private @Nullable UnavailableException outage;
    private long outageNanos;

    Line(Object identity) {
        this.identity = identity;
    }

    Line join() {
        members.incrementAndGet();
        return this;
    }

    /** Returns whether the line is now empty. */
    boolean leave() {
        return members.decrementAndGet() == 0;
    }

    boolean hasOthers() {
        return members.get() > 1;
    }

    /** A running thread may overtake for a passed lease, which saves a context switch. Each new grant goes in order. */
    boolean awaitTurn(Wait wait) throws InterruptedException {
        return (passed != null && turn.tryAcquire()) || turn.tryAcquire(wait.remainingNanos(), NANOSECONDS);
    }

    void endTurn() {
        turn.release();
    }

    void advanced() {
        advancedNanos = System.nanoTime();
    }

    /** While the line moves quickly, a newcomer that asks for a shared hold out of turn starves nobody. */
    boolean isMoving() {
        return System.nanoTime() - advancedNanos < OVERTAKING_NANOS;
    }

    void pass(Lease lease) {
        passed = lease;
    }

    /** Returns the lease that the last holder left, if it serves the claim. Otherwise it is released. */
    @Nullable
    Lease takePassed(Claim claim) {
        Lease lease = passed;
        if (lease == null) {
            return null;
        }
        passed = null;
        if (lease.canPass() && lease.claim.terms().equals(claim.terms())) {
            return lease;
        }
        release(lease);
        return null;
    }

    /** Returns whether the server still knew the hold. */
    boolean release(Lease lease) {
        long reply = lease.release();
        yielding = reply == Claim.RELEASED_TO_WAITERS;
        yieldUntilNanos = System.nanoTime() + YIELD_NANOS;
        return reply != Claim.NOT_HELD;
    }

    /** Lets other processes go first, if they waited for this one's last hold. */
    void yieldToOthers(Wait wait) throws InterruptedException {
        if (yielding) {
            yielding = false;
            wait.pause(yieldUntilNanos - System.nanoTime());
        }
    }

    void reportOutage(UnavailableException failure) {
        outage = failure;
        outageNanos = System.nanoTime();
    }

    /** Those who queued through an outage fail together, rather than one timeout after another. */
    void failIfOutageDuring(Wait wait) {
        if (outage != null && outageNanos - wait.startNanos > 0) {
            throw new NotSentException("Redis was unreachable during the wait for the lock", outage);
        }
    }

    /** Returns early on a notice. The first notice comes when the subscription is live, to cover the time before. */
    void awaitRelease(Claim claim, long nanos) throws InterruptedException {
        if (subscription == null) {
            subscription = claim.subscribe(this);
        }
        if (notices.tryAcquire(nanos, NANOSECONDS)) {
            notices.drainPermits();
        }
    }

    /** Waking the waiter from the I/O thread saves a hand-over through a listener thread. */
    @Override
    public boolean handleAtOnce(byte[] message) {
        onMessage(message);
        return true;
    }

    @Override
    public void onMessage(byte[] message) {
        onLive();
    }

    @Override
    public void onLive() {
        if (notices.availablePermits() == 0) {
            notices.release();
        }
    }

    /** For the last one out. It may be an I/O thread, so this does not wait. */
    void dissolve() {
        if (subscription != null) {
            subscription.close();
        }
        Lease unclaimed = passed;
        if (unclaimed != null) {
            unclaimed.releaseSoon();
        }
    }
}
