package dev.cinnabar.toolkit.internal.connection;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs an asynchronous operation for a thread that will wait for it. The thread becomes the waiter of the calls that the
 * operation starts, so that they need no other thread. An operation is then written once for both kinds of caller.
 */
public final class BlockingRunner {
    private static final ThreadLocal<@Nullable BlockingRunner> CURRENT = new ThreadLocal<>();

    private final ArrayDeque<Call> calls = new ArrayDeque<>(4);

    /** A thread can serve only one connection, and a silent server must not hold up the replies of the others. */
    private boolean onSeveralConnections;

    private BlockingRunner() {}

    /** Returns once the operation is done, or depends only on other threads. */
    public static <T> CompletableFuture<T> run(Supplier<? extends CompletableFuture<T>> operation) {
        BlockingRunner outer = CURRENT.get();
        if (outer != null) {
            return outer.drive(operation.get());
        }
        BlockingRunner runner = new BlockingRunner();
        CURRENT.set(runner);
        try {
            return runner.drive(operation.get());
        } finally {
            CURRENT.set(null);
            runner.detachAll();
        }
    }

    /** Takes a call that this thread has just sent, and returns whether a runner was there to take it. */
    public static boolean adopt(Call call) {
        BlockingRunner runner = CURRENT.get();
        if (runner == null) {
            return false;
        }
        Call previous = runner.calls.peekLast();
        runner.onSeveralConnections |= previous != null && (call.sentOn == null || call.sentOn != previous.sentOn);
        runner.calls.add(call);
        return true;
    }

    private <T> CompletableFuture<T> drive(CompletableFuture<T> result) {
        while (!result.isDone() && !calls.isEmpty()) {
            if (onSeveralConnections) {
                detachAll();
            } else {
                calls.remove().awaitOutcome();
            }
        }
        return result;
    }

    private void detachAll() {
        for (Call call = calls.poll(); call != null; call = calls.poll()) {
            call.detach();
        }
        onSeveralConnections = false;
    }
}
