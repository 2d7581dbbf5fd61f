package dev.cinnabar.search.internal.run;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.base.QueryMemory;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.index.Feed;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.server.extension.Host;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Reads the values of a query's keys, as they were at the moment of its view.
 *
 * <p>The index holds no copy of them, so they come from the keys, which may have changed while a worker searched. If one has, the
 * query starts again. Before it does, the keys that changed are read as they are then. So a key that is written all the time is
 * in hand when the next view is taken, and cannot make the query fail again.
 */
final class Rows implements Consumer<String> {
    enum Progress {
        COMPLETE,
        PARTIAL,
        STALE
    }

    private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final int MAX_DUE = 1000;

    private final Projection projection;
    private final Map<String, Row> read = new HashMap<>();
    private final Set<String> changed = new HashSet<>();
    private final Set<String> missed = new HashSet<>();
    private int next;
    private long bytes;
    private boolean stale;

    Rows(Projection projection) {
        this.projection = projection;
    }

    /** Hears of a key that changes. */
    @Override
    public void accept(String key) {
        changed.add(key);
    }

    /** Makes what has been read agree with a view that is taken now. */
    void begin(Feed feed) {
        for (String key : changed) {
            Row old = read.remove(key);
            bytes -= old == null ? 0 : old.bytes();
            if (old != null || missed.contains(key)) {
                read(feed, key);
            }
        }
        changed.clear();
        next = 0;
        stale = false;
    }

    /** Drops what has been read, because changes went unheard. */
    void forget() {
        read.clear();
        bytes = 0;
    }

    /** Reads a slice of the keys. Once all have been tried, the result says whether any had changed. */
    Progress readSome(Feed feed, List<String> keys) {
        if (!feed.noteDue(MAX_DUE)) {
            return Progress.PARTIAL;
        }
        long start = System.nanoTime();
        for (; next < keys.size(); next++) {
            if (next % 16 == 15 && System.nanoTime() - start > SLICE_NANOS) {
                return Progress.PARTIAL;
            }
            String key = keys.get(next);
            if (!read.containsKey(key) && (changed.contains(key) || !read(feed, key))) {
                missed.add(key);
                stale = true;
            }
        }
        return stale ? Progress.STALE : Progress.COMPLETE;
    }

    private boolean read(Feed feed, String key) {
        Host.StoredKey found = feed.find(key);
        Row row = found == null ? null : projection.read(found);
        if (row != null) {
            read.put(key, row);
            bytes += row.bytes();
            QueryMemory.check(bytes);
        }
        return row != null;
    }

    List<Row> of(List<String> keys) {
        List<Row> rows = new ArrayList<>(keys.size());
        keys.forEach(key -> rows.add(projection.isEmpty() ? new Row() : requireNonNull(read.get(key))));
        return rows;
    }
}
