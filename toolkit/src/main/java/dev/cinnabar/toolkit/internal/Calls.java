package dev.cinnabar.toolkit.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.UnavailableException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Keeps the deadlines of calls, and counts their outcomes. */
final class Calls {
    private final Set<Call> watched = ConcurrentHashMap.newKeySet();
    private final Metrics.Timer succeeded;
    private final Metrics.Timer notSent;
    private final Metrics.Timer unknown;
    private final Metrics.Timer refused;

    Calls(Metrics metrics) {
        succeeded = metrics.timer("calls", "outcome", "success");
        notSent = metrics.timer("calls", "outcome", "not-sent");
        unknown = metrics.timer("calls", "outcome", "unknown");
        refused = metrics.timer("calls", "outcome", "error");
    }

    /** Enforces the deadline of a call that no thread waits for. */
    Call watch(Call call) {
        call.watched = true;
        watched.add(call);
        return call;
    }

    void finished(Call call, @Nullable CinnabarException failure) {
        if (call.watched) {
            watched.remove(call);
        }
        if (call.route != Call.Route.DIRECT) {
            Metrics.Timer timer = failure == null
                    ? succeeded
                    : failure instanceof NotSentException
                            ? notSent
                            : failure instanceof OutcomeUnknownException ? unknown : refused;
            timer.record(System.nanoTime() - call.startNanos);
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
        watched.forEach(call -> call.abandon(Router.CLOSED, null));
    }

    /** Waits until the call's deadline. An interrupt is kept for later, so that the caller still learns the outcome. */
    static Reply await(Call call) {
        boolean interrupted = false;
        while (!call.isDone()) {
            try {
                return restoring(
                        interrupted, call.get(call.timeoutNanos - (System.nanoTime() - call.startNanos), NANOSECONDS));
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (TimeoutException e) {
                call.expire();
                break;
            } catch (ExecutionException e) {
                break;
            }
        }
        return join(restoring(interrupted, call));
    }

    private static <T> T restoring(boolean interrupted, T result) {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return result;
    }

    static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof UnavailableException || e.getCause() instanceof ServerErrorException) {
                e.getCause().fillInStackTrace(); // The I/O thread's stack would not show who called.
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
