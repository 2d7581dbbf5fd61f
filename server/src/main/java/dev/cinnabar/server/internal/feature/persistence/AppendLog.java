package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Snapshots;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The append-only log: a base, which is a snapshot, and increments with the journal since.
 *
 * <p>A rewrite of a log that is on starts a new increment at the snapshot's instant and lists it at once, so the old
 * files stay a whole log until the new base replaces them. A log that is starting has no such files: its increment
 * stays a temporary file until the base is written. A log that can no longer be trusted starts again in that way.
 *
 * <p>While the log is starting, a restart would not find a write, so none is acknowledged: writes wait. The exception is
 * a log that CONFIG SET turns on. It has promised nothing until that command is answered, so only its reply waits.
 */
final class AppendLog implements LogWriter.Owner {
    private enum State {
        OFF,
        STARTING,
        ON
    }

    /** Up to this much data the base is written at once, so that the log holds from the very next write. */
    private static final long MAX_IMMEDIATE_BYTES = 8 << 20;

    private static final int MAX_RESTART_DELAY_SECONDS = 4;
    private static final int MAX_REWRITE_DELAY_SECONDS = 60;

    private final Engine engine;
    private final DataFolder folder;
    private final LogFolder files;
    private final KnownFiles known;
    private final HeldReplies held;
    private final Snapshots snapshots;
    private final Loading loading;
    private final LogWriter writer;
    private final Runnable onChange;
    private final Setting<Boolean> enabled;
    private final Setting<Boolean> rdbBase;
    private final Setting<Integer> growthPercent;
    private final Setting<Long> minRewriteBytes;
    private final JobStatus job = new JobStatus();
    private State state = State.OFF;
    private Manifest manifest = Manifest.EMPTY;
    private @Nullable Rewrite rewrite;
    private @Nullable String fault;
    private boolean refusedChange;
    private boolean turningOn;
    private boolean filesAreFrozen;
    private long baseBytes;
    private long closedBytes;
    private long bytesAfterRewrite;
    /** A logical clock, which tells whether the log or the RDB file has the newer data. */
    private long moments;
    /** The latest value of {@link #moments} whose data the log on disk is known to have. */
    private long loggedMoment;

    AppendLog(
            Engine engine,
            DataFolder folder,
            LogFolder files,
            KnownFiles known,
            Snapshots snapshots,
            Loading loading,
            Runnable onChange) {
        this.known = known;
        held = new HeldReplies(engine);
        this.engine = engine;
        this.folder = folder;
        this.files = files;
        this.snapshots = snapshots;
        this.loading = loading;
        this.onChange = onChange;
        Config config = engine.config();
        enabled = config.flag("appendonly", !engine.isEmbedded()).onChange(this::applySetting);
        rdbBase = config.flag("aof-use-rdb-preamble", true);
        growthPercent = config.integer("auto-aof-rewrite-percentage", 100, 0, Integer.MAX_VALUE);
        minRewriteBytes = config.memory("auto-aof-rewrite-min-size", 64 << 20, 0, Long.MAX_VALUE);
        writer = new LogWriter(engine, this);
        engine.scheduler().everySecond(() -> writer.syncIfDue(this::rewriteIfDue));
        engine.stats().onReset(job::resetCount);
    }

    boolean isEnabled() {
        return enabled.get();
    }

    boolean isRewriting() {
        return rewrite != null;
    }

    boolean hasBegunRewrite() {
        return job.isRunning();
    }

    /** Why writes must be refused, or null. */
    @Nullable
    String obstacle() {
        return fault != null ? fault : writer.obstacle();
    }

    /** Turns the log on, unless the user has set {@code appendonly}. */
    void enableByDefault() {
        engine.config().defaultUnlessGiven(enabled, true);
    }

    /** Whether the user has set {@code appendonly yes}, as opposed to leaving the default. */
    boolean wasAskedFor() {
        return enabled.get() && engine.config().wasGiven(enabled);
    }

    /** Whether a restart would find all that has been journalled, as far as the settings promise that. */
    boolean isUpToDate() {
        return state == State.OFF || (state == State.ON && writer.isWhole());
    }

    boolean isStarting() {
        return state == State.STARTING;
    }

    /** Whether a write of this client must not be acknowledged yet. */
    boolean delays(Session client) {
        return isStarting() && (!turningOn || held.includes(client));
    }

    /** Keeps back the replies to the running request until the log has started. */
    void holdReplies() {
        Session client = engine.dispatcher().currentSession();
        if (client != null && isStarting() && fault == null) {
            held.add(client, engine.dispatcher().isNested());
        }
    }

    /** As {@link #holdReplies}, for a client that has written, or whose script is about to. */
    void holdWriter(Session client) {
        held.add(client, true);
    }

    /** Lets held replies go once the log has started, or has failed to. */
    void reviewHeldReplies() {
        if (!isStarting() || fault != null) {
            held.release(fault == null);
        }
    }

    /**
     * Leaves the files untouched until {@link #dataReplaced}, because they hold complete data and the server does not.
     */
    void freezeFiles() {
        filesAreFrozen = true;
        if (isStarting()) {
            stop(State.STARTING);
        }
        cancelRewrite();
    }

    boolean areFilesFrozen() {
        return filesAreFrozen;
    }

    void requireUnfrozen() throws IOException {
        if (filesAreFrozen) {
            throw new IOException("this replica's data is incomplete until it has loaded its primary's");
        }
    }

    /** Starts again from a new base, because the data has changed in a way that the journal does not show. */
    void dataReplaced() {
        filesAreFrozen = false;
        turningOn = false;
        restart();
    }

    long syncedOffset() {
        return state == State.ON ? writer.syncedOffset() : -1;
    }

    void requestSync() {
        writer.requestSync();
    }

    /** Goes on with the log that has just been loaded, or if there was none writes the first. */
    void open(Manifest loaded, Recovery recovery) throws IOException {
        manifest = loaded;
        if (loaded.parts().isEmpty() || recovery.skipsVerifying()) {
            restartNow();
            return;
        }
        for (Manifest.Part part : loaded.parts()) {
            closedBytes += Files.size(files.resolve(part));
            baseBytes = part.isBase() ? closedBytes : baseBytes;
        }
        bytesAfterRewrite = closedBytes;
        Path last = files.resolve(loaded.last());
        if (loaded.endsWithOwnIncrement()) {
            closedBytes -= Files.size(last);
            writer.switchTo(LogFile.resume(last, recovery.linkOffset()));
        } else {
            try (FileChannel channel = FileChannel.open(last, StandardOpenOption.WRITE)) {
                channel.force(false); // only the last file may have a torn tail
            }
            addIncrement(Files.size(last), files.increment(files.nextSequence(loaded)));
        }
        known.store();
        files.supersedeSingleFile();
        state = State.ON;
    }

    void rewriteInBackground() throws IOException {
        rewrite = new Rewrite();
        snapshots.request(rewrite.format, rewrite);
    }

    private void restart() {
        stop(isEnabled() ? State.STARTING : State.OFF);
        if (state == State.STARTING) {
            try {
                if (engine.keyspace().usedBytes() <= MAX_IMMEDIATE_BYTES
                        && !engine.dispatcher().isNested()) {
                    restartNow();
                } else {
                    rewriteInBackground();
                }
            } catch (IOException e) {
                fault = DataFolder.describe(e);
            }
        }
        holdReplies();
        onChange.run();
    }

    /** Gets all that was journalled onto the disk. */
    void settle() throws IOException {
        engine.journal().flush();
        if (state == State.STARTING || (state == State.ON && !writer.syncNow())) {
            restartNow();
        }
    }

    /** Returns a mark for the present instant, to pass to {@link #savedAt}. */
    long moment() {
        return ++moments;
    }

    /** Records the moment that the RDB file shows, so that a restart loads the newer of the file and the log. */
    void savedAt(long moment) {
        try {
            if (state == State.ON || loggedMoment >= moment) {

                return;
            }
            if (state == State.OFF && rewrite != null && rewrite.moment < moment) {
                stop(State.OFF);
                engine.scheduler().post(this::rewriteQuietly);
            }
            files.supersede();
        } catch (IOException e) {
            engine.log().warning("Can't set the older append-only log aside:  " + DataFolder.describe(e));
        }
    }

    void close() {
        cancelRewrite();
        writer.close();
    }

    @Override
    public void changed() {
        onChange.run();
    }

    @Override
    public void syncFailed(IOException failure) {
        engine.log()
                .warning("Refusing writes until the append-only log is rewritten, as it cannot be synced: "
                        + DataFolder.describe(failure));
        turningOn = false;
        stop(State.STARTING);
        fault = DataFolder.describe(failure);
        onChange.run();
    }

    @Override
    public void effectsLost(long safeOffset) {
        engine.log().warning("Writes wait for a new append-only log, as the heap had no room for a request's effects");
        Session running = engine.dispatcher().currentSession();
        for (Session client : engine.sessions().all()) {
            if ((client.journalOffset() > safeOffset || client.equals(running))
                    && client.kind() != Session.Kind.PRIMARY) {
                holdWriter(client);
            }
        }
        turningOn = false;
        stop(State.STARTING);
        engine.scheduler().post(() -> {
            if (isStarting() && !filesAreFrozen) {
                rewriteQuietly();
            }
        });
        onChange.run();
    }

    private void applySetting() {
        if (loading.isActive()) {
            refusedChange = !refusedChange; // Config calls again once it has put the old value back
            if (refusedChange) {
                throw new ConfigException("can't be changed while the data is loading");
            }
            return;
        } else if (isEnabled() == (state != State.OFF)) {
            return;
        }
        try {
            folder.lock();
        } catch (IOException e) {
            throw new ConfigException(DataFolder.describe(e), e);
        }
        if (state == State.ON) {
            engine.journal().flush();
            writer.syncNow();
        }
        fault = null;
        turningOn = true;
        restart();
    }

    private void stop(State next) {
        cancelRewrite();
        loggedMoment = state == State.ON ? moment() : loggedMoment;
        state = next;
        writer.switchTo(null);
    }

    private void cancelRewrite() {
        if (rewrite != null) {
            snapshots.cancel(rewrite);
            rewrite.discard(engine.log());
            rewrite = null;
            job.cancel();
        }
    }

    private void restartNow() throws IOException {
        stop(State.STARTING);
        Rewrite now = new Rewrite();
        try {
            now.begin();
            snapshots.writeNow(now.format, now);
        } catch (IOException e) {
            now.ended(e);
            throw e;
        }
        now.ended(null);
        if (state != State.ON) {
            throw new IOException(fault);
        }
    }

    private void rewriteIfDue() {
        long bytes = closedBytes + writer.fileSize();
        boolean hasGrown = growthPercent.get() > 0
                && bytes > minRewriteBytes.get()
                && bytes >= bytesAfterRewrite * (1 + growthPercent.get() / 100.0);
        if (state == State.STARTING
                ? job.mayRetry(MAX_RESTART_DELAY_SECONDS)
                : state == State.ON && hasGrown && obstacle() == null && job.mayRetry(MAX_REWRITE_DELAY_SECONDS)) {
            if (!snapshots.isBusy() && !filesAreFrozen) {
                rewriteQuietly();
            }
        }
    }

    private void rewriteQuietly() {
        try {
            if (rewrite == null) {
                rewriteInBackground();
            }
        } catch (IOException e) {
            failed(e);
        }
    }

    private void failed(IOException failure) {
        job.end(false);
        engine.log().warning("Can't rewrite the append-only log: " + DataFolder.describe(failure));
        if (state == State.STARTING) {
            writer.switchTo(null);
            fault = DataFolder.describe(failure);
            onChange.run();
        }
    }

    /** Ends the present increment, which must be synced, and lists a new one. */
    private void addIncrement(long presentBytes, Manifest.Part part) throws IOException {
        Manifest longer = manifest.with(presentBytes, part);
        LogFile next = LogFile.create(files.resolve(part));
        try {
            files.commit(longer, () -> {});
        } catch (IOException e) {
            next.close();
            syncFailed(e); // either manifest may be on disk, so neither increment can be appended to
            throw e;
        }
        manifest = longer;
        closedBytes += writer.fileSize();
        writer.switchTo(next);
    }

    void describe(Info.Fields fields) {
        fields.add("aof_enabled", state == State.OFF ? 0 : 1);
        fields.add("aof_rewrite_in_progress", job.isRunning() ? 1 : 0);
        fields.add("aof_rewrite_scheduled", !job.isRunning() && (rewrite != null || state == State.STARTING) ? 1 : 0);
        fields.add("aof_last_rewrite_time_sec", job.lastSeconds());
        fields.add("aof_current_rewrite_time_sec", job.currentSeconds());
        fields.add("aof_last_bgrewrite_status", job.status());
        fields.add("aof_rewrites", job.count());
        fields.add("aof_rewrites_consecutive_failures", job.failuresInARow());
        fields.add("aof_last_write_status", obstacle() == null ? "ok" : "err");
        if (state != State.OFF) {
            fields.add("aof_current_size", closedBytes + writer.fileSize());
            fields.add("aof_base_size", baseBytes);
            writer.describe(fields);
        }
    }

    /** Writes a new base. */
    private final class Rewrite extends StagedFile {
        private final Snapshots.Format format = rdbBase.get() ? Snapshots.Format.RDB : Snapshots.Format.COMMANDS;
        private final Path stagedIncrement = folder.temporary("increment");
        private final LogChecksum checksum = new LogChecksum();
        private long sequence;
        private long moment = Long.MAX_VALUE;

        Rewrite() throws IOException {
            super(folder.temporary("base"));
            requireUnfrozen();
        }

        @Override
        public void write(Bytes bytes) throws IOException {
            super.write(bytes);
            if (format == Snapshots.Format.COMMANDS) {
                checksum.add(bytes.array(), bytes.offset(), bytes.length());
            }
        }

        @Override
        public void finish() throws IOException {
            if (format == Snapshots.Format.COMMANDS) {
                super.write(checksum.nextLine());
            }
            super.finish();
        }

        @Override
        public void begin() throws IOException {
            job.start();
            moment = moment();
            sequence = files.nextSequence(manifest);
            super.begin();
            if (state == State.ON && writer.isWhole()) {
                if (!writer.syncNow()) {
                    throw new IOException(fault);
                }
                addIncrement(writer.fileSize(), files.increment(sequence));
            } else if (state != State.OFF) {
                fault = obstacle();
                state = State.STARTING;
                writer.switchTo(null);
                writer.switchTo(LogFile.create(stagedIncrement));
            }
        }

        @Override
        public void ended(@Nullable IOException failure) {
            rewrite = null;
            try {
                if (failure != null) {
                    throw failure;
                }
                commit();
                job.end(true);
                engine.log()
                        .notice("The append-only log has a new base, "
                                + files.base(sequence, format).name());
            } catch (IOException e) {
                discard(engine.log());
                failed(e);
            }
            onChange.run();
        }

        private void commit() throws IOException {
            Manifest.Part base = files.base(sequence, format).withBytes(size());
            Manifest.Part increment = files.increment(sequence);
            Manifest fresh = new Manifest(state == State.OFF ? List.of(base) : List.of(base, increment));
            boolean starting = state == State.STARTING;
            engine.journal().flush();
            if (starting && !writer.syncNow()) {
                throw new IOException(obstacle());
            }
            known.store();
            files.commit(fresh, () -> {
                moveTo(files.resolve(base));
                if (starting) {
                    DataFolder.move(stagedIncrement, files.resolve(increment));
                }
            });
            for (Path file : files.obsolete(manifest, fresh)) {
                writer.inBackground(() -> Files.deleteIfExists(file));
            }
            manifest = fresh;
            loggedMoment = moment;
            baseBytes = size();
            closedBytes = baseBytes;
            bytesAfterRewrite = baseBytes;
            state = starting ? State.ON : state;
            fault = null;
            files.supersedeSingleFile();
        }
    }
}
