package dev.cinnabar.server.internal.store;

import dev.cinnabar.server.internal.bytes.Bytes;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The keys of one database whose values have fields that expire, in the order in which they need looking at. */
final class FieldTimers {
    private static final int TIMER_BYTES = 120;

    /** The value is looked at once {@code turn} has passed. That is {@code dueAt}, unless it has just had a turn. */
    record Timer(Bytes key, long dueAt, long turn, long serial) implements Comparable<Timer> {
        long bytes() {
            return (long) TIMER_BYTES + key.length();
        }

        @Override
        public int compareTo(Timer other) {
            return turn != other.turn ? Long.compare(turn, other.turn) : Long.compare(serial, other.serial);
        }
    }

    private final TreeSet<Timer> timers = new TreeSet<>();
    private long serials;
    private long bytes;

    int size() {
        return timers.size();
    }

    long bytes() {
        return bytes;
    }

    /** Follows a change of the value's {@link LargeValue#dueAt}. A later one can wait until the timer runs out. */
    void update(LargeValue value, Entry entry) {
        if (value.timer == null || value.dueAt < value.timer.dueAt || value.dueAt == Table.NEVER) {
            restart(value, entry, value.dueAt);
        }
    }

    void restart(LargeValue value, Entry entry, long notBefore) {
        cancel(value);
        if (value.dueAt != Table.NEVER) {
            Timer timer = new Timer(entry.key().copy(), value.dueAt, Math.max(value.dueAt, notBefore), serials++);
            timers.add(timer);
            bytes += timer.bytes();
            value.timer = timer;
        }
    }

    void cancel(LargeValue value) {
        if (value.timer != null) {
            timers.remove(value.timer);
            bytes -= value.timer.bytes();
            value.timer = null;
        }
    }

    /** The key whose turn it is, if any has come. */
    @Nullable
    Bytes due(long now) {
        return timers.isEmpty() || timers.first().turn >= now ? null : timers.first().key;
    }
}
