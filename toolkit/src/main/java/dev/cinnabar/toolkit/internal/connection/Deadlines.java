package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.key.SlotKeys;
import dev.cinnabar.toolkit.internal.protocol.Request;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Keeps expiring keys safe from the {@code volatile-*} eviction policies, which may delete any key that has a TTL.
 *
 * <p>On such a server the keys get no TTL. Their deadlines are scores in one sorted set for each Cluster slot, {@code
 * <prefix>deadlines:{<tag>}}, whose members are the keys' names. {@code deadlines.lua} goes before each script: it deletes
 * the script's overdue keys, and translates the commands that set or read a TTL. So expiry is exact, a call is still one
 * round trip, and recipes are written as if they used TTLs. The sweep only frees the memory of keys that nobody asks for.
 * A key that has a TTL after all, from before the policy was set, expires by that.
 *
 * <p>A client that uses TTLs would take such keys for permanent. So the first to store a deadline also sets a marker,
 * and clients that find the marker store deadlines too, whatever the policy has become.
 */
public final class Deadlines {

    /** The time of a slot that needs no visit. */
    public static final long NEVER = Long.MAX_VALUE;

    private final KeySpace space;
    public final Key marker;
    private volatile boolean stored;

    /** By slot, the client's age in milliseconds at which it needs a visit. It is null until a deadline is used. */
    private volatile @Nullable AtomicLongArray visitAt;

    Deadlines(Settings settings) {
        space = settings.keys("deadlines");
        marker = space.key("stored");
    }

    /** From now on, for good, deadlines are stored as data. */
    void store() {
        if (!stored) {
            stored = true;
        }
    }

    public boolean needSweeping() {
        return visitAt != null;
    }

    /** The form in which to send a request for expiring keys in the slot of {@code key}. */
    Request adapt(Request request, Key key) {
        if (!stored || request.storesDeadlines()) {
            return request;
        }
        visits().set(key.slot(), 0);
        return request.storingDeadlines(indexOf(key.slot()));
    }

    /** The sorted set that holds the deadlines of a slot. */
    public Key indexOf(int slot) {
        return SlotKeys.in(slot, space);
    }

    public AtomicLongArray visits() {
        AtomicLongArray known = visitAt;
        return known != null ? known : createVisits();
    }

    private synchronized AtomicLongArray createVisits() {
        if (visitAt == null) {
            long[] never = new long[SlotKeys.SLOTS];
            Arrays.fill(never, NEVER);
            visitAt = new AtomicLongArray(never);
        }
        return visitAt;
    }
}
