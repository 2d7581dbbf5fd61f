package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.config.Durability;
import dev.cinnabar.server.internal.base.config.Log;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.rdb.Snapshots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The files of the append-only log. The manifest is replaced in one step, and it alone says which of them count. */
final class LogFolder {

    private final DataFolder folder;
    private final Log log;
    private final Setting<String> fileName;
    private final Setting<String> folderName;
    private long sequence;

    LogFolder(Engine engine, DataFolder folder) {
        this.folder = folder;
        this.log = engine.log();
        fileName = DataFolder.fileName(engine.config(), "appendfilename", "appendonly.aof")
                .with(Setting.Trait.IMMUTABLE);
        folderName = DataFolder.fileName(engine.config(), "appenddirname", "appendonlydir")
                .with(Setting.Trait.IMMUTABLE);
    }

    Path path() {
        return folder.resolve(folderName.get());
    }

    Path resolve(Manifest.Part part) {
        return path().resolve(part.name());
    }

    Path manifestFile() {
        return path().resolve(fileName.get() + ".manifest");
    }

    /** Where Redis before version 7 kept the whole log. */
    Path singleFile() {
        return folder.resolve(fileName.get());
    }

    private Path nextManifestFile() {
        return path().resolve("temp-" + fileName.get() + ".manifest");
    }

    /** The manifest, which is empty if there is no log. */
    Manifest read() throws IOException {
        if (DataFolder.holds(manifestFile())) {
            Manifest manifest = Manifest.read(manifestFile());
            requireComplete(manifest);
            return manifest;
        }
        // Log files without a manifest are an error, unless a pending manifest shows that a crash interrupted the first
        // log's creation.
        if (!DataFolder.holds(nextManifestFile())
                && DataFolder.list(path()).stream().anyMatch(file -> sequenceOf(file) >= 0)) {
            throw new IOException(manifestFile() + " is missing, but the log's other files are there");
        }
        return Manifest.EMPTY;
    }

    /** Notices a lost line in a manifest that has no checksum. */
    private void requireComplete(Manifest manifest) throws IOException {
        if (DataFolder.holds(nextManifestFile())) {
            return; // a crash came while new files were being put in place
        }
        for (Path file : DataFolder.list(path())) {
            if (DataFolder.name(file).endsWith(".incr.aof")
                    && sequenceOf(file) >= manifest.last().sequence()
                    && !manifest.names(DataFolder.name(file))
                    && Files.size(file) > LogChecksum.LINE_BYTES) {
                throw new IOException(manifestFile() + " does not list " + file + ", which holds later writes. Add the"
                        + " line \"file " + DataFolder.name(file) + " seq " + sequenceOf(file)
                        + " type i\" to it, or move that"
                        + " file away");
            }
        }
    }

    /** A sequence number that is new: no file has it, not even one that is waiting to be deleted. */
    long nextSequence(Manifest current) throws IOException {
        for (Path file : DataFolder.list(path())) {
            sequence = Math.max(sequence, sequenceOf(file));
        }
        current.parts().forEach(part -> sequence = Math.max(sequence, part.sequence()));
        return ++sequence;
    }

    Manifest.Part base(long number, Snapshots.Format format) {
        String ending = format == Snapshots.Format.RDB ? ".base.rdb" : ".base.aof";
        return new Manifest.Part(fileName.get() + "." + number + ending, number, true, 0);
    }

    Manifest.Part increment(long number) {
        return new Manifest.Part(fileName.get() + "." + number + ".incr.aof", number, false, LogChecksum.LINE_BYTES);
    }

    /** Makes {@code manifest} the log, after {@code placement} has put its new files into this folder. */
    void commit(Manifest manifest, IoAction placement) throws IOException {
        boolean isFirst = !DataFolder.holds(manifestFile());
        if (!Files.isDirectory(path())) {
            Files.createDirectory(path());
            Durability.syncFolder(folder.path());
        }
        StagedFile next = new StagedFile(nextManifestFile());
        next.begin();
        try {
            next.write(manifest.text());
        } finally {
            next.finish();
        }
        if (isFirst) {
            Durability.syncFolder(path());
        }
        placement.run();
        Durability.syncFolder(path());
        next.moveTo(manifestFile());
        Durability.syncFolder(path());
    }

    /** The files that a new manifest has made obsolete, and any that a crash left behind. */
    List<Path> obsolete(Manifest before, Manifest after) throws IOException {
        return DataFolder.list(path()).stream()
                .filter(file -> sequenceOf(file) >= 0 || before.names(DataFolder.name(file)))
                .filter(file -> !after.names(DataFolder.name(file)))
                .toList();
    }

    /** Sets aside a log that is older than the RDB file, so that no start can load it. */
    void supersede() throws IOException {
        if (DataFolder.holds(manifestFile())) {
            log.warning(
                    "The RDB file takes the place of the append-only log, which is now in " + folder.setAside(path()));
        }
        supersedeSingleFile();
    }

    void supersedeSingleFile() throws IOException {
        if (Files.isRegularFile(singleFile())) {
            folder.setAside(singleFile());
        }
    }

    /** The number in the name of one of the log's files, or -1 for another file. */
    private long sequenceOf(Path file) {
        String name = DataFolder.name(file);
        String rest = name.startsWith(fileName.get() + ".")
                ? name.substring(fileName.get().length() + 1)
                : "";
        return rest.matches("\\d{1,18}\\.(base\\.rdb|base\\.aof|incr\\.aof)")
                ? Long.parseLong(rest.substring(0, rest.indexOf('.')))
                : -1;
    }
}
