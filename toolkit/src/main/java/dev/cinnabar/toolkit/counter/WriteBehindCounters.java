package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.Map;

/**
 * Gathers counts in Redis and adds them to a database in numbered batches. A batch stays in Redis until the sink has it,
 * and the sink skips a number that it has had, so a crash at any point neither loses nor doubles a count, and a
 * failover doubles none. Any number of instances may add and flush.
 *
 * <p>A failover can lose the last additions. If it loses a request id after its amount reached the database, a repeat
 * counts again. The table of batch numbers gains a row for each failover or restart of Redis. The meter
 * {@code cinnabar.counts.set.aside} counts refused amounts.
 */
public interface WriteBehindCounters extends AutoCloseable {
    /** For the toolkit itself: applications call {@code Cinnabar.writeBehindCounters}. */
    static WriteBehindCounters of(Redis client, String name, Duration period, CountSink sink) {
        return new RedisWriteBehindCounters(client, name, period, sink);
    }

    void add(String id, long amount);

    /** As {@link #add(String, long)}. A repeat for this counter within an hour does nothing. */
    void add(String id, long amount, String requestId);

    /** The amount that is still in Redis. For a moment during a flush, the database has part of it too. */
    long pending(String id);

    /**
     * The amounts, by id, that the sink refused, as a database does when a column would overflow. They stay in Redis
     * until they are taken, and do not hold up the other ids.
     */
    Map<String, Long> setAside();

    /** Removes the id's amount from those set aside, and returns it, or 0. Add it again once the cause is mended. */
    long takeSetAside(String id);

    /** Writes everything that was added before this call. If the sink fails, this throws and the counts stay in Redis. */
    void flush();

    /** Stops flushing in the background. What is pending stays in Redis for the next flush by any instance. */
    @Override
    void close();
}
