package dev.cinnabar.server.internal.feature.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.config.Durability;
import dev.cinnabar.server.internal.base.config.Log;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which RDB file the folder's log has taken into account, so that a start can tell it from one that a user or
 * another server has put there, and a save never overwrites such a one. A file is known by its name, its size and a
 * checksum of both its ends, which hold its time and its own checksum. The list is kept in {@code cinnabar.files}.
 *
 * <p>A save calls {@link #replace} on the snapshot's thread, so the methods are synchronized.
 */
final class KnownFiles {
    private static final String LIST_FILE = "cinnabar.files";
    private static final int END_BYTES = 64 * 1024;

    /** A file that this server has written or loaded. */
    private static final String OWN = "own ";

    /** A file that was not loaded at the start. A save renames it instead of overwriting it. */
    private static final String KEPT = "kept ";

    private final DataFolder folder;
    private final Log log;
    private final Set<String> lines = new LinkedHashSet<>();
    private @Nullable Path readFrom;
    private boolean wasListed;
    private boolean changed;

    KnownFiles(DataFolder folder, Log log) {
        this.folder = folder;
        this.log = log;
    }

    /** Whether the folder had a list, without which this server's files cannot be told from others. */
    synchronized boolean wasListed() throws IOException {
        read();
        return wasListed;
    }

    synchronized boolean knows(Path file) throws IOException {
        read();
        String identity = identify(file, file);
        return lines.contains(OWN + identity) || lines.contains(KEPT + identity);
    }

    /** Notes that the server's data includes or follows from that of the file. */
    synchronized void adopt(Path file) throws IOException {
        note(OWN, file);
    }

    /** Records that the log was loaded instead of this file, which may hold other data and must not be overwritten. */
    synchronized void keep(Path file) throws IOException {
        note(KEPT, file);
    }

    /** Writes the list if it has changed. It must be on disk before a log that relies on it. */
    synchronized void store() throws IOException {
        read();
        if (changed) {
            StagedFile next = new StagedFile(folder.temporary("files"));
            next.begin();
            try {
                next.write(Bytes.of(String.join("\n", lines) + "\n"));
            } finally {
                next.finish();
            }
            next.moveTo(folder.resolve(LIST_FILE));
            Durability.syncFolder(folder.path());
            changed = false;
        }
    }

    /** Moves a finished save to its place. Both it and the file before it are listed meanwhile, in case of a crash. */
    synchronized void replace(Path target, StagedFile saved) throws IOException {
        read();
        String fresh = OWN + identify(saved.path(), target);
        if (Files.isRegularFile(target) && !lines.contains(OWN + identify(target, target))) {
            log.warning(target + " was neither written nor loaded by this server, and is kept as "
                    + folder.setAside(target));
        }
        changed |= lines.add(fresh);
        store();
        saved.moveTo(target);
        Durability.syncFolder(folder.path());
        keepOnly(fresh, target);
        store();
    }

    private void note(String kind, Path file) throws IOException {
        read();
        keepOnly(kind + identify(file, file), file);
    }

    private void keepOnly(String line, Path file) {
        changed |= lines.removeIf(other -> other.endsWith(" " + quotedName(file)) && !other.equals(line));
        changed |= lines.add(line);
    }

    /** CONFIG SET can move the server to another folder. */
    private void read() throws IOException {
        Path list = folder.resolve(LIST_FILE);
        if (!list.equals(readFrom)) {
            wasListed = DataFolder.holds(list);
            changed = !wasListed;
            lines.clear();
            if (wasListed) {
                new String(Files.readAllBytes(list), UTF_8)
                        .lines()
                        .filter(line -> !line.isBlank())
                        .forEach(lines::add);
            }
            readFrom = list;
        }
    }

    private static String identify(Path content, Path name) throws IOException {
        try (FileChannel channel = FileChannel.open(content)) {
            long size = channel.size();
            CRC32C crc = new CRC32C();
            for (long start : new long[] {0, Math.max(0, size - END_BYTES)}) {
                crc.update(Channels.newInputStream(channel.position(start)).readNBytes(END_BYTES));
            }
            return size + " " + Long.toHexString(crc.getValue()) + " " + quotedName(name);
        }
    }

    private static String quotedName(Path file) {
        return Words.quote(Bytes.of(DataFolder.name(file)));
    }
}
