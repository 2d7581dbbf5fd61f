package dev.cinnabar.server.internal.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.error.CommandException;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbLoader;
import dev.cinnabar.server.internal.store.Keyspace;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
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
    private final Setting<Boolean> acceptsTornTail;
    private Map<String, String> auxFields = Map.of();
    private BooleanSupplier keepsExpired = () -> false;
    private long keysLoaded;
    private long keysExpired;

    Recovery(Engine engine, Rdb rdb, LogFolder files, Loading loading) {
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

    /**
     * Loads the newest data, and returns the manifest if that was a log to go on with. The log is never older than an
     * RDB file that this server wrote. With the log off, an RDB file that was put there later is taken for a backup.
     */
    Manifest loadNewest(Path rdbFile, boolean logging) throws IOException {
        Manifest manifest = files.read();
        boolean hasParts = !manifest.parts().isEmpty();
        boolean hasLog = hasParts || Folder.holds(files.singleFile());
        boolean hasRdb = Folder.holds(rdbFile);
        if (hasLog && hasRdb && !logging) {
            FileTime logged = hasParts ? files.lastModified(manifest) : Files.getLastModifiedTime(files.singleFile());
            hasLog = logged.compareTo(Files.getLastModifiedTime(rdbFile)) >= 0;
        }
        if (hasLog && !logging) {
            engine.log().warning("Loading the append-only log although appendonly is off, as it has the newest data");
        }
        boolean serves = !engine.isEmbedded();
        if (hasLog) {
            loadLog(hasParts ? paths(manifest) : List.of(files.singleFile()), logging, serves);
        } else if (hasRdb) {
            loadRdb(rdbFile, serves);
        }
        return hasLog ? manifest : Manifest.EMPTY;
    }

    List<Path> paths(Manifest manifest) {
        return manifest.parts().stream().map(files::resolve).toList();
    }

    void loadRdb(Path file, boolean serves) throws IOException {
        long start = System.nanoTime();
        loading.begin(Files.size(file), serves);
        try (InputStream source = loading.watch(Files.newInputStream(file))) {
            auxFields = readRdb(file, new RdbInput(source), !keepsExpired.getAsBoolean());
        } finally {
            loading.end();
        }
        report("disk", start);
    }

    /** Replays a log on an empty data set. It {@code repairs} a torn tail by cutting it off, or only leaves it out. */
    void loadLog(List<Path> parts, boolean repairs, boolean serves) throws IOException {
        long start = System.nanoTime();
        long bytes = 0;
        for (Path part : parts) {
            bytes += Files.size(part);
        }
        loading.begin(bytes, serves);
        engine.journal().suspend(true);
        engine.keyspace().restrainExpiry(this, Keyspace.Expiry.IGNORE);
        try {
            new RdbLoader(rdb, engine.log(), new RdbInput(new Bytes()), false).install();
            for (int i = 0; i < parts.size(); i++) {
                Path part = parts.get(i);
                long wholeTo = loadPart(part, i == 0);
                if (wholeTo < Files.size(part)) {
                    mend(
                            part,
                            wholeTo,
                            i == parts.size() - 1 && !Folder.name(part).contains(".base."),
                            repairs);
                }
            }
        } finally {
            engine.keyspace().restrainExpiry(this, Keyspace.Expiry.DELETE);
            engine.journal().suspend(false);
            loading.end();
        }
        report("append only file", start);
    }

    /** Returns the offset up to which the file is whole. */
    private long loadPart(Path file, boolean mayBeRdb) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            InputStream source = loading.watch(Channels.newInputStream(channel));
            ByteBuffer signature = ByteBuffer.allocate(SIGNATURE_BYTES);
            channel.read(signature, 0);
            if (mayBeRdb
                    && (RdbLoader.hasSignature(new Bytes(signature.array()))
                            || Folder.name(file).endsWith(".rdb"))) {
                RdbInput in = new RdbInput(source);
                readRdb(file, in, false);
                channel.position(in.offset());
            }
            return new Replay(engine, source, channel.position(), endOfData(channel)).run();
        } catch (Replay.Damage e) {
            throw refusal(file, e.offset, e);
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
        try {
            RdbLoader loader = new RdbLoader(rdb, engine.log(), in, dropsExpired);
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
            throw new IOException(
                    file + " does not fit in the JVM's heap (at offset " + in.offset() + "): raise -Xmx", e);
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
