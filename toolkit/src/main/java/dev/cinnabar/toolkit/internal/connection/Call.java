package dev.cinnabar.toolkit.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way to a result.
 *
 * <p>At-most-once rests on {@code state}. The writer must win UNSENT to SENT before it writes a byte, and whoever
 * fails the call swaps in DONE and learns from the old state which exception is true. Only proof that the server did not
 * execute the request, such as MOVED, leads from SENT back to UNSENT.
 *
 * <p>Any thread may <i>settle</i> a call, even another caller that happened to read its reply. The future is completed only
 * by the call's own waiter or else on the event loop, so that what depends on it never runs on another caller's thread.
 */
public final class Call extends CompletableFuture<Reply> {
    private static final int UNSENT = 0;
    private static final int SENT = 1;
    private static final int DONE = 2;
    private static final long MIN_PARK_NANOS = 100_000;
    private static final AtomicIntegerFieldUpdater<Call> STATE =
            AtomicIntegerFieldUpdater.newUpdater(Call.class, "state");

    /** Where a call may go. A DIRECT one is for one given server, and is never rerouted. */
    public enum Route {
        PRIMARY,
        REPLICA,
        CONFIRMING,
        DIRECT
    }

    final @Nullable Key key;
    final @Nullable EvictionGuard guard;
    final long startNanos = System.nanoTime();
    final long timeoutNanos;
    private final CallTracker owner;
    private volatile int state;

    /** A Reply or a CinnabarException. */
    private volatile @Nullable Object outcome;

    private volatile @Nullable Thread waiter;

    /** Where the call is queued or in flight. */
    volatile @Nullable Multiplexer carrier;

    /** Where the waiter is parked. That multiplexer's lock guards this and {@code wokenIn}. */
    @Nullable
    Multiplexer parkedAt;

    /** Not zero while that multiplexer is waking the waiter. */
    volatile int wokenIn;

    // These belong to whichever thread is moving the call along.
    Request request;
    Route route;
    volatile boolean watched;
    boolean asking;
    boolean needsSource;
    int redirects;

    /** The link of the latest attempt. */
    @Nullable
    public Link sentOn;

    @Nullable
    String lastRefusal;

    public Call(
            CallTracker owner,
            Request request,
            @Nullable Key key,
            Route route,
            @Nullable EvictionGuard guard,
            long timeoutNanos) {
        this.owner = owner;
        this.request = request;
        this.key = key;
        this.route = route;
        this.guard = guard;
        this.timeoutNanos = timeoutNanos;
    }

    boolean markSent() {
        return STATE.compareAndSet(this, UNSENT, SENT);
    }

    void markNotExecuted() {
        STATE.compareAndSet(this, SENT, UNSENT);
    }

    boolean isUnsent() {
        return state == UNSENT;
    }

    long remainingNanos() {
        return timeoutNanos - (System.nanoTime() - startNanos);
    }

    /** Makes the current thread the waiter. It must go on to {@link #awaitOutcome} or {@link #detach}. */
    public Call attach() {
        waiter = Thread.currentThread();
        return this;
    }

    /** Leaves the call to the event loop. */
    public void detach() {
        if (outcome == null) {
            var unused = owner.watch(this);
        }
        waiter = null;
        Multiplexer current = carrier;
        if (outcome != null) {
            publish();
        } else if (current != null) {
            current.proceedUnattended();
        }
    }

    @Nullable
    Thread waiter() {
        return waiter;
    }

    /** Has the waiter look at the call again, and returns whether there is one. */
    boolean alertWaiter() {
        Thread thread = waiter;
        if (thread != null && wokenIn == 0 && !thread.equals(Thread.currentThread())) {
            LockSupport.unpark(thread);
        }
        return thread != null;
    }

    boolean isSettled() {
        return outcome != null;
    }

    /**
     * Waits until the deadline, and completes the future. An interrupt is kept for later, so that the caller still learns
     * the outcome.
     */
    public void awaitOutcome() {
        assert Thread.currentThread().equals(waiter);
        boolean interrupted = false;
        while (outcome == null) {
            Multiplexer current = carrier;
            if (current != null) {
                interrupted |= current.await(this);
            }
            if (outcome == null) {
                long remaining = remainingNanos();
                if (remaining <= 0 && state != DONE) {
                    expire();
                } else if (carrier == null || state == DONE) {
                    interrupted |= Thread.interrupted();
                    LockSupport.parkNanos(this, Math.max(remaining, MIN_PARK_NANOS));
                }
            }
        }
        waiter = null;
        Multiplexer current = carrier;
        if (current != null) {
            current.proceedUnattended(); // Somebody must read the reply that comes too late.
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        publish();
    }

    void succeed(Reply reply) {
        if (STATE.getAndSet(this, DONE) != DONE) {
            owner.count(this, null);
            settle(reply);
        }
    }

    void fail(CinnabarException failure) {
        if (STATE.getAndSet(this, DONE) != DONE) {
            finish(failure);
        }
    }

    /** Fails the call as not sent or as outcome unknown, whichever is true. */
    void abandon(String reason, @Nullable Throwable cause) {
        int before = STATE.getAndSet(this, DONE);
        if (before == UNSENT) {
            finish(new NotSentException(request + " was not executed: " + reason, cause));
        } else if (before == SENT) {
            finish(new OutcomeUnknownException(request + " may or may not have been executed: " + reason, cause));
        }
    }

    void expire() {
        abandon(
                "no result within " + timeoutNanos / 1_000_000 + " ms"
                        + (lastRefusal == null ? "" : " (" + lastRefusal + ")"),
                null);
    }

    private void finish(CinnabarException failure) {
        owner.count(this, failure);
        settle(failure);
    }

    private void settle(Object result) {
        outcome = result;
        if (!alertWaiter()) {
            owner.loop.execute(this::publish);
        }
    }

    private void publish() {
        if (watched) {
            owner.unwatch(this);
        }
        if (outcome instanceof Reply reply) {
            complete(reply);
        } else {
            completeExceptionally((CinnabarException) requireNonNull(outcome));
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        abandon("it was cancelled", null);
        return false;
    }
}
