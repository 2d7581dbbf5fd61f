package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.rdb.LoadLimit;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbLoader;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Loads a server's data from its folder. A damaged file stops that, and is left as it is. */
final class Recovery {
    private static final int SIGNATURE_BYTES = 5;
    private static final int SCAN_BYTES = 4096;

    private final Engine engine;
    private final Rdb rdb;
    private final LogFolder files;
    private final Loading loading;
    private final KnownFiles known;
    private final LoadLimit limit;
    private final Setting<Boolean> unverified;
    private final Setting<Boolean> acceptsTornTail;
    private Map<String, String> auxFields = Map.of();
    private BooleanSupplier keepsExpired = () -> false;
    private Map<String, String> baseAuxFields = Map.of();
    private long commandsReplayed;
    private long linkOffset;
    /** The size of the log that is being loaded, and of its parts after the present one. */
    private long logBytes;

    private long laterBytes;
    private long keysLoaded;
    private long keysExpired;

    Recovery(Engine engine, Rdb rdb, LogFolder files, KnownFiles known, Loading loading) {
        this.known = known;
        limit = LoadLimit.forFiles(engine);
        unverified = engine.config().flag("aof-load-unverified", false);
        this.engine = engine;
        this.rdb = rdb;
        this.files = files;
        this.loading = loading;
        acceptsTornTail = engine.config().flag("aof-load-truncated", true);
    }

    Map<String, String> auxFields() {
        return auxFields;
    }

    void keepExpiredIf(BooleanSupplier condition) {
        keepsExpired = condition;
    }

    /** The named values at the head of the loaded log's base. */
    Map<String, String> baseAuxFields() {
        return baseAuxFields;
    }

    long commandsReplayed() {
        return commandsReplayed;
    }

    /** Where the bytes begin that the next checksum in the loaded log's last file has to cover. */
    long linkOffset() {
        return linkOffset;
    }

    /** Whether a log is loaded in spite of wrong checksums and sizes, and of commands that fail. */
    boolean skipsVerifying() {
        return unverified.get();
    }

    /** The named values at the head of an RDB file; none if it has no such head. */
    Map<String, String> readHead(Path file) throws IOException {
        try (InputStream source = Files.newInputStream(file)) {
            RdbLoader loader = new RdbLoader(rdb, engine.log(), new RdbInput(source), Files.size(file), limit, false);
            loader.readHead();
            return loader.auxFields();
        } catch (RdbException | UncheckedIOException unreadable) {
            return Map.of(); // loading it gives the error
        }
    }

    void loadRdb(Path file, boolean serves) throws IOException {
        long start = System.nanoTime();
        // The log and the replicas may have an expired key, and hear that it has gone only if it expires in the usual
        // way.
        boolean keeps = keepsExpired.getAsBoolean() || engine.journal().isActive();
        auxFields = loadRdb(file, !keeps, serves);
        known.adopt(file);
        report("disk", start);
    }

    /** Replaces the data by an RDB file's, with the expired keys that a log would have too. */
    void loadToCompare(Path file, boolean serves) throws IOException {
        RdbLoader.clear(rdb);
        loadRdb(file, false, serves);
    }

    private Map<String, String> loadRdb(Path file, boolean dropsExpired, boolean serves) throws IOException {
        laterBytes = 0;
        loading.begin(Files.size(file), serves);
        try (InputStream source = loading.watch(Files.newInputStream(file))) {
            return readRdb(file, new RdbInput(source), dropsExpired);
        } finally {
            loading.end();
        }
    }

    /**
     * Replays a log on an empty data set: the manifest's, or if that is empty the single file. It {@code repairs} a torn
     * tail by cutting it off, or only leaves it out.
     */
    void loadLog(Manifest manifest, boolean repairs, boolean serves) throws IOException {
        long start = System.nanoTime();
        List<Path> parts = manifest.parts().isEmpty() && DataFolder.holds(files.singleFile())
                ? List.of(files.singleFile())
                : manifest.parts().stream().map(files::resolve).toList();
        logBytes = 0;
        for (Path part : parts) {
            logBytes += Files.size(part);
        }
        for (Manifest.Part part : manifest.parts()) {
            requireSize(part);
        }
        laterBytes = logBytes;
        commandsReplayed = 0;
        baseAuxFields = Map.of();
        loading.begin(logBytes, serves);
        engine.journal().suspend(true);
        // setExpiry marks the commands as replayed. restrainExpiry keeps keys from expiring even if the role changes
        // meanwhile.
        engine.keyspace().setExpiry(Keyspace.Expiry.IGNORE);
        engine.keyspace().restrainExpiry(this, Keyspace.Expiry.IGNORE);
        try {
            RdbLoader.clear(rdb);
            for (int i = 0; i < parts.size(); i++) {
                Path part = parts.get(i);
                laterBytes -= Files.size(part);
                long wholeTo = loadPart(part, i == 0);
                if (wholeTo < Files.size(part)) {
                    mend(
                            part,
                            wholeTo,
                            i == parts.size() - 1 && !DataFolder.name(part).contains(".base."),
                            repairs);
                }
            }
        } finally {
            engine.keyspace().restrainExpiry(this, Keyspace.Expiry.DELETE);
            engine.keyspace().setExpiry(engine.isReplica() ? Keyspace.Expiry.HIDE : Keyspace.Expiry.DELETE);
            engine.journal().suspend(false);
            loading.end();
        }
        report("append only file", start);
    }

    private void requireSize(Manifest.Part part) throws IOException {
        try (FileChannel channel = FileChannel.open(files.resolve(part))) {
            long size = part.isBase() ? channel.size() : endOfData(channel);
            if (size < part.minBytes() && !skipsVerifying()) {
                throw new IOException(files.resolve(part) + " has been emptied or cut short, at offset " + size
                        + ". To go on without what it held, start once with --aof-load-unverified yes");
            }
        }
    }

    /** Returns the offset up to which the file is whole. */
    private long loadPart(Path file, boolean mayBeRdb) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            InputStream source = loading.watch(Channels.newInputStream(channel));
            ByteBuffer signature = ByteBuffer.allocate(SIGNATURE_BYTES);
            channel.read(signature, 0);
            if (mayBeRdb
                    && (RdbLoader.hasSignature(new Bytes(signature.array()))
                            || DataFolder.name(file).endsWith(".rdb"))) {
                RdbInput in = new RdbInput(source);
                baseAuxFields = readRdb(file, in, false);
                channel.position(in.offset());
            }
            return replay(file, new LogReader(channel, source, endOfData(channel), !skipsVerifying()));
        } catch (LogReader.Damage e) {
            throw refusal(file, e.offset, e);
        }
    }

    private long replay(Path file, LogReader reader) throws IOException, LogReader.Damage {
        Replay replay = new Replay(engine, reader, limit, !skipsVerifying());
        try {
            long wholeTo = replay.run();
            commandsReplayed += replay.commands();
            linkOffset = replay.linkOffset();
            return wholeTo;
        } catch (OutOfMemoryError e) {
            long loaded = engine.keyspace().usedBytes();
            for (int i = 0; i < engine.keyspace().databaseCount(); i++) {
                engine.keyspace().flush(i); // frees memory for the error message
            }
            long read = logBytes - laterBytes - Files.size(file) + reader.offset();
            throw new IOException(file + " " + LoadLimit.shortage(LoadLimit.extrapolate(loaded, read, logBytes)), e);
        }
    }

    /** After a power cut some file systems show zeros where the last writes were. */
    private static long endOfData(FileChannel channel) throws IOException {
        ByteBuffer block = ByteBuffer.allocate(SCAN_BYTES);
        for (long end = channel.size(); end > 0; ) {
            long start = Math.max(0, end - SCAN_BYTES);
            channel.read(block.clear(), start);
            for (; end > start; end--) {
                if (block.get((int) (end - 1 - start)) != 0) {
                    return end;
                }
            }
        }
        return 0;
    }

    private void mend(Path file, long wholeTo, boolean wasBeingWritten, boolean repairs) throws IOException {
        if (!wasBeingWritten || !acceptsTornTail.get()) {
            throw new IOException(file + " is cut short after offset " + wholeTo
                    + (wasBeingWritten ? ", and aof-load-truncated is off" : ""));
        }
        engine.log()
                .warning(file + " ends in an unfinished command or transaction: dropping the "
                        + (Files.size(file) - wholeTo) + " bytes after offset " + wholeTo);
        if (repairs) {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                channel.truncate(wholeTo).force(true);
            }
        }
    }

    private Map<String, String> readRdb(Path file, RdbInput in, boolean dropsExpired) throws IOException {
        RdbLoader loader = new RdbLoader(rdb, engine.log(), in, Files.size(file), limit, dropsExpired);
        try {
            loader.read();
            loader.install();
            keysLoaded = loader.keysLoaded();
            keysExpired = loader.keysExpired();
            return loader.auxFields();
        } catch (RdbException | CommandException e) {
            throw refusal(file, in.offset(), e);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (OutOfMemoryError e) {
            long needed = loader.abandon() + laterBytes;
            throw new IOException(file + " " + LoadLimit.shortage(needed), e);
        }
    }

    private static IOException refusal(Path file, long offset, Exception cause) {
        return new IOException(file + " does not load, at offset " + offset + ": " + cause.getMessage(), cause);
    }

    private void report(String source, long start) {
        double seconds = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) / 1000.0;
        engine.log().notice("DB loaded from " + source + ": " + seconds + " seconds");
    }

    void describe(Info.Fields fields) {
        fields.add("rdb_last_load_keys_expired", keysExpired);
        fields.add("rdb_last_load_keys_loaded", keysLoaded);
    }
}
