package dev.cinnabar.search.internal.index;

import dev.cinnabar.search.internal.lucene.Change;
import dev.cinnabar.search.internal.lucene.Content;
import dev.cinnabar.search.internal.lucene.Indexer;
import dev.cinnabar.search.internal.lucene.Segments;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.schema.Schema;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Numbers an index's changes, queues them for Lucene, and keeps the last few so that a view need not wait for them. */
final class ChangeLog {
    /** Each recent change costs a query about a microsecond, and a refresh costs the worker about a millisecond. */
    private static final int REFRESH_AFTER = 16;

    private static final int MAX_RECENT = 64;
    private static final long MAX_RECENT_BYTES =
            Math.min(4 << 20, Runtime.getRuntime().maxMemory() / 128);
    private static final int MAX_TICKS_WITH_GARBAGE = 10;

    final Indexer indexer;

    private final Schema schema;
    private final Deque<Change> recent = new ArrayDeque<>();
    private long recentBytes;
    private long last;
    private long lastAtTick;
    private long lastReplacement;
    private int ticksWithGarbage;
    private @Nullable View current;

    ChangeLog(Schema schema, Indexer indexer) {
        this.schema = schema;
        this.indexer = indexer;
    }

    void add(String key, boolean replaces, @Nullable Content content) {
        Change change = new Change(++last, key, replaces, content);
        lastReplacement = replaces ? last : lastReplacement;
        indexer.add(change);
        current = null;
        recent.add(change);
        recentBytes += change.bytes();
        while (recent.size() > MAX_RECENT || recentBytes > MAX_RECENT_BYTES) {
            recentBytes -= recent.remove().bytes();
        }
    }

    /**
     * The indexer's queue and the recent changes hold the same newest changes, so only the longer of the two is
     * counted.
     */
    long bytes() {
        return indexer.bytes() + Math.max(0, recentBytes - indexer.queuedBytes());
    }

    /** Returns the number of changes that Lucene has yet to take. */
    long queued() {
        return last - indexer.lastApplied();
    }

    /** Returns a view of exactly the changes so far, which the caller must close. It is complete at once if few are recent. */
    CompletableFuture<View> view() {
        Segments segments = indexer.segments();
        if (segments != null) {
            forgetUpTo(segments);
            if (segments.lastChange() + recent.size() == last && segments.retain()) {
                if (recent.size() >= REFRESH_AFTER) {
                    indexer.refreshSoon();
                }
                current = current == null ? new View(schema, segments, List.copyOf(recent)) : current;
                return CompletableFuture.completedFuture(current);
            }
        }
        return indexer.refresh().thenApply(fresh -> new View(schema, fresh, List.of()));
    }

    /** Refreshes once writes pause, and under steady writes often enough to free the memory of deleted documents. */
    void tick() {
        Segments segments = indexer.segments();
        long shown = segments == null ? -1 : segments.lastChange();
        if (segments != null) {
            forgetUpTo(segments);
        }
        ticksWithGarbage = lastReplacement > Math.max(0, shown) ? ticksWithGarbage + 1 : 0;
        boolean idle = last == lastAtTick && queued() == 0;
        if ((idle && (shown < last || indexer.hasMerged())) || ticksWithGarbage > MAX_TICKS_WITH_GARBAGE) {
            ticksWithGarbage = 0;
            indexer.refreshSoon();
        }
        lastAtTick = last;
    }

    private void forgetUpTo(Segments segments) {
        while (!recent.isEmpty() && recent.element().number() <= segments.lastChange()) {
            recentBytes -= recent.remove().bytes();
        }
        if (current != null && !current.isOf(segments)) {
            current = null;
        }
    }
}
