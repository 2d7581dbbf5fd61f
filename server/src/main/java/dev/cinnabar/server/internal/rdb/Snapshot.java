package dev.cinnabar.server.internal.rdb;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Writes the data set as it was at one instant, while writes go on and without a fork.
 *
 * <p>Each database starts a snapshot of its own (see {@link Database#beginSnapshot}), so a key comes here when the walk
 * reaches it or just before it changes, and goes straight to the pipe. A large value would take too long, and its
 * elements must be together in the output, so it is frozen first and written in steps once all keys have been walked.
 * Until then it keeps the old versions of the elements that change. When those pile up, the snapshot takes more of each
 * turn.
 */
final class Snapshot implements Scheduler.IncrementalTask {
    private static final int KEYS_PER_STEP = 16;
    private static final int ELEMENTS_PER_STEP = 32;
    /** Where keys or elements are large, a step takes fewer. */
    private static final int BYTES_PER_STEP = 32 * 1024;
    /** The walk writes values up to this size at once, which is cheaper than keeping them frozen. */
    private static final int MAX_WALKED_BYTES = 64 * 1024;
    /**
     * The same limit for a key that is saved because it is about to change. It is lower, as one turn can change
     * thousands of keys.
     */
    private static final int MAX_PREEMPTED_BYTES = 4096;

    private static final long MIN_BACKLOG_BYTES = 16 << 20;
    private static final int BACKLOG_PARTS = 32;
    private static final long HURRY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private record Walk(Database database, int keysPerStep) {}

    /** It names the key, because compaction may move the entry. */
    private record BorrowedKey(Database database, Bytes key, BorrowedString borrowed) {}

    private final Engine engine;
    private final Layout layout;
    private final Setting<Integer> keyDelayMicros;
    private final Consumer<Boolean> holdWrites;
    private final Pipe pipe;
    private final RdbOutput out;
    private final ArrayDeque<Walk> unwalked = new ArrayDeque<>();
    private final ArrayDeque<Deferred> deferred = new ArrayDeque<>();
    /** By the array that each has to itself. */
    private final IdentityHashMap<byte[], BorrowedKey> borrowedKeys = new IdentityHashMap<>();

    private final long backlogLimit;
    private long pacedUntil = System.nanoTime();
    private long heldBytes;
    private long keysInAll;
    private long keysSeen;
    private int selected = -1;
    private boolean walking;
    private boolean complete;

    Snapshot(
            Engine engine,
            Layout layout,
            List<Receiver> receivers,
            Setting<Integer> keyDelayMicros,
            Consumer<Boolean> holdWrites) {
        this.engine = engine;
        this.layout = layout;
        this.keyDelayMicros = keyDelayMicros;
        this.holdWrites = holdWrites;
        this.pipe = new Pipe(receivers, engine.scheduler(), this::checkBacklog, this::resume);
        this.out = new RdbOutput(layout.rdb.compressor(), pipe);
        this.backlogLimit = Math.max(MIN_BACKLOG_BYTES, engine.keyspace().usedBytes() / BACKLOG_PARTS);
    }

    void begin(Runnable onEnd) {
        pipe.start(layout, layout.rdb.compressor() != null, onEnd);
        guarded(() -> layout.head(out));
        for (int i = 0; i < engine.keyspace().databaseCount(); i++) {
            Database database = engine.keyspace().database(i);
            int index = i; // SWAPDB may change the database's index later
            if (database.size() > 0) {
                keysInAll += database.size();
                unwalked.add(new Walk(database, perStep(KEYS_PER_STEP, database.size(), database.usedBytes())));
                database.beginSnapshot(entry -> visit(index, entry));
            }
        }
        resume();
    }

    Pipe pipe() {
        return pipe;
    }

    long keysInAll() {
        return keysInAll;
    }

    long keysSeen() {
        return keysSeen;
    }

    long bufferedBytes() {
        return heldBytes + pipe.queuedBytes();
    }

    void resume() {
        holdWrites.accept(false);
        if (!complete) {
            engine.scheduler().start(this);
        }
    }

    @Override
    public boolean work(long stopAt) {
        long until = heldBytes > backlogLimit / 4 ? stopAt + HURRY_NANOS : stopAt;
        while (!pipe.isFull() || isUnwanted()) {
            long now = System.nanoTime();
            long delayNanos = isUnwanted() ? 0 : TimeUnit.MICROSECONDS.toNanos(keyDelayMicros.get());
            if (unwalked.isEmpty() && deferred.isEmpty()) {
                complete = true;
                guarded(out::flush);
                pipe.end();
                holdWrites.accept(false);
                return false;
            } else if (delayNanos > 0 && now - pacedUntil < delayNanos) {
                return false;
            } else if (now - until >= 0) {
                return true;
            }
            pacedUntil = delayNanos > 0 ? pacedUntil + delayNanos : now;
            if (unwalked.isEmpty()) {
                guarded(this::writeDeferred);
            } else {
                walk(delayNanos > 0 ? 1 : unwalked.element().keysPerStep);
            }
        }
        return false;
    }

    /** Whether all receivers have gone. The databases must still be walked to the end. */
    private boolean isUnwanted() {
        return pipe.isUnwanted();
    }

    private static int perStep(int most, long items, long bytes) {
        return (int) Math.max(1, Math.min(most, BYTES_PER_STEP / Math.max(1, bytes / Math.max(1, items))));
    }

    private void walk(int keys) {
        // The walk waits for the pipe, so each borrowed string has been copied by now, or is not wanted.
        while (!borrowedKeys.isEmpty()) {
            BorrowedKey string = borrowedKeys.values().iterator().next();
            string.borrowed.cancel();
            requireNonNull(string.database.inspect(string.key)).edit();
        }
        walking = true;
        if (unwalked.element().database.advanceSnapshot(keys)) {
            unwalked.remove();
        }
        walking = false;
    }

    private void visit(int database, Entry entry) {
        BorrowedKey again = borrowedKeys.isEmpty() ? null : borrowedKeys.remove(entry.array());
        if (again != null) {
            guarded(again.borrowed::take);
            return;
        }
        keysSeen++;
        if (isUnwanted()) {
            return;
        }
        try {
            LargeValue large = entry.large();
            if (large == null || large.bytes() <= (walking ? MAX_WALKED_BYTES : MAX_PREEMPTED_BYTES)) {
                select(database);
                if (!borrows(entry)) {
                    layout.write(entry, out);
                }
            } else {
                deferred.add(new Deferred(database, entry));
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            fail(e);
        }
    }

    private boolean borrows(Entry entry) {
        if (!walking
                || entry.length() < Pipe.FULL_BYTES
                || !entry.is(ValueType.STRING)
                || !layout.introduceString(entry, out)) {
            return false;
        }
        BorrowedString borrowed = new BorrowedString(entry.value());
        out.flush();
        borrowedKeys.put(
                entry.array(), new BorrowedKey(entry.database(), entry.key().copy(), borrowed));
        entry.revisit();
        pipe.put(new Pipe.Block(entry.value(), true, borrowed));
        return true;
    }

    private void writeDeferred() {
        Deferred value = deferred.element();
        if (!value.hasTurn) {
            value.takeTurn();
        }
        if (value.frozen.advance(value.elementsPerStep)) {
            deferred.remove();
            value.finish();
        }
    }

    private void select(int database) {
        if (selected != database) {
            selected = database;
            layout.select(database, out);
        }
    }

    private void checkBacklog() {
        if (heldBytes + pipe.backlogBytes() > backlogLimit
                && !complete
                && pipe.receivers().stream().allMatch(Receiver::mayHoldBackWrites)
                && pipe.isFull()) {
            holdWrites.accept(true);
        }
    }

    /** Runs a step and catches its failure, which must not fail the command that triggered the step. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | OutOfMemoryError e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (!isUnwanted()) {
            pipe.fail(new IOException(cause.toString(), cause));
            engine.log().failure("A snapshot has failed", cause);
        }
    }

    /** A frozen value and its output, which is held until the value's turn. */
    private final class Deferred implements RdbOutput.Drain {
        private final int database;
        private final List<Pipe.Block> held = new ArrayList<>(0);
        private final RdbOutput valueOut = new RdbOutput(layout.rdb.compressor(), this);
        private final Frozen frozen;
        private final int elementsPerStep;
        private boolean hasTurn;

        Deferred(int database, Entry entry) {
            this.database = database;
            this.elementsPerStep = perStep(ELEMENTS_PER_STEP, entry.size(), entry.footprint());
            this.frozen = layout.freeze(entry, valueOut);
        }

        void takeTurn() {
            hasTurn = true;
            select(database);
            out.flush();
            for (Pipe.Block block : held) {
                heldBytes -= block.footprint();
                pipe.put(block);
            }
            held.clear();
        }

        void finish() {
            out.writeRaw(valueOut.contents());
        }

        @Override
        public byte[] exchange(byte[] filled, int length, int wanted) {
            try {
                if (hasTurn && filled.length == Pipe.BLOCK_BYTES) {
                    return pipe.exchange(filled, length, wanted);
                }
                byte[] next = new byte[Math.min(Pipe.BLOCK_BYTES, Math.max(wanted, filled.length * 4))];
                pass(new Pipe.Block(new Bytes(filled, 0, length), false));
                return next;
            } catch (OutOfMemoryError e) {
                fail(e);
                return filled.length >= wanted ? filled : new byte[wanted];
            }
        }

        @Override
        public void longString(Bytes text) {
            guarded(() -> pass(new Pipe.Block(text.copy(), true)));
        }

        private void pass(Pipe.Block block) {
            if (hasTurn) {
                pipe.put(block);
            } else if (!isUnwanted()) {
                held.add(block);
                heldBytes += block.footprint();
                checkBacklog();
            }
        }
    }
}
