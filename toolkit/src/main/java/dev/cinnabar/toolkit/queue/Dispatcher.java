package dev.cinnabar.toolkit.queue;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.queue.Disposition.Verb;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates a worker's threads. A handler thread takes deliveries from here and gives back their dispositions. An
 * <i>exchange</i> is one call of exchange.lua, which sends the dispositions and fetches more messages. Only one is in flight
 * at a time, so batches grow with the load. The thread that makes an exchange necessary starts it without waiting for the
 * reply, and a timer thread starts those that are due by the clock.
 *
 * <p>The worker prefetches only as many messages as its handlers, at their measured speed, finish in a few milliseconds. So
 * slow jobs go to whichever process is free, and quick ones share round trips.
 *
 * <p>A worker that is quicker than its senders would fetch each message alone. So after emptying the queue it pauses briefly
 * to let a few gather, and stops doing that if the pauses bring too few.
 */
final class Dispatcher {
    private static final long POLL_NANOS = SECONDS.toNanos(1);
    private static final long AHEAD_NANOS = MILLISECONDS.toNanos(5);
    private static final int MAX_AHEAD = 500;
    private static final int MAX_AHEAD_BYTES = 4 << 20;

    /** How long an acknowledgement waits for an exchange that it can share. */
    private static final long LINGER_NANOS = MILLISECONDS.toNanos(10);

    private static final int GATHER_ROUND_TRIPS = 8;
    private static final long MAX_GATHER_NANOS = MILLISECONDS.toNanos(5);
    private static final int LEAST_GATHERED = 3;
    private static final int MAX_POOR_GATHERINGS = 3;

    /** How long no gathering is tried after so many in a row brought too few. */
    private static final long GATHER_AGAIN_NANOS = MILLISECONDS.toNanos(250);

    private final WorkerSettings settings;
    private final LongSupplier nanoClock;
    private final Consumer<Exchange> sender;
    private final long extendEveryNanos;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition forTimer = lock.newCondition();
    private final Condition forHandlers = lock.newCondition();

    private final Deque<Delivery> waiting = new ArrayDeque<>();
    private final Set<Delivery> running = new HashSet<>();
    private final Deque<Disposition> dispositions = new ArrayDeque<>();
    private int busyThreads;
    private double nanosPerMessage = Double.NaN;
    private int largestRecentPayload;
    private boolean inFlight;
    private boolean wokenInFlight;
    private int leastGathered;
    private int poorGatherings;
    private boolean paused;
    private boolean stopping;
    private boolean stopped;

    // Times on the clock.
    private long takeAt;
    private long quietUntil;
    private long alarmAt;
    private long gatherUntil;
    private long mayGatherAt;
    private long sentAt;
    private long settleAt;
    private long extendAt;
    private long giveUpAt;

    /** One call to the server. */
    record Exchange(List<Disposition> dispositions, int wanted) {}

    /** The sender must not block, and ends each exchange with {@link #answered} or {@link #failed}. */
    Dispatcher(WorkerSettings settings, LongSupplier nanoClock, Consumer<Exchange> sender) {
        this.settings = settings;
        this.nanoClock = nanoClock;
        this.sender = sender;
        extendEveryNanos = MILLISECONDS.toNanos(settings.visibilityMillis()) / 3;
        takeAt = quietUntil = alarmAt = gatherUntil = mayGatherAt = nanoClock.getAsLong();
    }

    /** Waits for a handler thread's next batch, which is empty once the worker stops. */
    List<Delivery> nextBatch() {
        lock.lock();
        try {
            while ((waiting.isEmpty() || paused) && !stopping) {
                forHandlers.awaitUninterruptibly();
            }
            if (stopping) {
                return List.of();
            }
            List<Delivery> batch = new ArrayList<>();
            do {
                batch.add(waiting.remove());
            } while (batch.size() < settings.batchSize()
                    && batch.get(0).attempt == 1
                    && !waiting.isEmpty()
                    && waiting.element().attempt == 1);
            running.addAll(batch);
            busyThreads++;
            if (!waiting.isEmpty()) {
                forHandlers.signal(); // One at a time, so that quick jobs do not wake every thread.
            }
            return batch;
        } finally {
            lock.unlock();
        }
    }

    void finish(List<Disposition> outcomes, long nanos) {
        change(now -> {
            double each = (double) nanos / outcomes.size();
            nanosPerMessage = Double.isNaN(nanosPerMessage) ? each : nanosPerMessage + (each - nanosPerMessage) / 16;
            if (dispositions.isEmpty()) {
                settleAt = now + LINGER_NANOS;
            }
            for (Disposition outcome : outcomes) {
                running.remove(outcome.delivery());
                dispositions.add(outcome);
            }
            busyThreads--;
        });
    }

    /** The server may have something new. Returns how many messages this made the worker ask for, right now. */
    int wake() {
        Exchange exchange = change(now -> {
            wokenInFlight = inFlight;
            takeAt = now;
        });
        return exchange == null ? 0 : exchange.wanted();
    }

    void setPaused(boolean pause) {
        change(now -> {
            paused = pause;
            takeAt = now;
            forHandlers.signal();
        });
    }

    void stop() {
        change(now -> {
            if (!stopping) {
                stopping = true;
                giveUpAt = now + MILLISECONDS.toNanos(settings.graceMillis());
                forHandlers.signalAll();
            }
        });
    }

    /** Ends a stopping worker's grace now. What its handlers report afterwards is not sent. */
    void giveUp() {
        change(now -> {
            stopped = true;
            forTimer.signal();
        });
    }

    /** @param pauseMillis until the server expects to have more, or negative if it does not */
    void answered(Exchange exchange, List<Delivery> deliveries, long pauseMillis) {
        change(now -> {
            inFlight = false;
            if (exchange.wanted() > 0 && !wokenInFlight) {
                takeAt = now + (pauseMillis < 0 ? POLL_NANOS : Math.min(POLL_NANOS, MILLISECONDS.toNanos(pauseMillis)));
            }
            if (exchange.wanted() > 0) {
                planGathering(now, exchange.wanted(), deliveries.size());
            }
            if (!deliveries.isEmpty()) {
                largestRecentPayload /= 2;
                deliveries.forEach(
                        delivery -> largestRecentPayload = Math.max(largestRecentPayload, delivery.payloadBytes()));
                waiting.addAll(deliveries);
                forHandlers.signal();
            }
        });
    }

    private void planGathering(long now, int wanted, int taken) {
        if (leastGathered > 0) {
            poorGatherings = taken < leastGathered ? poorGatherings + 1 : 0;
        }
        if (poorGatherings == MAX_POOR_GATHERINGS) {
            poorGatherings = 0;
            mayGatherAt = now + GATHER_AGAIN_NANOS;
        }
        // Wanting more than the threads can take at once shows that the jobs are quick.
        boolean quick = wanted > LEAST_GATHERED * settings.concurrency();
        boolean gathering = quick && taken > 0 && taken < wanted && now - mayGatherAt >= 0;
        long nanos = gathering ? GATHER_ROUND_TRIPS * (now - sentAt) : 0;
        gatherUntil = now + Math.min(MAX_GATHER_NANOS, nanos);
        // When exchanges are this slow, the server is busy, and even a batch of two is worth the pause.
        leastGathered = !gathering ? 0 : nanos > MAX_GATHER_NANOS ? 2 : LEAST_GATHERED;
    }

    /** Dispositions are safe to repeat. A stopping worker drops them instead, and the messages are delivered again. */
    void failed(Exchange exchange) {
        change(now -> {
            inFlight = false;
            quietUntil = now + Math.max(LINGER_NANOS, Math.min(extendEveryNanos / 2, POLL_NANOS / 10));
            takeAt = now;
            settleAt = now;
            if (stopping) {
                dispositions.clear();
                extendAt = quietUntil;
            } else {
                exchange.dispositions().stream()
                        .filter(disposition -> disposition.verb() != Verb.EXTEND)
                        .forEach(dispositions::add);
                extendAt = now;
            }
        });
    }

    /** The timer thread's work. It returns when the worker has stopped. */
    void runTimer() {
        while (awaitAlarm()) {
            change(now -> alarmAt = now + POLL_NANOS);
        }
    }

    private boolean awaitAlarm() {
        lock.lock();
        try {
            while (!stopped && alarmAt - nanoClock.getAsLong() > 0) {
                try {
                    forTimer.awaitNanos(alarmAt - nanoClock.getAsLong());
                } catch (InterruptedException e) {
                    // Only close() ends a worker.
                }
            }
            return !stopped;
        } finally {
            lock.unlock();
        }
    }

    /** Applies a change at the present time, and starts and returns the exchange that it calls for, if any. */
    private @Nullable Exchange change(LongConsumer change) {
        Exchange exchange;
        lock.lock();
        try {
            long now = nanoClock.getAsLong();
            change.accept(now);
            exchange = inFlight || stopped ? null : plan(now);
        } finally {
            lock.unlock();
        }
        if (exchange != null) {
            sender.accept(exchange);
        }
        return exchange;
    }

    /** Returns an exchange that is due, or sets the alarm for the next one. */
    private @Nullable Exchange plan(long now) {
        releaseStale(now);
        stopped = stopping && dispositions.isEmpty() && (busyThreads == 0 || now - giveUpAt >= 0);
        int wanted = wanted();
        long pause = Math.max(nanosUntilExchange(now, wanted), stopping ? 0 : quietUntil - now);
        if (pause <= 0 && !stopped) {
            return pack(now, wanted);
        }
        if (stopped || pause < alarmAt - now) {
            alarmAt = now + pause;
            forTimer.signal();
        }
        return null;
    }

    /** Messages that were taken ahead must not be stuck behind a job that turned out slow. */
    private void releaseStale(long now) {
        if (!waiting.isEmpty()
                && (stopping
                        || paused
                        || (busyThreads == settings.concurrency()
                                && now - waiting.element().takenNanos > POLL_NANOS))) {
            settleAt = now;
            nanosPerMessage = Double.NaN;
            while (!waiting.isEmpty()) {
                dispositions.add(new Disposition(Verb.RELEASE, waiting.removeLast()));
            }
        }
    }

    private int wanted() {
        double byTime = (double) AHEAD_NANOS * settings.concurrency() / nanosPerMessage;
        int ahead = Double.isNaN(byTime)
                ? 0
                : (int) Math.min(byTime, Math.min(MAX_AHEAD, MAX_AHEAD_BYTES / (largestRecentPayload + 1)));
        int forIdle = (settings.concurrency() - busyThreads) * settings.batchSize();
        boolean stocked = waiting.size() > forIdle + ahead / 2;
        return stopping || paused || stocked ? 0 : Math.min(Arguments.MAX_BATCH, forIdle + ahead - waiting.size());
    }

    private long nanosUntilExchange(long now, int wanted) {
        long pause = stopping ? giveUpAt - now : POLL_NANOS;
        if (wanted > 0) {
            pause = Math.min(pause, Math.max(takeAt - now, gatherUntil - now));
        }
        if (!dispositions.isEmpty()) {
            pause = Math.min(pause, stopping ? 0 : settleAt - now);
        }
        return running.isEmpty() && waiting.isEmpty() ? pause : Math.min(pause, extendAt - now);
    }

    private Exchange pack(long now, int wanted) {
        List<Disposition> load = new ArrayList<>();
        while (!dispositions.isEmpty() && load.size() < Arguments.MAX_BATCH) {
            load.add(dispositions.remove());
        }
        if (running.isEmpty() && waiting.isEmpty()) {
            extendAt = now + extendEveryNanos;
        } else if (now - extendAt >= 0) {
            extendAt = now + extendEveryNanos;
            Stream.concat(running.stream(), waiting.stream())
                    .forEach(delivery -> load.add(new Disposition(Verb.EXTEND, delivery)));
        }
        inFlight = true;
        sentAt = now;
        wokenInFlight = false;
        return new Exchange(load, wanted);
    }
}
