package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.feature.admin.Digest;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbLoader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Decides whether a start loads the log or the RDB file, by the files' contents and never by their times. The log is
 * never older than an RDB file that is among the {@link KnownFiles}. Any other RDB file is loaded, or is found to hold
 * nothing that the log lacks, or is kept unchanged. If it is unclear which of the two the user meant, the server
 * refuses to start.
 */
final class StartupLoader {
    private final Engine engine;
    private final Rdb rdb;
    private final DataFolder folder;
    private final LogFolder files;
    private final KnownFiles known;
    private final Recovery recovery;
    private final AppendLog log;
    private final Path rdbFile;
    private final boolean serves;

    StartupLoader(Persistence persistence, Rdb rdb) {
        this.rdb = rdb;
        engine = persistence.engine;
        folder = persistence.folder;
        files = persistence.logFiles;
        known = persistence.known;
        recovery = persistence.recovery;
        log = persistence.log;
        rdbFile = persistence.saves.file();
        serves = !engine.isEmbedded();
    }

    /** Loads the data, and returns the manifest if that was a log to go on with. */
    Manifest load() throws IOException {
        Manifest manifest = files.read();
        boolean hasSingleFile = DataFolder.holds(files.singleFile());
        if (manifest.parts().isEmpty() && !hasSingleFile) {
            if (DataFolder.holds(rdbFile)) {
                loadRdb();
            }
            return manifest;
        }
        if (!manifest.parts().isEmpty() && hasSingleFile && !known.knows(files.singleFile())) {
            loadLog(manifest);
            if (!isEmpty()) {
                throw ambiguity(files.singleFile(), files.path());
            }
            folder.lock();
            folder.setAside(files.path());
            manifest = Manifest.EMPTY;
        }
        if (!DataFolder.holds(rdbFile)) {
            loadLog(manifest);
        } else if (!prefersLog(manifest)) {
            loadRdb(); // first, so that a damaged file changes nothing
            folder.lock();
            files.supersede();
            return Manifest.EMPTY;
        }
        if (!log.isEnabled()) {
            engine.log().warning("Loaded the append-only log although appendonly is off, as it has the newest data");
        }
        if (hasSingleFile) {
            known.adopt(files.singleFile());
        }
        return manifest;
    }

    /** If it returns true, the log has been loaded. */
    private boolean prefersLog(Manifest manifest) throws IOException {
        boolean isKnown = known.knows(rdbFile);
        // A folder from the first release has no list of known files. That release never left a log beside a newer RDB
        // file of its own, so its log wins.
        boolean mayBeOwn = !known.wasListed() && RdbLoader.isByCinnabar(recovery.readHead(rdbFile));
        if (!isKnown && !mayBeOwn && !log.isEnabled()) {
            return false;
        }
        loadLog(manifest);
        boolean isOwnLog = manifest.endsWithOwnIncrement();
        boolean neverHadData = isEmpty() && recovery.commandsReplayed() == 0;
        if (isKnown) {
            // Valkey starts an empty log beside an RDB file.
            return isOwnLog || manifest.parts().size() == 1 || !neverHadData;
        } else if (neverHadData || (isEmpty() && known.wasListed())) {
            return false;
        }
        boolean valkeyWouldLoadLog = !known.wasListed()
                && !isOwnLog
                && !RdbLoader.isByCinnabar(recovery.baseAuxFields())
                && log.wasAskedFor();
        if (mayBeOwn || valkeyWouldLoadLog) {
            engine.log().warning("Loaded the append-only log, not " + rdbFile + ". The next save sets that file aside");
            known.keep(rdbFile);
            return true;
        }
        String logged = digest();
        recovery.loadToCompare(rdbFile, serves);
        if (!digest().equals(logged)) {
            throw ambiguity(rdbFile, manifest.parts().isEmpty() ? files.singleFile() : files.path());
        }
        known.adopt(rdbFile);
        loadLog(manifest);
        return true;
    }

    private void loadLog(Manifest manifest) throws IOException {
        recovery.loadLog(manifest, log.isEnabled(), serves);
    }

    private void loadRdb() throws IOException {
        RdbLoader.clear(rdb);
        recovery.loadRdb(rdbFile, serves);
    }

    private boolean isEmpty() {
        return rdb.stateAsCommands().isEmpty()
                && IntStream.range(0, engine.keyspace().databaseCount())
                        .allMatch(index -> engine.keyspace().database(index).size() == 0);
    }

    private String digest() {
        return new Digest(rdb::dump).of(engine.keyspace())
                + rdb.stateAsCommands().stream().map(Object::toString).sorted().toList();
    }

    private static IOException ambiguity(Path stranger, Path log) {
        return new IOException(stranger + " was not written by this server, or is an older copy, and holds other"
                + " data than the append-only log in " + log
                + ". Move the one that you do not want out of the folder, and start again");
    }
}
