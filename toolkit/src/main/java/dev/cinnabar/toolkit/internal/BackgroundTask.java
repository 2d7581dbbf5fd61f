package dev.cinnabar.toolkit.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.NotSentException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Background work on a worker thread, one run at a time. */
public final class BackgroundTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundTask.class);

    private final Redis redis;
    private final String what;
    private final Runnable work;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile @Nullable ScheduledFuture<?> timer;
    private volatile boolean failing;

    /** @param what completes "Could not ..." in the log, which gets the first failure of a series */
    public BackgroundTask(Redis redis, String what, Runnable work) {
        this.redis = redis;
        this.what = what;
        this.work = work;
    }

    /** Repeats the work until this or its client is closed. */
    public BackgroundTask every(long periodMillis) {
        if (redis.isClosed()) {
            throw new NotSentException("The client is closed", null);
        }
        timer = redis.scheduler().scheduleWithFixedDelay(this::runSoon, periodMillis, periodMillis, MILLISECONDS);
        return this;
    }

    /** Does nothing if the work is running, or if no worker is free. */
    public void runSoon() {
        if (running.compareAndSet(false, true)) {
            try {
                redis.workers().execute(this::run);
            } catch (RejectedExecutionException e) {
                running.set(false);
            }
        }
    }

    private void run() {
        try {
            work.run();
            failing = false;
        } catch (RuntimeException e) {
            if (!failing && !redis.isClosed()) {
                LOG.warn("Could not {}; it will be tried again", what, e);
            }
            failing = true;
        } finally {
            running.set(false);
        }
    }

    @Override
    public void close() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
