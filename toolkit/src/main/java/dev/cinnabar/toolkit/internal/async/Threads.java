package dev.cinnabar.toolkit.internal.async;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.internal.transport.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's threads. All are daemons, and all but the I/O thread start when first needed. */
public final class Threads {
    /** Why nothing more can be run or sent. */
    public static final String CLOSED = "the client is closed";

    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final int MAX_WORKERS = 512;

    /** Heartbeats, deadlines, reconnection and subscriptions. Recipes cannot delay it. */
    private final ScheduledThreadPoolExecutor control =
            new ScheduledThreadPoolExecutor(1, nonBlocking("control"), new ThreadPoolExecutor.DiscardPolicy());

    public final ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(1, named("scheduler"));
    public final ExecutorService workers =
            new ThreadPoolExecutor(0, MAX_WORKERS, 30, SECONDS, new SynchronousQueue<>(), named("worker"));

    /** Each subscription uses at most one of these at a time. */
    public final ExecutorService listeners = onDemand("listener");

    /** Each connection uses one of these while it opens. */
    public final ExecutorService connectors = onDemand("connector");

    /** Where asynchronous operations go on, and users' stages complete. A slow callback cannot hold up I/O or a lease. */
    private final ForkJoinPool callbacks =
            new ForkJoinPool(Math.max(4, Runtime.getRuntime().availableProcessors()), CallbackThread::new, null, true);

    /** The callbacks that the I/O thread has not handed over yet. Guarded by itself. */
    private final List<Runnable> ready = new ArrayList<>();

    public final Waits waits = new Waits(scheduler);

    public final EventLoop io = new EventLoop(nonBlocking("io"));

    private static final class NonBlockingThread extends Thread {
        NonBlockingThread(Runnable task) {
            super(task);
        }
    }

    private static final class CallbackThread extends ForkJoinWorkerThread {
        CallbackThread(ForkJoinPool pool) {
            super(pool);
        }

        @Override
        protected void onStart() {
            setName("cinnabar-callback-" + getPoolIndex());
        }
    }

    public Threads() {
        scheduler.setRemoveOnCancelPolicy(true);
    }

    private static ExecutorService onDemand(String role) {
        return new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                30,
                SECONDS,
                new SynchronousQueue<>(),
                named(role),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    /** {@code Thread.isVirtual} came with Java 21. Both of the JDK's kinds of virtual thread have such a name. */
    public static boolean isVirtual(Thread thread) {
        Class<?> type = thread.getClass();
        return type != Thread.class
                && type.getClassLoader() == null
                && type.getName().endsWith("VirtualThread");
    }

    public static ThreadFactory named(String role) {
        return factory(role, Thread::new);
    }

    static ThreadFactory nonBlocking(String role) {
        return factory(role, NonBlockingThread::new);
    }

    private static ThreadFactory factory(String role, ThreadFactory constructor) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = constructor.newThread(task);
            thread.setName("cinnabar-" + role + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Whether this is one of the few threads on which every asynchronous operation goes on. */
    public static boolean isCallbackThread() {
        return Thread.currentThread() instanceof CallbackThread;
    }

    public static void requireMayBlock() {
        if (Thread.currentThread() instanceof NonBlockingThread) {
            throw new IllegalStateException(
                    "Waiting for Redis here would stall the connection: continue on another executor");
        }
    }

    /**
     * Waits, through interrupts, until the future is done or the time is up, and returns whether it is done. A future's
     * own time-out would start a JDK thread that keeps the caller's class loader for ever.
     */
    public static boolean awaitUpTo(Future<?> future, long nanos) {
        long start = System.nanoTime();
        boolean interrupted = false;
        while (true) {
            try {
                future.get(Math.max(0, nanos) - (System.nanoTime() - start), NANOSECONDS);
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (ExecutionException | TimeoutException e) {
                break;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return future.isDone();
    }

    /**
     * Runs a task on a callback thread. The I/O thread hands over all that one read has made ready at once: a thread woken
     * for the first would take its core, and then sleep again before the second.
     */
    public void callback(Runnable task) {
        if (!io.isCurrentThread()) {
            submit(task);
            return;
        }
        boolean isFirst;
        synchronized (ready) {
            isFirst = ready.isEmpty();
            ready.add(task);
        }
        if (isFirst) {
            io.execute(this::submitReady);
        }
    }

    private void submitReady() {
        List<Runnable> tasks;
        synchronized (ready) {
            tasks = List.copyOf(ready);
            ready.clear();
        }
        // Each stays a task of its own, which another thread can take while a slow one runs.
        submit(tasks.size() == 1 ? tasks.get(0) : () -> tasks.forEach(this::submit));
    }

    /** Once the client is closed the task runs here, so that every future still completes. */
    private void submit(Runnable task) {
        try {
            callbacks.execute(task);
        } catch (RejectedExecutionException closed) {
            task.run();
        }
    }

    /** Runs a task on the control thread, unless the client is closed. */
    public void control(Runnable task) {
        controlAfter(0, task);
    }

    public void controlAfter(long nanos, Runnable task) {
        var unused = control.schedule(() -> logFailure(task), nanos, NANOSECONDS);
    }

    public void controlEvery(long nanos, Runnable task) {
        var unused = control.scheduleWithFixedDelay(() -> logFailure(task), nanos, nanos, NANOSECONDS);
    }

    public static void logFailure(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) {
            LOG.warn("A listener or background task failed", e);
        }
    }

    /** Lets the running task end, so that it does not meet connections that are half shut down. */
    public void stopControl() {
        control.shutdownNow();
        try {
            control.awaitTermination(2, SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public void close() {
        io.close();
        List.of(connectors, scheduler, workers, listeners).forEach(ExecutorService::shutdownNow);
        waits.close();
        callbacks.shutdown();
    }
}
