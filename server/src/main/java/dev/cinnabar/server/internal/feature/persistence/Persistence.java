package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.Snapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Ties the RDB file and the log to a server's start and end, and refuses writes that could not be kept. */
public final class Persistence implements Gate {
    final Engine engine;
    final DataFolder folder;
    final LogFolder logFiles;
    final AppendLog log;
    final RdbSaver saves;
    final KnownFiles known;
    final Recovery recovery;

    private final Snapshots snapshots;
    private final Loading loading;
    private final List<Runnable> syncListeners = new ArrayList<>();
    private boolean gated;
    private boolean heldWrites;
    private boolean shuttingDown;

    /**
     * Its start hook serves clients while it loads, so it must be created after the features that restrict clients,
     * such as ACL.
     */
    public Persistence(Engine engine, Rdb rdb) {
        this.engine = engine;
        loading = new Loading(engine);
        engine.info().add(Info.Section.PERSISTENCE, loading::describe);
        folder = new DataFolder(engine);
        engine.lifecycle().onClose(folder::unlock);
        snapshots = new Snapshots(engine, rdb);
        logFiles = new LogFolder(engine, folder);
        known = new KnownFiles(folder, engine.log());
        log = new AppendLog(engine, folder, logFiles, known, snapshots, loading, this::update);
        saves = new RdbSaver(engine, folder, snapshots, log, known, this::update);
        recovery = new Recovery(engine, rdb, logFiles, known, loading);
        folder.allowChangeUnless(
                () -> log.isEnabled() || log.isRewriting() || saves.isRequested() || loading.isActive());
        snapshots.onHoldChange(this::update);
        engine.lifecycle().onStart(() -> start(rdb));
        engine.lifecycle().beforeShutdown(this::prepareShutdown);
        engine.lifecycle().onClose(this::close);
        engine.scheduler().everyTick(saves::followRules);
        engine.keyspace().onEmptied(this::saveEmptied);
        engine.info().add(Info.Section.PERSISTENCE, this::describe);
    }

    public Snapshots snapshots() {
        return snapshots;
    }

    public Loading loading() {
        return loading;
    }

    /** Whether {@code appendonly} is on. */
    public boolean isLogging() {
        return log.isEnabled();
    }

    /** The journal offset up to which the log is on disk, or -1 while there is no log. See {@link Session#journalOffset}. */
    public long syncedOffset() {
        return log.syncedOffset();
    }

    /** Runs {@code listener} on the engine thread whenever {@link #syncedOffset} may have changed. */
    public void onSynced(Runnable listener) {
        syncListeners.add(listener);
    }

    /** Syncs the log soon, whatever {@code appendfsync} says, for a client that waits for it. */
    public void requestSync() {
        log.requestSync();
    }

    /** To be called after {@link RdbLoader#install} on a running server: the log starts again from the new data. */
    public void dataReplaced() {
        saves.cancel();
        engine.journal().suspend(false); // see freezeFiles
        log.dataReplaced();
        engine.keyspace().countChange();
    }

    /** Leaves the files as they are until {@link #dataReplaced}, for a replica whose data is not worth keeping. */
    public void freezeFiles() {
        engine.journal().suspend(true);
        saves.cancel();
        log.freezeFiles();
    }

    /** Whether a restart would find every change so far, as far as the settings promise that. */
    public boolean isUpToDate() {
        engine.journal().flush();
        return log.isUpToDate();
    }

    /** Keeps back the reply to the running request until a log that is starting has its base. */
    public void holdReplies() {
        log.holdReplies();
    }

    /** The named values at the head of the RDB file that the start loaded; none if it loaded the log, or nothing. */
    public Map<String, String> loadedAuxFields() {
        return recovery.auxFields();
    }

    /** Makes loading the RDB file keep keys whose time has passed, as a replica must. */
    public void keepExpiredKeysIf(BooleanSupplier condition) {
        recovery.keepExpiredIf(condition);
    }

    /** Whether the server keeps its data in a folder. */
    public boolean hasFolder() {
        return log.isEnabled() || saves.hasRules();
    }

    /** Locks the folder, and returns a place in it for a file that the caller deletes. */
    public Path temporaryFile(String purpose) throws IOException {
        return folder.temporary(purpose);
    }

    private void start(Rdb rdb) {
        if (engine.isEmbedded() && folder.isAvailable()) {
            log.enableByDefault();
            saves.enableByDefault();
        }
        try {
            if (log.isEnabled() || saves.hasRules()) {
                folder.lock();
            }
            if (folder.isAvailable()) {
                Manifest loaded = new StartupLoader(this, rdb).load();
                if (log.isEnabled()) {
                    log.open(loaded, recovery);
                }
                // Replayed commands must not count in the statistics.
                engine.stats().reset();
                engine.keyspace().stats().reset();
                engine.commands().defined().forEach(command -> command.stats().reset());
            }
        } catch (IOException e) {
            if (!engine.lifecycle().isStopping()) {
                throw new ConfigException(DataFolder.describe(e), e);
            }
        }
        saves.markClean();
    }

    /** Saves after FLUSHALL, so that a crash does not bring the data back from the RDB file. */
    private void saveEmptied() {
        if (saves.hasRules() && !loading.isActive()) {
            try {
                if (engine.dispatcher().isNested()) {
                    saves.cancel();
                    saves.saveInBackground();
                } else {
                    saves.saveNow();
                }
            } catch (IOException e) {
                engine.log().warning("FLUSHALL has not reached the RDB file: " + DataFolder.describe(e));
            }
        }
    }

    private void prepareShutdown(Set<Lifecycle.ShutdownOption> options) {
        if (loading.isActive() || log.areFilesFrozen()) {
            return; // saving now would replace the data with a part of it
        }
        boolean halfDone = engine.dispatcher().isNested(); // a busy script is being cut short
        boolean wantsSave = options.contains(Lifecycle.ShutdownOption.SAVE)
                || (saves.hasRules() && !options.contains(Lifecycle.ShutdownOption.NOSAVE));
        boolean kept = halfDone || attempt(log::settle);
        kept &= halfDone || !wantsSave || attempt(saves::saveNow);
        if (!kept && !options.contains(Lifecycle.ShutdownOption.FORCE)) {
            throw Errors.of("Errors trying to SHUTDOWN. Check logs.");
        }
        shuttingDown = true;
        update();
    }

    private boolean attempt(IoAction work) {
        try {
            work.run();
            return true;
        } catch (IOException e) {
            engine.log().warning("Can't keep the data for the shutdown: " + DataFolder.describe(e));
            return false;
        }
    }

    private void close() {
        saves.cancel();
        log.close();
    }

    private void update() {
        log.reviewHeldReplies();
        boolean holdsWrites = snapshots.holdsWrites() || (log.isStarting() && log.obstacle() == null);
        boolean wanted = log.obstacle() != null || saves.refusesWrites() || holdsWrites || shuttingDown;
        if (gated != wanted) {
            gated = wanted;
            engine.admission().setGate(Gate.Stage.DISK, wanted ? this : null);
        }
        if (heldWrites && !holdsWrites) {
            engine.waits().resumePostponed();
        }
        heldWrites = holdsWrites;
        for (int i = 0; i < syncListeners.size(); i++) {
            syncListeners.get(i).run();
        }
    }

    @Override
    public void check(Session session, Command command, Args args, int flags) {
        if (!Flag.WRITE.isIn(flags) || session.kind() == Session.Kind.PRIMARY) {
            return;
        }
        String obstacle = log.obstacle();
        if (obstacle != null) {
            throw new CommandException("MISCONF Errors writing to the AOF file: " + obstacle);
        } else if (saves.refusesWrites()) {
            throw new CommandException("MISCONF " + engine.dialect().title()
                    + " is configured to save RDB snapshots, but it's currently unable to persist to disk."
                    + " Writes are refused until a save succeeds (see stop-writes-on-bgsave-error and the log).");
        } else if (engine.lifecycle().isStopping()) {
            throw Errors.of("the server is shutting down"); // the final save is already done
        }
        Session running = engine.dispatcher().currentSession();
        if (running == null && (snapshots.holdsWrites() || log.delays(session))) {
            engine.waits().postpone(session);
        } else if (running != null && log.delays(running)) {
            log.holdWriter(running); // a script cannot be made to wait
        }
    }

    private void describe(Info.Fields fields) {
        saves.describe(fields);
        recovery.describe(fields);
        log.describe(fields);
    }
}
