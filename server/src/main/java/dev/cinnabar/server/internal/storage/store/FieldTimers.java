package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The keys of one database whose hashes have fields that expire, each with the time at which it needs looking at. */
final class FieldTimers {
    private static final int WASTE_PARTS = 2;

    private final Table table = new Table();
    private final ArrayDeque<Bytes> due = new ArrayDeque<>(0);

    int size() {
        return table.size();
    }

    long bytes() {
        return table.size() == 0 ? 0 : table.usedBytes();
    }

    long footprint(Bytes key) {
        long timer = table.find(key);
        return timer == Table.NONE ? 0 : table.footprint(timer);
    }

    /** Sets a key's timer, or with {@link Table#NEVER} removes it. */
    void set(Bytes key, long dueAt) {
        long timer = table.find(key);
        if (dueAt != Table.NEVER) {
            long before = timer == Table.NONE ? Table.NEVER : dueAt(timer);
            timer = timer == Table.NONE ? table.insert(key, 0, Long.BYTES) : timer;
            LittleEndian.putLong(table.array(timer), table.valueOffset(timer), dueAt);
            if (dueAt < before) {
                table.setDeadline(timer, dueAt);
            }
        } else if (timer != Table.NONE) {
            table.remove(timer);
            table.compact(WASTE_PARTS);
        }
    }

    /** A key that the last sweep found due, though it may have changed since. */
    @Nullable
    Bytes nextDue() {
        return due.poll();
    }

    /** Looks for more keys that are due. Returns the number examined, which is 0 once none can be. */
    int sweep(long now) {
        LongList found = new LongList();
        int examined = table.sweep(now, this::dueAt, found);
        // A timer stays armed until its hash has been dealt with, which may take several turns.
        for (int i = 0; i < found.size(); i++) {
            table.setDeadline(found.get(i), dueAt(found.get(i)));
        }
        for (int i = 0; i < found.size(); i++) {
            due.add(table.key(found.get(i), new Bytes()).copy());
        }
        return examined;
    }

    private long dueAt(long timer) {
        return LittleEndian.getLong(table.array(timer), table.valueOffset(timer));
    }
}
