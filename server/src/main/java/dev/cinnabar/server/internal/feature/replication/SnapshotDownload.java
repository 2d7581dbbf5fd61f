package dev.cinnabar.server.internal.feature.replication;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.DisklessLoad;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.rdb.LoadLimit;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbLoader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A primary's snapshot on its way in. It is received whole, and then loaded between requests into databases of its own,
 * which take the place of the old ones in one step. Until then the old data is served, and a failure changes nothing.
 */
final class SnapshotDownload implements Scheduler.IncrementalTask {
    private static final String MARKED = "$EOF:";
    private static final long EXTRA_NANOS = TimeUnit.MICROSECONDS.toNanos(1500);

    /** How many times its file's size another server's data is taken to need. */
    private static final int MAX_USUAL_GROWTH = 4;

    /** Dropping less old data than this would make no room worth having. */
    private static final long MAX_NEGLIGIBLE_BYTES = 1 << 20;

    private final Replication replication;
    private final Engine engine;
    private final String id;
    private final long offset;
    private final LoadLimit limit;
    private final byte[] tail = new byte[History.ID_LENGTH];
    private @Nullable Spool spool;
    private byte @Nullable [] mark;
    private long length = -1;
    private boolean complete;
    private @Nullable RdbLoader loader;
    private Runnable onLoaded = () -> {};
    private Consumer<String> onFailure = reason -> {};
    private Consumer<String> onShortage = reason -> {};
    private boolean begun;

    /** The snapshot shows the stream {@code id} at {@code offset}. */
    SnapshotDownload(Replication replication, String id, long offset) {
        this.replication = replication;
        this.engine = replication.engine;
        this.id = id;
        this.offset = offset;
        limit = LoadLimit.forReplica(engine);
    }

    boolean hasBegun() {
        return spool != null;
    }

    boolean isComplete() {
        return complete;
    }

    /** Takes the line before the payload, which gives its length or the mark that will follow it. */
    void begin(String header) throws IOException {
        if (header.startsWith(MARKED) && header.length() == MARKED.length() + tail.length) {
            mark = Bytes.of(header.substring(MARKED.length())).toArray();
        } else if (header.matches("\\$\\d{1,18}")) {
            length = Long.parseLong(header.substring(1));
        } else {
            throw new IOException("in place of a snapshot it sent " + header);
        }
        boolean diskless = switch (replication.settings.disklessLoad.get()) {
            case DISABLED -> false;
            case ON_EMPTY_DB ->
                IntStream.range(0, engine.keyspace().databaseCount())
                        .allMatch(index -> engine.keyspace().database(index).size() == 0);
            case SWAPDB, FLUSH_BEFORE_LOAD -> true;
        };
        spool = diskless ? Spool.inMemory() : Spool.onDisk(replication.persistence);
    }

    /** Returns the bytes that follow the snapshot. A closing mark is stored too, but the loader stops before it. */
    Bytes take(Bytes bytes) throws IOException {
        Spool open = requireNonNull(spool);
        int taken = mark != null ? bytes.length() : (int) Math.min(bytes.length(), length - open.size());
        open.append(bytes.slice(0, taken));
        int fresh = Math.min(taken, tail.length);
        System.arraycopy(tail, fresh, tail, 0, tail.length - fresh);
        bytes.slice(taken - fresh, taken).copyTo(tail, tail.length - fresh);
        complete = mark != null ? Arrays.equals(tail, mark) : open.size() == length;
        return bytes.slice(taken, bytes.length());
    }

    void load(Runnable whenLoaded, Consumer<String> whenFailed, Consumer<String> whenTooLarge) {
        onLoaded = whenLoaded;
        onFailure = whenFailed;
        onShortage = whenTooLarge;
        Spool whole = requireNonNull(spool);
        loader = new RdbLoader(replication.rdb, engine.log(), new RdbInput(whole), whole.size(), limit, false);
        // Loading starts from a posted task, because this call may come in the middle of a long script that uses the
        // data.
        engine.scheduler().post(() -> engine.scheduler().start(this));
    }

    /** Drops the old data if the new will fit only without it. Data that is known not to fit at all changes nothing. */
    private void makeRoom(RdbLoader running) {
        boolean flushes = replication.settings.disklessLoad.get() == DisklessLoad.FLUSH_BEFORE_LOAD;
        if (flushes) {
            replication.dropData();
        }
        running.readHead();
        limit.require(running.statedBytes());
        long expected = running.statedBytes() > 0
                ? running.statedBytes()
                : requireNonNull(spool).size() * MAX_USUAL_GROWTH;
        long old = engine.keyspace().usedBytes();
        if (!flushes
                && old > MAX_NEGLIGIBLE_BYTES
                && (replication.withholdsData() || replication.lacksRoomForTwo || !limit.allows(old + expected))) {
            engine.log().notice("Dropping the old data to make room for the primary's");
            replication.dropData();
        }
    }

    @Override
    public boolean work(long stopAt) {
        RdbLoader running = loader;
        try {
            return running != null && advance(running, stopAt + EXTRA_NANOS);
        } catch (RdbException | CommandException | UncheckedIOException e) {
            onFailure.accept("its snapshot does not load: " + e.getMessage());
        } catch (OutOfMemoryError e) {
            long needed = requireNonNull(running).abandon();
            close();
            replication.lacksRoomForTwo = running.statedBytes() == 0 || limit.allows(needed);
            String reason = "the primary's snapshot " + LoadLimit.shortage(needed);
            if (replication.incompleteReason() != null) {
                replication.markIncomplete(reason);
            }
            onShortage.accept(reason);
        }
        return false;
    }

    private boolean advance(RdbLoader running, long stopAt) {
        if (!begun) {
            begun = true;
            makeRoom(running);
        }
        while (running.step()) {
            if (System.nanoTime() - stopAt >= 0) {
                return true;
            }
        }
        replication.replaceData(running, id, offset);
        close();
        onLoaded.run();
        return false;
    }

    void close() {
        loader = null;
        try {
            if (spool != null) {
                spool.close();
            }
        } catch (IOException e) {
            engine.log().warning("Can't close the primary's snapshot: " + e);
        }
    }

    void describe(Info.Fields fields) {
        long received = spool == null ? 0 : spool.size();
        fields.add("master_sync_total_bytes", length);
        fields.add("master_sync_read_bytes", received);
        fields.add("master_sync_left_bytes", length < 0 ? -1 : length - received);
        fields.add(
                "master_sync_perc",
                String.format(Locale.ROOT, "%.2f", length <= 0 ? 0 : 100.0 * (double) received / (double) length));
    }
}
