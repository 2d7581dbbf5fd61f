package dev.cinnabar.toolkit.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A client's holds, and the callers that wait for them.
 *
 * <p>Callers that want the same name wait in a {@link WaitQueue}. For an exclusive hold a caller keeps its turn until it
 * releases or loses the hold, and may pass its {@link Lease} to the next one without a round trip. For a shared hold the
 * turn lasts only while it asks. Nothing is kept for a name that nobody holds or wants.
 *
 * <p>The methods that return a {@link Lazy} may join a queue as they are called, so their result must be run.
 */
final class LockTable {
    private static final long RECHECK_MILLIS = 250;
    private static final long RETRY_NANOS = MILLISECONDS.toNanos(50);

    static final Lazy<Optional<Hold>> REFUSED = Lazy.of(Optional.empty());

    final Redis redis;
    private final Watchdog watchdog;
    private final Map<Object, WaitQueue> queues = new ConcurrentHashMap<>();
    private final Map<Owner, Holder> holders = new ConcurrentHashMap<>();
    private final LongAdder acquired;
    private final LongAdder refused;
    private final LongAdder lost;
    private final Metrics metrics;
    private final Metrics.Timer waited;
    private final Metrics.Timer held;

    private record Owner(Thread thread, Object identity) {
        // Written out, since the generated methods are too slow for a path that every lock takes four times.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Owner owner && thread.equals(owner.thread) && identity.equals(owner.identity);
        }

        @Override
        public int hashCode() {
            return 31 * thread.hashCode() + identity.hashCode();
        }
    }

    LockTable(Redis redis) {
        this.redis = redis;
        acquired = redis.metrics().counter("lock.attempts", "outcome", "acquired");
        refused = redis.metrics().counter("lock.attempts", "outcome", "refused");
        lost = redis.metrics().counter("lock.lost");
        metrics = redis.metrics();
        waited = metrics.timer("lock.wait");
        held = metrics.timer("lock.held");
        Watchdog created = new Watchdog(redis);
        metrics.inventory().add(Inventory.Holds.class, new HoldList(redis, created));
        redis.onClose(created);
        redis.onPrimaryChange(change -> created.verifyAll());
        watchdog = created;
    }

    /** Runs an acquisition without blocking. A hold that its caller no longer wants is released. */
    CompletionStage<Optional<Hold>> startTrying(Duration wait, Function<Wait, Lazy<Optional<Hold>>> acquisition) {
        return redis.start(
                Lazy.defer(() -> acquisition.apply(Wait.of(wait))), unwanted -> unwanted.ifPresent(Hold::closeAsync));
    }

    CompletionStage<Hold> start(String name, Duration wait, Function<Wait, Lazy<Optional<Hold>>> acquisition) {
        return redis.start(
                Lazy.defer(() -> acquisition.apply(Wait.of(wait)))
                        .map(hold -> hold.orElseThrow(() -> new LockTimeoutException(name, wait))),
                Hold::closeAsync);
    }

    @Nullable
    Holder heldBy(Thread owner, Claim claim) {
        Holder holder = lastKnownHolder(owner, claim);
        return holder != null && holder.lease.remainingNanos() > 0 ? holder : null;
    }

    /** Its lease may have run out unnoticed. */
    @Nullable
    Holder lastKnownHolder(Thread owner, Claim claim) {
        return holders.get(new Owner(owner, claim.identity()));
    }

    Lazy<Optional<Hold>> takeExclusive(String name, Claim claim, @Nullable Thread owner, Wait wait) {
        return new Acquisition(name, claim, owner, wait, true).queue().map(hold -> counted(hold, wait));
    }

    /** Asks at once unless others here are stuck waiting, so that holders who do not conflict do not queue. */
    Lazy<Optional<Hold>> takeShared(String name, Claim claim, @Nullable Thread owner, Wait wait) {
        Acquisition acquisition = new Acquisition(name, claim, owner, wait, false);
        WaitQueue queue = queues.get(claim.identity());
        boolean asksFirst = queue == null || queue.isMoving() || wait.isOver();
        return (asksFirst ? acquisition.askThenQueue() : acquisition.queue()).map(hold -> counted(hold, wait));
    }

    /** For a writer's own read lock: those in the queue are waiting for that very writer. */
    Lazy<Optional<Hold>> takeWithoutQueueing(String name, Claim claim, @Nullable Thread owner, Wait wait) {
        return new Acquisition(name, claim, owner, wait, false).askThenQueue().map(hold -> counted(hold, wait));
    }

    private Optional<Hold> counted(Optional<Hold> hold, Wait wait) {
        (hold.isPresent() ? acquired : refused).increment();
        if (metrics.isWatched()) {
            waited.record(System.nanoTime() - wait.start());
        }
        return hold;
    }

    /** One caller's way to a hold. Each step gives nothing if the wait runs out. */
    private final class Acquisition {
        private final String name;
        private final Claim claim;
        private final @Nullable Thread owner;
        private final Wait wait;
        private final boolean exclusive;

        Acquisition(String name, Claim claim, @Nullable Thread owner, Wait wait, boolean exclusive) {
            this.name = name;
            this.claim = claim;
            this.owner = owner;
            this.wait = wait;
            this.exclusive = exclusive;
            if (metrics.isWatched()) {
                wait.start();
            }
        }

        Lazy<Optional<Hold>> askThenQueue() {
            return ask(null).then(hold -> hold.isPresent() || wait.isOver() ? Lazy.of(hold) : queue());
        }

        Lazy<Optional<Hold>> queue() {
            WaitQueue fresh = new WaitQueue(redis, claim.identity());
            WaitQueue queue = queues.putIfAbsent(fresh.identity, fresh) == null
                    ? fresh
                    : queues.compute(fresh.identity, (identity, known) -> known == null ? fresh : known.join());
            if (queue.equals(fresh)) {
                return inTurn(queue, Lazy.defer(() -> askAsWaiter(queue)));
            }
            wait.start();
            return queue.awaitTurn(owner != null, wait)
                    .then(
                            hasTurn -> hasTurn ? inTurn(queue, takePassedOrAsk(queue)) : leaveWith(queue, REFUSED),
                            failure -> leaveWith(queue, Lazy.failed(failure)));
        }

        private Lazy<Optional<Hold>> leaveWith(WaitQueue queue, Lazy<Optional<Hold>> outcome) {
            leave(queue);
            return outcome;
        }

        /** Ends the turn and leaves the queue after the attempt, unless it gave an exclusive hold. */
        private Lazy<Optional<Hold>> inTurn(WaitQueue queue, Lazy<Optional<Hold>> attempt) {
            return attempt.andFinally((hold, failure) -> {
                if (!exclusive || !isWon(hold)) {
                    if (isWon(hold)) {
                        queue.advanced();
                    }
                    queue.endTurn();
                    leave(queue);
                }
                return Lazy.done();
            });
        }

        private Lazy<Optional<Hold>> takePassedOrAsk(WaitQueue queue) {
            return queue.takePassed(claim).then(passed -> {
                Optional<Hold> hold = passed.flatMap(lease -> hold(lease, queue));
                if (hold.isPresent()) {
                    return Lazy.of(hold);
                }
                queue.failIfOutageDuring(wait);
                return queue.yieldToOthers(wait).then(yielded -> askAsWaiter(queue));
            });
        }

        private Lazy<Optional<Hold>> askAsWaiter(WaitQueue queue) {
            boolean waits = !wait.isOver();
            return ask(queue).andFinally((hold, failure) -> {
                boolean gaveUp = failure == null ? waits && !isWon(hold) : failure instanceof CancellationException;
                return gaveUp ? claim.stopWaiting() : Lazy.done();
            });
        }

        /** Asks until the wait is over, or without a queue until the first refusal. Short outages are waited out. */
        private Lazy<Optional<Hold>> ask(@Nullable WaitQueue queue) {
            long now = System.nanoTime();
            return ask(queue, now, redis.hasSystemClock() ? now : watchdog.nanoTime());
        }

        private Lazy<Optional<Hold>> ask(@Nullable WaitQueue queue, long lastContactNanos, long askedNanos) {
            String id = redis.newRequestId();
            Lazy<Long> asking = watchdog.isClosed()
                    ? Lazy.failed(new NotSentException("Cannot acquire: the client is closed", null))
                    : claim.acquire(id, queue != null && !wait.isOver());
            return asking.then(
                    reply -> reply > 0
                            ? accept(new Lease(watchdog, claim, id, reply, askedNanos), queue)
                            : askAgain(queue, -reply),
                    failure -> recover(failure, id, queue, lastContactNanos));
        }

        private Lazy<Optional<Hold>> accept(Lease lease, @Nullable WaitQueue queue) {
            watchdog.watch(lease);
            Optional<Hold> hold = hold(lease, queue);
            // Without a hold, the reply took longer than the lease.
            return hold.isPresent() ? Lazy.of(hold) : lease.release().then(released -> askAgain(queue, 0));
        }

        private Lazy<Optional<Hold>> askAgain(@Nullable WaitQueue queue, long obstacleMillis) {
            if (queue == null || wait.isOver()) {
                return REFUSED;
            }
            long pauseMillis = Math.max(1, Math.min(obstacleMillis, RECHECK_MILLIS));
            return queue.awaitRelease(claim, wait.cap(MILLISECONDS.toNanos(pauseMillis)))
                    .then(woken -> ask(queue));
        }

        private Lazy<Optional<Hold>> recover(
                Throwable failure, String id, @Nullable WaitQueue queue, long lastContactNanos) {
            if (failure instanceof OutcomeUnknownException || failure instanceof LockNotConfirmedException) {
                watchdog.releaseEventually(
                        claim, id, watchdog.nanoTime() + claim.terms().leaseNanos());
            }
            if (!(failure instanceof UnavailableException outage)) {
                return Lazy.failed(failure);
            }
            boolean lasting = watchdog.isClosed()
                    || System.nanoTime() - lastContactNanos >= redis.timeout().toNanos();
            if (lasting && queue != null) {
                queue.reportOutage(outage);
            }
            return lasting || wait.isOver()
                    ? Lazy.failed(outage)
                    : redis.pause(wait.cap(RETRY_NANOS))
                            .then(paused -> ask(queue, lastContactNanos, watchdog.nanoTime()));
        }

        /** Empty if the lease has ended already. */
        private Optional<Hold> hold(Lease lease, @Nullable WaitQueue queue) {
            Holder holder = new Holder(LockTable.this, name, lease, owner, exclusive ? queue : null);
            if (metrics.isWatched()) {
                holder.timedSinceNanos = System.nanoTime();
            }
            if (owner != null) {
                holders.put(new Owner(owner, lease.claim.identity()), holder);
            }
            if (lease.assign(holder)) {
                return Optional.of(holder.newHandle());
            }
            forget(holder);
            return Optional.empty();
        }
    }

    /** The outcome is null after a failure. */
    @SuppressWarnings("NullableOptional")
    private static boolean isWon(@Nullable Optional<Hold> outcome) {
        return outcome != null && outcome.isPresent();
    }

    /** Gives whether the server still knew the hold, as far as can be told. */
    Lazy<Boolean> release(Holder holder) {
        WaitQueue queue = holder.queue;
        Lazy<Boolean> releasing;
        if (queue == null) {
            releasing = holder.lease.release().map(reply -> reply != Claim.NOT_HELD);
        } else if (queue.hasOthers() && holder.lease.canPass()) {
            queue.pass(holder.lease);
            releasing = Lazy.of(true);
        } else {
            releasing = queue.release(holder.lease);
        }
        return releasing.andFinally((wasHeld, failure) -> {
            retire(holder);
            if (Boolean.FALSE.equals(wasHeld)) {
                lost.increment();
            }
            return Lazy.done();
        });
    }

    void lost(Holder holder, List<Runnable> callbacks) {
        lost.increment();
        retire(holder);
        callbacks.forEach(watchdog::tell);
    }

    private void retire(Holder holder) {
        if (holder.timedSinceNanos != 0) {
            held.record(System.nanoTime() - holder.timedSinceNanos);
        }
        forget(holder);
        if (holder.queue != null) {
            holder.queue.endTurn();
            leave(holder.queue);
        }
    }

    private void forget(Holder holder) {
        if (holder.thread != null) {
            holders.remove(new Owner(holder.thread, holder.lease.claim.identity()), holder);
        }
    }

    private void leave(WaitQueue queue) {
        if (queues.computeIfPresent(queue.identity, (identity, same) -> same.leave() ? null : same) == null) {
            queue.close();
        }
    }
}
