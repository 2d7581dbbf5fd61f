package dev.cinnabar.search.internal.lucene;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.schema.Schema;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Hands an index's changes to Lucene, in their order, on a worker. The engine fills the queue and never waits for Lucene's locks:
 * all that it reads here is volatile. At most one worker runs for an index, and none while its queue is empty.
 */
public final class Indexer {
    /** After this long the worker reports to the engine, and lets other indexes have its thread. */
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long NEGLIGIBLE_BYTES = 64 << 10;
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    /** With less than this, an index would be cut into more segments than is good for it. */
    private static final long LEAST_MEMORY_BYTES = 16 << 20;

    /** A request to show all changes before it. Whoever waits gets segments that are retained for it. */
    private record Refresh(@Nullable CompletableFuture<Segments> waiting) {}

    private final Schema schema;
    private final Executor workers;
    private final Runnable onProgress;

    private final Queue<Object> queue = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicBoolean refreshRequested = new AtomicBoolean();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicLong mergedBytes = new AtomicLong();
    private volatile @Nullable Segments segments;
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;
    private volatile boolean merged;
    private volatile long memoryBytes = HEAP_BYTES;
    private volatile long lastApplied;
    private volatile long storedBytes;
    private volatile int storedDocuments;
    private volatile long nanosPerChange = TimeUnit.MILLISECONDS.toNanos(1);

    // The worker's own.
    private final Documents documents;
    private @Nullable IndexWriter writer;
    private long generation;

    /** {@code onProgress} is called on the worker after each of its turns. */
    public Indexer(Schema schema, Executor workers, Runnable onProgress) {
        this.schema = schema;
        this.workers = workers;
        this.onProgress = onProgress;
        documents = new Documents(schema, true);
    }

    /** Keeps Lucene's buffer, and the copies that its merges make, small beside the server's limit, where 0 is none. */
    public void setMaxMemory(long bytes) {
        memoryBytes = bytes == 0 ? HEAP_BYTES : Math.min(HEAP_BYTES, Math.max(LEAST_MEMORY_BYTES, bytes));
    }

    /** Queues a change without waking a worker. */
    public void add(Change change) {
        queuedBytes.addAndGet(change.bytes());
        queue.add(change);
    }

    public void wake() {
        if ((closed || !queue.isEmpty()) && running.compareAndSet(false, true)) {
            workers.execute(this::runTurn);
        }
    }

    /** Asks for newer segments, unless that has been done already. */
    public void refreshSoon() {
        if (refreshRequested.compareAndSet(false, true)) {
            queue.add(new Refresh(null));
            wake();
        }
    }

    /** Returns retained segments that show exactly the changes that were added so far. */
    public CompletableFuture<Segments> refresh() {
        CompletableFuture<Segments> waiting = new CompletableFuture<>();
        queue.add(new Refresh(waiting));
        wake();
        return waiting;
    }

    /** Drops the queue and the index. Those who wait for segments get an exception. */
    public void close() {
        closed = true;
        queue.add(new Refresh(null));
        wake();
    }

    public @Nullable Segments segments() {
        return segments;
    }

    public @Nullable Throwable failure() {
        return failure;
    }

    /** Returns whether a refresh would let go of segments that have been merged. */
    public boolean hasMerged() {
        return merged;
    }

    public long lastApplied() {
        return lastApplied;
    }

    public long queuedBytes() {
        return queuedBytes.get();
    }

    public long maxQueuedBytes() {
        return Math.min(16 << 20, memoryBytes / 64);
    }

    public long bytes() {
        return storedBytes + queuedBytes.get();
    }

    /** Returns how many documents Lucene holds, with those that are deleted but still take memory. */
    public int storedDocuments() {
        return storedDocuments;
    }

    public long nanosPerChange() {
        return nanosPerChange;
    }

    private void runTurn() {
        try {
            if (!closed && failure == null) {
                work();
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
        }
        if (closed || failure != null) {
            discard();
        }
        running.set(false);
        onProgress.run();
        if (!queue.isEmpty()) {
            wake();
        }
    }

    private void work() throws IOException {
        IndexWriter lucene = writer == null ? Writers.open(schema, this::afterMerge) : writer;
        writer = lucene;
        Writers.fit(lucene, memoryBytes);
        long start = System.nanoTime();
        long now = start;
        // An item leaves the queue only when it is done, so that a failure reaches whoever waits for it.
        for (Object item = queue.peek(); item != null && now - start < TURN_NANOS && !closed; item = queue.peek()) {
            long before = now;
            if (item instanceof Change change) {
                apply(lucene, change);
                now = System.nanoTime();
                nanosPerChange = (63 * nanosPerChange + Math.min(now - before, TURN_NANOS)) / 64;
            } else {
                serve(lucene, (Refresh) item);
                now = System.nanoTime();
            }
            queue.remove();
        }
        storedBytes = measure(lucene);
        // The reader keeps the files of segments that the writer has dropped.
        Segments shown = segments;
        storedDocuments = Math.max(
                lucene.getDocStats().maxDoc, shown == null ? 0 : shown.reader().maxDoc());
    }

    /** The reader keeps the segments that were merged, so when they add up it is replaced at once. */
    private void afterMerge(long replacedBytes) {
        merged = true;
        if (mergedBytes.addAndGet(replacedBytes) > memoryBytes / 100) {
            refreshSoon();
        }
    }

    private void apply(IndexWriter lucene, Change change) throws IOException {
        if (change.content == null) {
            lucene.deleteDocuments(FieldNames.key(change.key));
        } else {
            lucene.updateDocument(
                    change.replaces ? FieldNames.key(change.key) : null, documents.of(change.key, change.content));
        }
        lastApplied = change.number;
        queuedBytes.addAndGet(-change.bytes());
        // Lucene has just written a segment, so a refresh costs little, and lets go of those that were merged.
        if (change.content != null && lucene.numRamDocs() == 0) {
            reopen(lucene);
        }
    }

    private void serve(IndexWriter lucene, Refresh request) throws IOException {
        Segments fresh = reopen(lucene);
        CompletableFuture<Segments> waiting = request.waiting();
        if (waiting == null) {
            refreshRequested.set(false);
        } else if (fresh.retain() && !waiting.complete(fresh)) {
            fresh.release();
        }
    }

    private Segments reopen(IndexWriter lucene) throws IOException {
        merged = false;
        mergedBytes.set(0);
        Segments old = segments;
        DirectoryReader reader =
                old == null ? DirectoryReader.open(lucene) : DirectoryReader.openIfChanged(old.reader(), lucene);
        if (reader == null) {
            reader = requireNonNull(old).reader();
            reader.incRef();
        }
        Segments fresh = new Segments(reader, lastApplied, ++generation);
        segments = fresh;
        if (old != null) {
            old.release();
        }
        // The merge policy would leave the dead documents of a large segment until it has nine neighbours of its size.
        if (storedBytes > NEGLIGIBLE_BYTES && reader.numDeletedDocs() > reader.numDocs() / 4) {
            lucene.forceMergeDeletes(false);
        }
        return fresh;
    }

    private static long measure(IndexWriter lucene) throws IOException {
        long bytes = lucene.ramBytesUsed();
        Directory directory = lucene.getDirectory();
        for (String file : directory.listAll()) {
            try {
                bytes += directory.fileLength(file);
            } catch (NoSuchFileException ignored) {
                // A merge has just deleted it.
            }
        }
        return bytes;
    }

    private void discard() {
        for (Object item = queue.poll(); item != null; item = queue.poll()) {
            if (item instanceof Refresh request && request.waiting() != null) {
                request.waiting().completeExceptionally(new IllegalStateException("The index is closed", failure));
            }
        }
        IndexWriter lucene = writer;
        writer = null;
        // Queries may still read the last segments. The garbage collector frees them.
        segments = null;
        storedBytes = 0;
        queuedBytes.set(0);
        if (lucene != null) {
            IOUtils.closeWhileHandlingException(lucene::rollback);
        }
    }
}
