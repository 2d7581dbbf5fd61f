package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A value that is a Java object of its own, because it is too large or too intricate to be packed in its entry. */
public abstract class LargeValue {
    /** What the database has counted for this value so far. */
    long countedBytes;

    boolean countedAsRedisOnly;

    /** No field expires before this. It is {@link Table#NEVER} exactly if none has a deadline. */
    protected long dueAt = Table.NEVER;

    /** Whether its key has a timer among the {@link FieldTimers}. */
    boolean timed;

    /** The number of elements. */
    public abstract long size();

    /** The memory that the value takes. It is asked after each change, so it must be quick. */
    public abstract long bytes();

    public abstract LargeValue copy();

    /** The name that OBJECT ENCODING gives. */
    public abstract String encoding();

    /** Whether only Redis's newest file format can hold the value. It is asked after each change. */
    public boolean isRedisOnly() {
        return false;
    }

    /** Gives back space after a change to {@code elements} elements, in time proportional to that. */
    public void tidy(long elements) {}

    /**
     * Takes a step of removing the fields whose deadlines lie before {@code now}, and adds their names to {@code removed}.
     * Returns the number of fields examined, which is 0 once none is left and {@link #dueAt} has moved on.
     */
    protected int removeExpired(long now, List<Bytes> removed) {
        return 0;
    }

    /** The table in which commands look up members, so that those can be prefetched. */
    public @Nullable Table members() {
        return null;
    }

    /** Warms the cache for finding the places, in a sorted value, of entries of {@link #members} and of new scores. */
    public void prefetchOrder(long[] entries, int entryCount, double[] scores, int scoreCount) {}
}
