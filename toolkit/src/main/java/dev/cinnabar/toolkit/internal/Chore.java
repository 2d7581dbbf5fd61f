package dev.cinnabar.toolkit.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.NotSentException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Background work that repeats on a worker thread, one run at a time, until it or its client is closed. */
public final class Chore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Chore.class);

    private final Redis redis;
    private final String what;
    private final Runnable work;
    private final AtomicBoolean running = new AtomicBoolean();
    private final ScheduledFuture<?> timer;
    private volatile boolean failing;

    /** @param what completes "Could not ..." in the log, which gets the first failure of a series */
    public Chore(Redis redis, String what, long periodMillis, Runnable work) {
        this.redis = redis;
        this.what = what;
        this.work = work;
        if (redis.isClosed()) {
            throw new NotSentException("The client is closed", null);
        }
        timer = redis.scheduler().scheduleWithFixedDelay(this::begin, periodMillis, periodMillis, MILLISECONDS);
    }

    private void begin() {
        if (running.compareAndSet(false, true)) {
            try {
                redis.workers().execute(this::run);
            } catch (RejectedExecutionException e) {
                running.set(false); // The next period tries again.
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
        timer.cancel(false);
    }
}
