package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The work that the loop does between requests. Only {@link #post} may be called without holding the engine. */
public final class Scheduler {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    public static final int TICKS_PER_SECOND = 10;
    private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    /** Background work that is done in slices. */
    public interface IncrementalTask {
        /** Works until {@link System#nanoTime} reaches {@code stopAt}; returns whether to go on at the loop's next turn. */
        boolean work(long stopAt);
    }

    /** The event loop, as the engine sees it. */
    public interface Loop {
        /** Ends a wait for input. Any thread may call it. */
        void wakeUp();

        /** Answers the requests that have arrived from other sessions, without waiting. */
        void serveOthers();
    }

    private final Queue<Runnable> posted = new ConcurrentLinkedQueue<>();
    private final List<Runnable> tickTasks = new ArrayList<>();
    private final List<Runnable> secondTasks = new ArrayList<>();
    private final List<Runnable> flushTasks = new ArrayList<>();
    private final List<IncrementalTask> incrementalTasks = new ArrayList<>();
    private final List<IncrementalTask> failedTasks = new ArrayList<>();
    private final Stopwatch stopwatch;
    private final Log log;
    private volatile @Nullable Loop loop;
    private long nextTick = System.nanoTime();
    private int ticks;

    Scheduler(Stopwatch stopwatch, Log log) {
        this.log = log;
        this.stopwatch = stopwatch;
    }

    public void attach(Loop eventLoop) {
        loop = eventLoop;
    }

    /** Runs {@code task} on the engine thread, between requests. */
    public void post(Runnable task) {
        posted.add(task);
        Loop running = loop;
        if (running != null) {
            running.wakeUp();
        }
    }

    /** Runs {@code task} ten times a second. */
    public void everyTick(Runnable task) {
        tickTasks.add(task);
    }

    public void everySecond(Runnable task) {
        secondTasks.add(task);
    }

    /** Runs {@code task} in each turn of the loop, after the journal has gone to its sinks and before replies are sent. */
    public void beforeReplies(Runnable task) {
        flushTasks.add(task);
    }

    /** Gives {@code task} a slice in each turn of the loop until it is done. Starting it twice changes nothing. */
    public void start(IncrementalTask task) {
        if (!incrementalTasks.contains(task)) {
            incrementalTasks.add(task);
        }
    }

    /**
     * Lets a long script or a load answer other sessions. Nothing else runs meanwhile and the time stands still, so the
     * caller must have set a {@link Gate} that refuses whatever could disturb it.
     */
    public void serveOthers() {
        stopwatch.freeze(true);
        try {
            requireNonNull(loop).serveOthers();
        } finally {
            stopwatch.freeze(false);
        }
    }

    boolean hasIncrementalTasks() {
        return !incrementalTasks.isEmpty();
    }

    /** Does what is due, and returns the nanoseconds until more is. */
    long runDue(long now) {
        for (Runnable task = posted.poll(); task != null; task = posted.poll()) {
            runAlone(task);
        }
        if (now - nextTick >= 0) {
            nextTick = now + TICK_NANOS;
            failedTasks.forEach(this::start);
            failedTasks.clear();
            tickTasks.forEach(this::runAlone);
            if (++ticks % TICKS_PER_SECOND == 0) {
                secondTasks.forEach(this::runAlone);
            }
        }
        for (int i = incrementalTasks.size() - 1; i >= 0; i--) {
            if (!giveSlice(incrementalTasks.get(i))) {
                incrementalTasks.remove(i);
            }
        }
        return incrementalTasks.isEmpty() ? nextTick - now : 0;
    }

    /** One task's failure is no reason to end the server. */
    private void runAlone(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | OutOfMemoryError e) {
            log.failure("Error in the server's own work", e);
        }
    }

    /** A task that fails is tried again at the next tick. */
    private boolean giveSlice(IncrementalTask task) {
        try {
            return task.work(System.nanoTime() + SLICE_NANOS);
        } catch (RuntimeException | OutOfMemoryError e) {
            log.failure("Error in background work", e);
            failedTasks.add(task);
            return false;
        }
    }

    void runBeforeReplies() {
        for (int i = 0; i < flushTasks.size(); i++) {
            flushTasks.get(i).run();
        }
    }
}
