package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Log;
import dev.cinnabar.server.internal.rdb.Receiver;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** A file that is written under a temporary name, and synced before it can take its own. */
class StagedFile implements Receiver {
    /** The JDK copies each write into a native buffer that it keeps. */
    static final int MAX_WRITE_BYTES = 256 * 1024;
    /** Syncing as it goes keeps the disk from stalling the log with one long flush at the end. */
    private static final int SYNC_EVERY_BYTES = 16 << 20;

    private final Path path;
    private volatile @Nullable FileChannel channel;
    private long size;
    private long syncedSize;
    private boolean settled;

    StagedFile(Path temporaryPath) {
        path = temporaryPath;
    }

    /** Writes all of {@code bytes} at a position. */
    static void write(FileChannel channel, Bytes bytes, long position) throws IOException {
        for (int done = 0; done < bytes.length(); ) {
            int length = Math.min(MAX_WRITE_BYTES, bytes.length() - done);
            done += channel.write(ByteBuffer.wrap(bytes.array(), bytes.offset() + done, length), position + done);
        }
    }

    @Override
    public void begin() throws IOException {
        channel = FileChannel.open(
                path, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.WRITE);
    }

    @Override
    public void write(Bytes bytes) throws IOException {
        FileChannel open = requireNonNull(channel);
        write(open, bytes, size);
        size += bytes.length();
        if (size - syncedSize >= SYNC_EVERY_BYTES) {
            open.force(false);
            syncedSize = size;
        }
    }

    @Override
    public void finish() throws IOException {
        try (FileChannel open = requireNonNull(channel)) {
            open.force(true);
        }
    }

    @Override
    public void ended(@Nullable IOException failure) {}

    @Override
    public boolean mayHoldBackWrites() {
        return true;
    }

    final Path path() {
        return path;
    }

    final long size() {
        return size;
    }

    /** Gives the finished file its name, unless it has been discarded. The caller syncs the folder. */
    final synchronized void moveTo(Path target) throws IOException {
        if (settled) {
            throw new IOException("cancelled");
        }
        DataFolder.move(path, target);
        settled = true;
    }

    /** Deletes the file unless it has been moved, even while another thread writes to it. */
    final synchronized void discard(Log log) {
        FileChannel open = channel;
        if (!settled && open != null) {
            try (open) {
                Files.deleteIfExists(path);
            } catch (IOException e) {
                log.warning("Can't delete " + path + ": " + DataFolder.describe(e));
            }
        }
        settled = true;
    }
}
