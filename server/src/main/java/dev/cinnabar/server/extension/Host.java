package dev.cinnabar.server.extension;

import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server in which an extension runs, for work that goes beyond a command's own keys, such as keeping an index. */
public interface Host extends Executor {
    /** A key as it is now. It is good until the data next changes, or the current command or task ends. */
    interface StoredKey {
        /** Returns a view of the key's name. */
        Slice name();

        /** Returns the last Unix millisecond in which the key lives, or {@link Long#MAX_VALUE}. */
        long expiresAt();

        /** Returns the value, which must not be changed, or null if the key has another type. */
        <V> @Nullable V value(DataType<V> type);

        /** Returns whether the key holds a hash. */
        boolean isHash();

        /** Returns a view of a field's value, or null if the key is no hash or lacks the field. */
        @Nullable
        Slice field(Slice name);

        /** Visits the fields and values of a hash, through views that are reused. */
        void forEachField(BiConsumer<Slice, Slice> visitor);

        /** Returns a Unix millisecond through which all fields live, or {@link Long#MAX_VALUE} if none expires. */
        long fieldsExpireAt();
    }

    /** Hears of changes in the middle of the work that makes them. It should only take note, and read the data later. */
    interface KeyObserver {
        /** The key is being written, deleted, renamed, moved, expired or evicted, or has another expiry time or lost a field. */
        void changed(int database, Slice key);

        /** All keys of a database have been replaced: by a flush, a swap, a load or a primary's snapshot. */
        void replaced(int database);

        /** FLUSHDB or FLUSHALL has emptied a database. {@link #replaced} follows. */
        default void flushed(int database) {}
    }

    /** Runs a task between commands, with access to the data. Any thread may call this. A stopped server drops the task. */
    @Override
    void execute(Runnable task);

    /** Returns the server's time in Unix milliseconds, which stands still during a command. */
    long now();

    /** Returns the number of databases. */
    int databaseCount();

    /** Returns the number of keys in a database, with those that have expired but are not yet removed. */
    long keyCount(int database);

    /** Returns a key without counting that as a use, or null if it is absent. Expired keys and fields count as absent. */
    @Nullable
    StoredKey find(int database, Slice key);

    /**
     * Visits about {@code count} keys, and returns the cursor to go on from. A scan starts with 0 and is complete when 0 is
     * returned. It visits each key that exists throughout. The visitor must not change the data.
     */
    long scan(int database, long cursor, int count, Consumer<StoredKey> visitor);

    /** Turns an observer on or off. One that is off costs nothing. */
    void observe(KeyObserver observer, boolean on);

    /**
     * Slows down the client whose command is running, for an extension whose background work has fallen behind: its next request
     * waits until the result has been run. Returns null if there is no such client, as for the server's own work or a primary.
     */
    @Nullable
    Runnable pauseWriter();

    /** Returns the {@code maxmemory} setting in bytes, or 0 if there is none. */
    long maxMemory();

    /**
     * Returns whether the data, with extensions' memory and so much that they do not report,
     * is well past its share of the heap. Background work that takes more memory
     * must then pause, since no refusal of a write stops it.
     */
    boolean isHeapFull(long uncountedBytes);

    /** Returns whether the server presents itself as Redis, and not as Valkey. */
    boolean presentsAsRedis();

    /** Changes a setting as CONFIG SET does, or throws {@link ErrorReply}. */
    void configure(String name, String value);

    /** Writes a warning to the server's log, with its cause if there is one. Any thread may call this. */
    void warn(String message, @Nullable Throwable cause);
}
