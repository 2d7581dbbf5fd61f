package dev.cinnabar.search.internal.index;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.keys.Extractor;
import dev.cinnabar.search.internal.lucene.Content;
import dev.cinnabar.search.internal.lucene.Indexer;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Host.StoredKey;
import dev.cinnabar.server.extension.Slice;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Takes keys into one build of an index: those that changed, those that are due to expire, and at first all that exist. */
public final class Feed {
    /** As in Redis, only the first database is indexed. */
    public static final int DATABASE = 0;

    /** The last key that could not be indexed, and how many there were. */
    public record Failures(long count, String lastError, String lastKey) {}

    private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final int KEYS_PER_SCAN = 32;
    /** A task is scheduled once this many keys are noted. Fewer wait for the next query or tick. */
    private static final int BATCH = 32;
    /** A query indexes up to this many noted keys itself. With more, it waits for the background work. */
    private static final int MAX_TAKEN_AT_ONCE = 64;
    /** The queue holds about this much of the worker's time, which is the longest that a query waits for it. */
    private static final long QUEUE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long BYTES_PER_NOTE = 100;

    /** Eviction gets this long to make room in a full heap, before queries stop waiting for it. */
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Host host;
    private final LongSupplier garbage;
    private final Schema schema;
    private final Extractor extractor;
    private final ChangeLog log;
    private final KeyTable table = new KeyTable();
    /** The keys to look at again, and whether the index had each when it was noted. */
    private final Map<String, Boolean> noted = new LinkedHashMap<>();

    private final List<Consumer<String>> watchers = new ArrayList<>();
    private final Deque<Runnable> waitingQueries = new ArrayDeque<>();
    private final List<Runnable> pausedWriters = new ArrayList<>();
    private Failures failures = new Failures(0, "N/A", "N/A");
    private int notedInIndex;
    private boolean scanning;
    private long cursor;
    private long scanned;
    private boolean scheduled;
    private boolean closed;

    /** Whether keys are waiting for room in the heap, and since when. */
    private boolean stalled;

    private long stalledAt;

    /** {@code garbage} gives the {@link #uncountedBytes} of all the server's indexes. */
    Feed(Host host, Workers workers, LongSupplier garbage, Schema schema, boolean scan) {
        this.garbage = garbage;
        this.host = host;
        this.schema = schema;
        extractor = new Extractor(schema);
        log = new ChangeLog(schema, new Indexer(schema, workers.indexing(), () -> host.execute(this::pump)));
        scanning = scan;
    }

    /** Notes a key that is being changed. If the queue is full, the client that changes it has to wait before its next request. */
    void changed(String key) {
        if (!note(key)) {
            return;
        }
        if (noted.size() >= BATCH) {
            schedule();
        }
        if (!stalled && !hasRoom(1, noted.size())) {
            Runnable resume = host.pauseWriter();
            if (resume != null) {
                pausedWriters.add(resume);
                schedule();
            }
        }
    }

    private boolean note(String key) {
        if (!schema.covers(key)) {
            return false;
        }
        boolean indexed = table.contains(key);
        notedInIndex += noted.putIfAbsent(key, indexed) == null && indexed ? 1 : 0;
        watchers.forEach(watcher -> watcher.accept(key));
        return true;
    }

    /** Returns whether the queue, with some more keys, fills less than {@code 1 / part} of its room. */
    private boolean hasRoom(int part, int more) {
        long limit = Math.max(4 * BATCH, QUEUE_NANOS / Math.max(5000, log.indexer.nanosPerChange()));
        return (log.queued() + more) * part < limit && log.indexer.queuedBytes() * part < log.indexer.maxQueuedBytes();
    }

    private void schedule() {
        if (!scheduled) {
            scheduled = true;
            host.execute(() -> {
                scheduled = false;
                pump();
            });
        }
    }

    void tick() {
        log.tick();
        pump();
    }

    /** Does one slice of work, and then resumes the writers and queries that need wait no longer. */
    public void pump() {
        if (closed || failure() != null) {
            return;
        }
        log.indexer.setMaxMemory(host.maxMemory());
        if (takeSlice() && hasRoom(1, 0)) {
            schedule();
        }
        if (!waitingQueries.isEmpty() && (catchUp() || isOutOfMemory())) {
            runWaitingQueries();
        }
        // In a full heap the server refuses what adds data, and deletions must get through.
        if (stalled || hasRoom(2, noted.size())) {
            resumeWriters();
        }
        log.indexer.wake();
    }

    /** Returns whether work is left that can be done now. */
    private boolean takeSlice() {
        long start = System.nanoTime();
        boolean full = lacksHeap();
        stalledAt = stalled ? stalledAt : start;
        // Deleted documents are freed soon, so they are a reason to wait and not to give up.
        stalled = full && host.isHeapFull(0);
        if (full) {
            return takeIndexed(start);
        }
        while (scanning || !noted.isEmpty() || table.hasDue(host.now())) {
            if (!hasRoom(1, 0) || System.nanoTime() - start > SLICE_NANOS) {
                return true;
            }
            noteDue(1);
            if (!noted.isEmpty()) {
                takeNoted();
            }
            // The scan leaves half of the queue to the writers, unless they keep all of it busy.
            if (scanning && (hasRoom(2, 0) || !noted.isEmpty())) {
                scan(this::takeOrNote);
            } else if (noted.isEmpty() && !table.hasDue(host.now())) {
                break;
            }
        }
        return false;
    }

    private boolean lacksHeap() {
        return (scanning || noted.size() > notedInIndex) && host.isHeapFull(garbage.getAsLong());
    }

    /**
     * For a full heap: takes only the noted keys that are indexed already, since updating or removing those needs about
     * no more memory.
     */
    private boolean takeIndexed(long start) {
        Iterator<Map.Entry<String, Boolean>> notes = noted.entrySet().iterator();
        while (notedInIndex > 0 && hasRoom(1, 0)) {
            Map.Entry<String, Boolean> note = notes.next();
            if (note.getValue()) {
                take(note.getKey(), find(note.getKey()));
                notes.remove();
                notedInIndex--;
                if (System.nanoTime() - start > SLICE_NANOS) {
                    break;
                }
            }
        }
        return notedInIndex > 0;
    }

    /** Returns whether the index has been unable to catch up for a while, because the heap is full. */
    public boolean isOutOfMemory() {
        return stalled && System.nanoTime() - stalledAt > STALL_NANOS && host.isHeapFull(0);
    }

    /** Indexes a key that the scan found, or notes it for later if the queue is full. */
    private void takeOrNote(String key, StoredKey found) {
        if (hasRoom(1, 0)) {
            take(key, found);
        } else {
            note(key);
        }
    }

    private void scan(BiConsumer<String, StoredKey> action) {
        cursor = host.scan(DATABASE, cursor, KEYS_PER_SCAN, found -> {
            scanned++;
            String key = Strings.name(found.name());
            if (schema.covers(key)) {
                action.accept(key, found);
            }
        });
        scanning = cursor != 0;
    }

    /** Notes keys that are past their deadline though the server may not have removed them. Returns whether that was all. */
    public boolean noteDue(int most) {
        for (int i = 0; i < most && table.hasDue(host.now()); i++) {
            note(table.takeDue());
        }
        return !table.hasDue(host.now());
    }

    private void takeNoted() {
        String key = noted.keySet().iterator().next();
        take(key, find(key));
        notedInIndex -= noted.remove(key, true) ? 1 : 0;
        noted.remove(key);
    }

    public @Nullable StoredKey find(String key) {
        return host.find(DATABASE, Slice.of(Strings.bytes(key)));
    }

    private void take(String key, @Nullable StoredKey found) {
        Content content = found == null ? null : extract(key, found);
        boolean indexed = table.contains(key);
        table.removeExcluded(key);
        if (found != null && content != null) {
            if (table.put(key, Extractor.fingerprint(content), deadline(found))) {
                log.add(key, indexed, content);
            }
            return;
        }
        if (indexed) {
            table.remove(key);
            log.add(key, true, null);
        }
        // The key is not indexed now, but may qualify once one of its fields expires.
        if (found != null && found.fieldsExpireAt() != Long.MAX_VALUE) {
            table.putExcluded(key, deadline(found));
        }
    }

    private long deadline(StoredKey found) {
        return Math.max(host.now(), Math.min(found.expiresAt(), found.fieldsExpireAt()));
    }

    private @Nullable Content extract(String key, StoredKey found) {
        try {
            return extractor.extract(found);
        } catch (ErrorReply e) {
            failures = new Failures(failures.count() + 1, e.reply(), key);
            return null;
        }
    }

    /** Takes all that is left if that is little, and returns whether the index now has every write so far. */
    public boolean catchUp() {
        if (scanning || noted.size() > MAX_TAKEN_AT_ONCE || !noteDue(MAX_TAKEN_AT_ONCE)) {
            return false;
        }
        while (!noted.isEmpty()) {
            if (lacksHeap()) {
                return false;
            }
            takeNoted();
        }
        return true;
    }

    /** Runs a task once {@link #catchUp} has succeeded, the feed has closed, or it {@link #isOutOfMemory}. */
    public void whenCaughtUp(Runnable task) {
        waitingQueries.add(task);
        schedule();
    }

    public void stopWaiting(Runnable task) {
        waitingQueries.remove(task);
    }

    /** Catches up while the engine waits, for a transaction or a script. */
    public void catchUpNow(Deadline deadline) {
        while (!catchUp()) {
            deadline.check();
            if (failure() != null) {
                throw Errors.of("ERR the index has failed, and is being rebuilt");
            }
            takeSlice();
            // Waiting would not help: eviction cannot run until this transaction or script has ended.
            if (lacksHeap()) {
                throw Errors.heapFull();
            }
            log.indexer.wake();
            if (!hasRoom(2, 0)) {
                LockSupport.parkNanos(SLICE_NANOS);
            }
        }
    }

    /** Returns a view of all that has been taken, which the caller must close. */
    public CompletableFuture<View> view() {
        return log.view();
    }

    /** Tells a query of each covered key that changes from now on, or stops doing so. */
    public void watch(Consumer<String> watcher, boolean on) {
        watchers.remove(watcher);
        if (on) {
            watchers.add(watcher);
        }
    }

    /** Returns the keys that belong in the index, without waiting for Lucene. The feed is of no use afterwards. */
    public Set<String> drainKeys() {
        noteDue(Integer.MAX_VALUE);
        while (scanning) {
            scan((key, found) -> note(key));
        }
        Set<String> keys = new HashSet<>(table.keys());
        for (String key : noted.keySet()) {
            StoredKey found = find(key);
            if (found != null && extract(key, found) != null) {
                keys.add(key);
            } else {
                keys.remove(key);
            }
        }
        return keys;
    }

    void close() {
        closed = true;
        log.indexer.close();
        resumeWriters();
        // Not at once: this may be the middle of a flush.
        host.execute(this::runWaitingQueries);
    }

    private void runWaitingQueries() {
        List<Runnable> queries = List.copyOf(waitingQueries);
        waitingQueries.clear();
        queries.forEach(Runnable::run);
    }

    private void resumeWriters() {
        List<Runnable> writers = List.copyOf(pausedWriters);
        pausedWriters.clear();
        writers.forEach(Runnable::run);
    }

    public boolean isClosed() {
        return closed;
    }

    public @Nullable Throwable failure() {
        return log.indexer.failure();
    }

    public boolean isScanning() {
        return scanning;
    }

    /** Returns how far the first scan has come, from 0 to 1. */
    public double progress() {
        return scanning ? Math.min(0.99, (double) scanned / Math.max(1, host.keyCount(DATABASE))) : 1;
    }

    public int size() {
        return table.keys().size();
    }

    public Failures failures() {
        return failures;
    }

    /**
     * Returns the memory to count. Lucene frees a deleted document only later, and eviction would meanwhile remove every key in
     * vain. So documents that are on their way out count only up to a quarter of the others.
     */
    public long bytes() {
        long all = heldBytes();
        long held = Math.max(size(), log.indexer.storedDocuments() + log.queued());
        double kept = 1.25 * (size() - notedInIndex);
        return kept >= held ? all : (long) (all * kept / held);
    }

    long uncountedBytes() {
        return Math.max(0, heldBytes() - bytes());
    }

    private long heldBytes() {
        return table.bytes() + noted.size() * BYTES_PER_NOTE + log.bytes();
    }
}
