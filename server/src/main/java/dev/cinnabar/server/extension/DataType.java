package dev.cinnabar.server.extension;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A type of value. With these few methods its keys work with snapshots, the log, replication, DUMP, COPY, expiry and eviction.
 *
 * <p>A value that is {@link AutoCloseable} is closed, on a background thread, when the garbage collector finds that neither a key
 * nor a snapshot has it any more.
 *
 * @param <V> the class of the values
 */
public interface DataType<V> {
    /** Returns the name under which values are stored, as for a Redis module: nine letters, digits, {@code -} or {@code _}. */
    String name();

    /** Returns the name that TYPE gives. */
    default String label() {
        return name();
    }

    /** Returns the version, up to 1023, of the encoding that {@link #write} uses. */
    default int version() {
        return 0;
    }

    /** Returns the newest version that {@link #read} understands. Data of a later version is refused. */
    default int newestReadableVersion() {
        return version();
    }

    /** Returns the letter, in {@code notify-keyspace-events}, of the class of this type's notifications. */
    default char eventClass() {
        return 'd';
    }

    /** Returns the memory that a value takes. It is asked after each change, so it must be quick. */
    long bytes(V value);

    /** Returns a value that is equal, and that later changes to either leave alone. */
    V copy(V value);

    /** Writes a value without changing it. DEBUG DIGEST takes values as equal if they are written alike. */
    void write(V value, ValueOutput out);

    /**
     * Starts to write a large value as it is now, in steps between which commands may change it. Each call of the result writes
     * some tens of kilobytes, and returns whether the value is complete. By default all is written at once.
     */
    default BooleanSupplier freeze(V value, ValueOutput out) {
        write(value, out);
        return () -> true;
    }

    /**
     * Reads what {@link #write} wrote. RESTORE lets clients send anything, so check every number, and allocate only for data that
     * has been read. Any exception marks the data as damaged.
     */
    V read(ValueInput in, int version);

    /**
     * Returns bytes that stand for a small value, or null to keep it as an object, which is the default. The bytes are stored
     * beside the key, which saves memory and cache misses. This is asked after each command that changed the value.
     */
    default @Nullable Slice pack(V value) {
        return null;
    }

    /**
     * Returns the value for what {@link #pack} gave. It lasts for one command, so it may use the stored bytes without a copy, and
     * after {@link Call#update} change them in place. It must let go of them before {@code pack} returns null for it.
     */
    default V unpack(Slice bytes) {
        throw new UnsupportedOperationException(name() + " does not pack its values");
    }
}
