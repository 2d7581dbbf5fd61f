package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.journal.Journal;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes the journal to the log's newest file. It writes before any reply goes out, once for all the requests of a turn
 * of the loop, and syncs as {@code appendfsync} says.
 */
final class LogWriter implements Journal.Sink {
    private enum Policy {
        ALWAYS,
        EVERYSEC,
        NO
    }

    /** What the writer tells the log. */
    interface Owner {
        /** The {@link #obstacle} has come or gone, or more has been synced. */
        void changed();

        /** After a failed sync the system may have dropped any unsynced part, so the file is worthless. */
        void syncFailed(IOException failure);

        /** The changes after this journal offset were too large to record, so only a new base can have them. */
        void effectsLost(long safeOffset);
    }

    private final Engine engine;
    private final Owner owner;
    private final Setting<Policy> policy;
    private final Setting<Boolean> timestamps;
    private @Nullable ExecutorService background;
    private @Nullable LogFile file;
    private @Nullable String obstacle;
    private long writtenOffset;
    private long syncedOffset;
    private long stampedSecond;
    private boolean gapsNoted;
    private boolean syncing;
    private boolean syncWanted;
    private long delayedSyncs;

    LogWriter(Engine engine, Owner owner) {
        this.engine = engine;
        this.owner = owner;
        policy = engine.config().choice("appendfsync", Policy.EVERYSEC);
        timestamps = engine.config().flag("aof-timestamp-enabled", false);
        engine.scheduler().beforeReplies(() -> {
            if (syncedOffset < writtenOffset && file != null && policy.get() == Policy.ALWAYS) {
                syncNow();
            }
        });
        engine.setCommitWaitsForDisk(() -> file != null
                && policy.get() == Policy.ALWAYS
                && (syncedOffset < writtenOffset || engine.hasUncommittedWrites()));
        engine.scheduler().everyTick(this::review);
    }

    /** Closes the present file, and sends the units that end from now on to {@code next}, or nowhere. */
    void switchTo(@Nullable LogFile next) {
        engine.journal().connect(this, next != null);
        LogFile previous = file;
        file = next;
        writtenOffset = engine.journal().flushedOffset();
        syncedOffset = writtenOffset;
        stampedSecond = 0;
        gapsNoted = false;
        obstacle = null;
        if (previous != null) {
            inBackground(previous::close);
        }
    }

    @Override
    public void write(Bytes effects) {
        LogFile open = requireNonNull(file);
        boolean wasWhole = open.unwrittenBytes() == 0;
        if (timestamps.get() && engine.keyspace().now() / 1000 != stampedSecond) {
            stampedSecond = engine.keyspace().now() / 1000;
            open.append(Bytes.of("#TS:" + stampedSecond + "\r\n"));
        }
        if (!gapsNoted && engine.journal().logHasGaps()) {
            gapsNoted = true;
            open.append(LogReader.GAPS_NOTE);
        }
        if (open.append(effects)) {
            writtenOffset = engine.journal().flushedOffset();
        } else if (wasWhole) {
            withholdReplies(writtenOffset);
        }
        noteObstacle(open);
    }

    @Override
    public void lost() {
        owner.effectsLost(writtenOffset);
    }

    /** Syncs on the engine thread, and returns whether all of the journal is now on disk. */
    boolean syncNow() {
        assert !engine.callerThread().isActive() : "an interrupt would close the file; see Flag.DOES_IO";
        LogFile open = requireNonNull(file);
        try {
            if (syncedOffset < writtenOffset) {
                open.sync();
                syncedOffset = writtenOffset;
                owner.changed();
            }
            return open.unwrittenBytes() == 0;
        } catch (IOException e) {
            if (policy.get() == Policy.ALWAYS) {
                withholdReplies(syncedOffset);
            }
            owner.syncFailed(e);
            return false;
        }
    }

    /** Called once a second. Runs {@code then} once a sync has left as little unsynced as possible. */
    void syncIfDue(Runnable then) {
        if (syncing) {
            delayedSyncs++;
        } else if (policy.get() == Policy.EVERYSEC && syncedOffset < writtenOffset && file != null) {
            syncInBackground(file, then);
        } else {
            then.run();
        }
    }

    /** Syncs what has been journalled soon, whatever the policy. */
    void requestSync() {
        engine.journal().flush();
        syncWanted = syncing;
        if (!syncing && syncedOffset < writtenOffset && file != null && policy.get() != Policy.ALWAYS) {
            syncInBackground(file, () -> {});
        }
    }

    /** The journal offset up to which everything is on disk. */
    long syncedOffset() {
        return syncedOffset;
    }

    @Nullable
    String obstacle() {
        return obstacle;
    }

    /** Whether nothing waits to be written. */
    boolean isWhole() {
        return file == null || file.unwrittenBytes() == 0;
    }

    long fileSize() {
        return file == null ? 0 : file.size();
    }

    /** Runs slow work on files, in order, on a thread that exists only while there is some. */
    void inBackground(IoAction task) {
        if (background == null) {
            background = new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> {
                Thread thread = new Thread(work, "cinnabar-disk");
                thread.setDaemon(true);
                return thread;
            });
        }
        background.execute(() -> {
            try {
                task.run();
            } catch (IOException e) {
                engine.log().warning("Can't tidy the append-only log's files: " + DataFolder.describe(e));
            }
        });
    }

    void close() {
        if (file != null) {
            engine.journal().flush();
            syncNow();
            switchTo(null);
        }
        if (background != null) {
            background.shutdown();
            try {
                background.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    void describe(Info.Fields fields) {
        fields.add("aof_buffer_length", file == null ? 0 : file.unwrittenBytes());
        fields.add("aof_pending_bio_fsync", syncing ? 1 : 0);
        fields.add("aof_delayed_fsync", delayedSyncs);
    }

    private void syncInBackground(LogFile open, Runnable then) {
        long offset = writtenOffset;
        syncing = true;
        inBackground(() -> {
            try {
                open.sync();
                engine.scheduler().post(() -> synced(open, offset, null, then));
            } catch (IOException e) {
                engine.scheduler().post(() -> synced(open, offset, e, then));
            }
        });
    }

    private void synced(LogFile which, long offset, @Nullable IOException failure, Runnable then) {
        syncing = false;
        if (which.equals(file) && failure != null) {
            owner.syncFailed(failure);
        } else if (which.equals(file)) {
            syncedOffset = Math.max(syncedOffset, offset);
            owner.changed();
            then.run();
        }
        if (syncWanted) {
            requestSync();
        }
    }

    private void review() {
        if (file != null) {
            if (file.review()) {
                writtenOffset = engine.journal().flushedOffset();
            }
            noteObstacle(file);
        }
    }

    private void noteObstacle(LogFile open) {
        String now = open.obstacle();
        boolean changed = (now == null) != (obstacle == null);
        obstacle = now;
        if (changed) {
            engine.log()
                    .warning(
                            now == null
                                    ? "The append-only log can be written again"
                                    : "Refusing writes, as the append-only log cannot take them: " + now);
            owner.changed();
        }
    }

    /**
     * Disconnects the clients whose changes ran but could not be logged. Neither success nor an error would be true,
     * and clients take a lost connection to mean that the outcome is unknown.
     */
    private void withholdReplies(long safeOffset) {
        for (Session session : engine.sessions().all()) {
            if (session.journalOffset() > safeOffset && session.kind() != Session.Kind.PRIMARY) {
                engine.sessions().close(session);
            }
        }
    }
}
