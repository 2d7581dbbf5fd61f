package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.transport.EventLoop;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Keeps the deadlines of calls, and counts their outcomes. */
public final class CallTracker {
    final EventLoop loop;
    private final Set<Call> watched = ConcurrentHashMap.newKeySet();
    private final Metrics metrics;
    private final Metrics.Timer succeeded;
    private final Metrics.Timer notSent;
    private final Metrics.Timer unknown;
    private final Metrics.Timer refused;

    private volatile boolean closed;

    CallTracker(Metrics metrics, EventLoop loop) {
        this.loop = loop;
        this.metrics = metrics;
        succeeded = metrics.timer("calls", "outcome", "success");
        notSent = metrics.timer("calls", "outcome", "not-sent");
        unknown = metrics.timer("calls", "outcome", "unknown");
        refused = metrics.timer("calls", "outcome", "error");
    }

    /** Enforces the deadline of a call that no thread waits for. */
    Call watch(Call call) {
        call.watched = true;
        watched.add(call);
        if (closed) {
            call.abandon(Threads.CLOSED, null);
        }
        return call;
    }

    void unwatch(Call call) {
        watched.remove(call);
    }

    void count(Call call, @Nullable CinnabarException failure) {
        if (call.route != Call.Route.DIRECT) {
            Metrics.Timer timer = failure == null
                    ? succeeded
                    : failure instanceof NotSentException
                            ? notSent
                            : failure instanceof OutcomeUnknownException ? unknown : refused;
            timer.record(metrics.isWatched() ? System.nanoTime() - call.startNanos : 0);
        }
    }

    void expireOverdue() {
        long now = System.nanoTime();
        for (Call call : watched) {
            if (now - call.startNanos >= call.timeoutNanos) {
                call.expire();
            }
        }
    }

    void abandonAll() {
        closed = true;
        watched.forEach(call -> call.abandon(Threads.CLOSED, null));
    }

    /** Waits through interrupts, and throws the failure unwrapped. */
    public static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof UnavailableException || e.getCause() instanceof ServerErrorException) {
                e.getCause().fillInStackTrace(); // The reader's stack would not show who called.
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
