package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The callers in this process that want one name. Only the one whose turn it is talks to the server. */
final class WaitQueue implements Subscription.Listener {
    /** Long enough for a waiter elsewhere to hear of a release and ask. */
    private static final long YIELD_NANOS = MILLISECONDS.toNanos(5);

    private static final long OVERTAKING_NANOS = MILLISECONDS.toNanos(2);

    final Object identity;
    private final Redis redis;
    private final FairMutex turn;
    private volatile CompletableFuture<Void> notice = new CompletableFuture<>();
    private final AtomicInteger members = new AtomicInteger(1);

    /** Zero until the queue has advanced. */
    private volatile long advancedNanos;

    // These belong to the caller whose turn it is, and in the end to the last one that leaves.
    private volatile @Nullable Lease passed;
    private @Nullable Subscription subscription;
    private long yieldUntilNanos;
    private boolean yielding;
    private @Nullable UnavailableException outage;
    private long outageNanos;

    /** Its maker is its first member, and has the turn. */
    WaitQueue(Redis redis, Object identity) {
        this.redis = redis;
        turn = new FairMutex(redis);
        this.identity = identity;
    }

    WaitQueue join() {
        members.incrementAndGet();
        return this;
    }

    /** Returns whether the queue is now empty. */
    boolean leave() {
        return members.decrementAndGet() == 0;
    }

    boolean hasOthers() {
        return members.get() > 1;
    }

    /** A running thread may overtake for a passed lease, which saves a context switch. Each new grant goes in order. */
    Lazy<Boolean> awaitTurn(boolean hasThread, Wait wait) {
        return turn.take(hasThread && passed != null, wait);
    }

    void endTurn() {
        turn.end();
    }

    void advanced() {
        advancedNanos = System.nanoTime();
    }

    /** While the queue moves quickly, a newcomer that asks for a shared hold out of turn starves nobody. */
    boolean isMoving() {
        long advanced = advancedNanos;
        return advanced != 0 && System.nanoTime() - advanced < OVERTAKING_NANOS;
    }

    void pass(Lease lease) {
        passed = lease;
    }

    /** Gives the lease that the last holder left, if it serves the claim. Otherwise it is released. */
    Lazy<Optional<Lease>> takePassed(Claim claim) {
        Lease lease = passed;
        if (lease == null) {
            return Lazy.of(Optional.empty());
        }
        passed = null;
        if (lease.canPass() && lease.claim.terms().equals(claim.terms())) {
            return Lazy.of(Optional.of(lease));
        }
        return release(lease).map(wasHeld -> Optional.empty());
    }

    /** Gives whether the server still knew the hold. */
    Lazy<Boolean> release(Lease lease) {
        return lease.release().map(reply -> {
            yielding = reply == Claim.RELEASED_TO_WAITERS;
            if (yielding) {
                yieldUntilNanos = System.nanoTime() + YIELD_NANOS;
            }
            return reply != Claim.NOT_HELD;
        });
    }

    /** Lets other processes go first, if they waited for this one's last hold. */
    Lazy<Void> yieldToOthers(Wait wait) {
        if (!yielding) {
            return Lazy.done();
        }
        yielding = false;
        return redis.pause(wait.cap(yieldUntilNanos - System.nanoTime()));
    }

    void reportOutage(UnavailableException failure) {
        outage = failure;
        outageNanos = System.nanoTime();
    }

    /** Those who queued through an outage fail together, rather than one timeout after another. */
    void failIfOutageDuring(Wait wait) {
        if (outage != null && outageNanos - wait.start() > 0) {
            throw new NotSentException("Redis was unreachable during the wait for the lock", outage);
        }
    }

    /**
     * Ends early on a notice. The first notice comes when the subscription is live, to cover the time before. One that
     * comes just as this ends is dropped, since the caller is about to ask.
     */
    Lazy<Void> awaitRelease(Claim claim, long nanos) {
        if (subscription == null) {
            subscription = claim.subscribe(this);
        }
        return redis.waitFor(notice, nanos).andFinally((woken, failure) -> {
            notice = new CompletableFuture<>();
            return Lazy.done();
        });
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
        notice.complete(null);
    }

    /** Called by the last caller to leave. That may be an I/O thread, so this does not wait. */
    void close() {
        if (subscription != null) {
            subscription.close();
        }
        Lease unclaimed = passed;
        if (unclaimed != null) {
            unclaimed.releaseSoon();
        }
    }
}
