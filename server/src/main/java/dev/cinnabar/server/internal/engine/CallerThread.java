package dev.cinnabar.server.internal.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tracks whether the engine is running on a thread of the host application. Such a thread may have little stack, and an
 * interrupt closes any file or socket channel that it is using. Work that needs a deep stack or a channel moves to a
 * server thread.
 */
public final class CallerThread {
    /** The stack of a thread that runs scripts. It is address space: only what is used takes memory. */
    public static final long SERVER_STACK_BYTES = 128L << 20;

    private static final int SERVER_THREAD_FLAGS = Flag.ADMIN.bit() | Flag.DOES_IO.bit();

    private boolean active;
    private @Nullable ExecutorService helper;

    CallerThread() {}

    /** Whether a command with these {@link Flag#bit}s may use files or sockets, or sleep. */
    public static boolean needsServerThread(int flags) {
        return (flags & SERVER_THREAD_FLAGS) != 0;
    }

    public boolean isActive() {
        return active;
    }

    public void setActive(boolean value) {
        active = value;
    }

    /** Runs {@code work} on a server thread. A caller waits for it through interrupts, and keeps the engine meanwhile. */
    public <T extends @Nullable Object> T onServerThread(Supplier<T> work) {
        if (!active) {
            return work.get();
        }
        active = false;
        try {
            return CompletableFuture.supplyAsync(work, helper()).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            active = true;
        }
    }

    private ExecutorService helper() {
        if (helper == null) {
            helper = new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(null, task, "cinnabar-stack", SERVER_STACK_BYTES, false);
                thread.setDaemon(true);
                return thread;
            });
        }
        return helper;
    }

    void close() {
        if (helper != null) {
            helper.shutdown();
        }
    }
}
