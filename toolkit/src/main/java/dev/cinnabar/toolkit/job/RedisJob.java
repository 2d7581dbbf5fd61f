package dev.cinnabar.toolkit.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.base.Host;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A job is one hash, which holds its last run and that run's lease. So one script decides that a tick is new and that
 * nobody is running, and records the start. A lock beside a record could not do that in one step.
 *
 * <p>The fields are {@code id}, {@code instance}, {@code outcome} and {@code failure}, and in the server's milliseconds
 * {@code started}, {@code ended}, {@code leaseEnd} and {@code due}, the time for which a run at a fixed rate was planned.
 */
final class RedisJob implements Job {
    private static final Logger LOG = LoggerFactory.getLogger(RedisJob.class);
    private static final Script BEGIN = Script.beside(RedisJob.class, Script.NOW, "begin.lua");
    private static final Script RENEW = Script.beside(RedisJob.class, Script.NOW, "renew.lua");
    private static final Script END = Script.beside(RedisJob.class, Script.NOW, "end.lua");
    private static final Script LAST_RUN = Script.beside(RedisJob.class, Script.NOW, "last-run.lua");
    private static final String INSTANCE = Host.name();
    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);
    private static final int MAX_FAILURE_LENGTH = 1000;

    // What begin.lua answers.
    private static final long SKIPPED = 0;
    private static final long FIRST_RUN = 2;

    private final Redis redis;
    private final String name;
    private final @Nullable Duration lease;
    private final Key key;

    /** Whether this object has added the job to the set of names, which lies in another slot. */
    private volatile boolean listed;

    RedisJob(Redis redis, String name, @Nullable Duration lease) {
        this.redis = redis;
        this.name = name;
        this.lease = lease;
        key = redis.keys("job").key(name);
    }

    /** The set of all jobs' names. */
    static Key names(Redis redis) {
        return redis.keys("jobs").key("names");
    }

    @Override
    public Job withLease(Duration other) {
        return new RedisJob(
                redis, name, Arguments.between("lease", other, Duration.ofMillis(100), Duration.ofDays(365)));
    }

    @Override
    public boolean runForTick(Instant tick, Runnable work) {
        return run("TICK", tick.toEpochMilli(), Duration.ofMinutes(1), work);
    }

    @Override
    public boolean runAtRate(Duration period, Runnable work) {
        return run("RATE", Arguments.positiveMillis("period", period), period, work);
    }

    @Override
    public boolean runAfterDelay(Duration delay, Runnable work) {
        return run("DELAY", Arguments.positiveMillis("delay", delay), delay, work);
    }

    private boolean run(String rule, long millis, Duration betweenTicks, Runnable work) {
        requireNonNull(work, "work");
        long leaseMillis = (lease != null ? lease : Job.leaseFor(betweenTicks)).toMillis();
        String id = redis.newRequestId();
        List<Key> keys = List.of(key, key.child("ticks"));
        long begun = persistently(leaseMillis, () -> redis.eval(BEGIN, keys, id, INSTANCE, leaseMillis, rule, millis));
        if (begun == SKIPPED) {
            return false;
        } else if (begun == FIRST_RUN || !listed) {
            var unused = redis.callAsync("SADD", names(redis), name)
                    .whenComplete((added, failure) -> listed = failure == null);
        }

        Future<?> renewal = redis.scheduler()
                .scheduleWithFixedDelay(
                        () -> {
                            var ignored = redis.evalAsync(RENEW, key, id, leaseMillis);
                        },
                        leaseMillis / 4,
                        leaseMillis / 4,
                        MILLISECONDS);
        String failure = "";
        try {
            work.run();
            return true;
        } catch (Throwable e) {
            failure = String.valueOf(e);
            throw e;
        } finally {
            renewal.cancel(false);
            end(id, leaseMillis, failure.substring(0, Math.min(failure.length(), MAX_FAILURE_LENGTH)));
        }
    }

    /** The work has been done, so a failure here is not the caller's. */
    private void end(String id, long leaseMillis, String failure) {
        try {
            if (persistently(leaseMillis, () -> redis.eval(END, key, id, failure)) == 0) {
                LOG.warn("Job {} lost its lease while it ran, so a later run may have overlapped it", name);
            }
        } catch (CinnabarException e) {
            LOG.warn("Could not record the end of job {}: {}", name, e.getMessage());
        }
    }

    /** Both scripts know a repeat by its id. Without repeats, a failover at midnight would cost a daily job its day. */
    private long persistently(long patienceMillis, Supplier<Reply> call) {
        long start = System.nanoTime();
        while (true) {
            try {
                return call.get().asLong();
            } catch (UnavailableException e) {
                if (System.nanoTime() - start > MILLISECONDS.toNanos(patienceMillis)
                        || redis.isStopping()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    @Override
    public Optional<JobRun> lastRun() {
        Reply run = redis.eval(LAST_RUN, key);
        if (run.isNil()) {
            return Optional.empty();
        }
        JobRun.Outcome outcome = JobRun.Outcome.valueOf(run.get(0).asString());
        boolean ended = outcome == JobRun.Outcome.SUCCEEDED || outcome == JobRun.Outcome.FAILED;
        return Optional.of(new JobRun(
                name,
                run.get(1).asString(),
                Instant.ofEpochMilli(run.get(2).asLong()),
                ended ? Instant.ofEpochMilli(run.get(3).asLong()) : null,
                outcome,
                outcome == JobRun.Outcome.FAILED ? run.get(4).asString() : null));
    }
}
