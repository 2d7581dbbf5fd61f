package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.Set;

/**
 * Times commands, and keeps the keyspace's time fresh. Reading the system's timer costs a fifth of a simple command,
 * so in a pipeline the end of one command is the start of the next, and of the commands that cannot be slow (constant
 * time, small request, small reply) only some are timed; the rest are credited with what those took.
 *
 * <p>Because of the sampling, a pause of the JVM may be charged to a neighbour in the same pipeline, or be missed.
 * Durations are real time, while ages, idle times and pauses follow the server's clock. Percentiles are rounded up by
 * at most a sixteenth.
 */
public final class Stopwatch {
    /** A request or reply of this size is always measured. */
    public static final int SMALL_BYTES = 8192;

    /** What {@link #stop} returns for a command that is to be credited with {@link #typicalNanos}. */
    static final long UNMEASURED = -1;

    private static final int SAMPLE_PERIOD = 16;
    private static final int FEW_ARGUMENTS = 16;
    private static final long MAX_CREDIT_NANOS = 1000;
    private static final long CLOCK_REFRESH_NANOS = 250_000;
    private static final int NANOS_PER_MILLI = 1_000_000;
    private static final long CHAINED = Long.MIN_VALUE;
    private static final long UNTIMED = Long.MIN_VALUE + 1;

    private final InstantSource clock;
    private final boolean isSystemClock;
    private final Keyspace keyspace;
    private final Set<Object> exactFor = new HashSet<>();
    private long lastReading;
    private long clockReadAt;
    /** The timer's reading before which the system's clock cannot show another millisecond, and so need not be read. */
    private long nextMillisecondAt = System.nanoTime();

    private int untimed;
    private int untilSample;
    private long typicalNanos;
    private boolean exact;
    private boolean frozen;

    Stopwatch(InstantSource clock, Keyspace keyspace) {
        this.clock = clock;
        isSystemClock = clock.equals(InstantSource.system());
        this.keyspace = keyspace;
    }

    /** Times every command while any {@code owner} needs even the quickest to be measured. */
    public void setExact(Object owner, boolean on) {
        if (on) {
            exactFor.add(owner);
        } else {
            exactFor.remove(owner);
        }
        exact = !exactFor.isEmpty();
    }

    /** Holds the keyspace's time still while requests are answered in the middle of a long one. */
    void freeze(boolean on) {
        frozen = on;
    }

    /** Reads both clocks, before a batch of requests or of the server's own work. */
    public void refresh() {
        refresh(System.nanoTime());
    }

    void refresh(long nanoTime) {
        lastReading = nanoTime;
        untimed = 0;
        readClock();
    }

    /** Between two requests of a batch: reads the clock again if the first was slow. */
    void betweenRequests() {
        if (lastReading - clockReadAt > CLOCK_REFRESH_NANOS) {
            readClock();
        }
    }

    long start(Command command, boolean nested) {
        if (!nested) {
            return command.isQuick() ? CHAINED : lastReading + untimed * typicalNanos;
        }
        return command.isQuick() && !exact && --untilSample > 0 ? UNTIMED : System.nanoTime();
    }

    long stop(Command command, long start, Args args, int replyBytes) {
        if (start == UNTIMED) {
            return replyBytes < SMALL_BYTES ? UNMEASURED : typicalNanos;
        }
        boolean small = replyBytes < SMALL_BYTES
                && args.count() < FEW_ARGUMENTS
                && args.wire().length() < SMALL_BYTES;
        if (start == CHAINED && small && !exact && --untilSample > 0) {
            untimed++;
            return UNMEASURED;
        }
        long now = System.nanoTime();
        long nanos = Math.max(0, now - (start == CHAINED ? lastReading + untimed * typicalNanos : start));
        if (untilSample <= 0 && command.isQuick()) {
            untilSample = SAMPLE_PERIOD;
            typicalNanos = Math.min(MAX_CREDIT_NANOS, start == CHAINED ? (now - lastReading) / (untimed + 1) : nanos);
        }
        lastReading = now;
        untimed = 0;
        return nanos;
    }

    long typicalNanos() {
        return typicalNanos;
    }

    @SuppressWarnings("JavaInstantGetSecondsGetNano") // Only the part within a millisecond is wanted.
    private void readClock() {
        clockReadAt = lastReading;
        if (frozen) {
            return;
        } else if (!isSystemClock) {
            keyspace.setNow(clock.millis());
        } else if (lastReading - nextMillisecondAt >= 0) {
            Instant now = clock.instant();
            keyspace.setNow(now.toEpochMilli());
            nextMillisecondAt = lastReading + NANOS_PER_MILLI - now.getNano() % NANOS_PER_MILLI;
        }
    }
}
