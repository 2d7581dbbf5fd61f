package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The file that the log is appended to. What cannot be written waits in memory, and is tried again after the part
 * that did get there has been cut off, so a write that failed halfway leaves at worst a torn tail.
 */
final class LogFile implements Closeable {
    private static final long MAX_RESERVE_BYTES = 4 << 20;
    private static final int RESERVE_PARTS = 16;

    /** Up to this size, copying a write to join it with its checksum costs less than a second system call. */
    private static final int JOINED_BYTES = 16 * 1024;

    private final FileChannel channel;
    /**
     * Appends go through this stream, because an interrupt of an in-process caller would close a channel but not a
     * stream.
     */
    private final OutputStream appender;

    private final FileStore disk;
    private final LogChecksum checksum = new LogChecksum();
    private final byte[] joined = new byte[JOINED_BYTES];
    private final Bytes joinedView = new Bytes();
    private final ArrayDeque<Bytes> unwritten = new ArrayDeque<>();
    private long size;
    private long unwrittenBytes;
    private long uncheckedRoom;
    private int largestWrite;
    private boolean nearlyFull;
    private @Nullable IOException writeFailure;

    private LogFile(Path path) throws IOException {
        disk = Files.getFileStore(requireNonNull(path.getParent()));
        channel = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        try {
            size = channel.size();
            appender = Files.newOutputStream(path, StandardOpenOption.APPEND);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /**
     * Creates and syncs a file that starts with a checksum line, so that it can be told from a file that was truncated
     * to nothing.
     */
    static LogFile create(Path path) throws IOException {
        Files.deleteIfExists(path);
        LogFile file = new LogFile(path);
        try {
            StagedFile.write(file.channel, file.checksum.nextLine(), 0);
            file.size = LogChecksum.LINE_BYTES;
            file.sync();
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Opens a file to add to its end. Its next checksum covers the bytes from {@code linkOffset} on. */
    static LogFile resume(Path path, long linkOffset) throws IOException {
        LogFile file = new LogFile(path);
        try {
            for (long at = linkOffset; at < file.size; ) {
                int count = file.channel.read(ByteBuffer.wrap(file.joined), at);
                if (count < 0) {
                    throw new IOException(path + " has shrunk while it was read");
                }
                file.checksum.add(file.joined, 0, count);
                at += count;
            }
            file.sync(); // a killed process may have left its end unsynced
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    long size() {
        return size;
    }

    long unwrittenBytes() {
        return unwrittenBytes;
    }

    /** Why no more should be written for now, or null. */
    @Nullable
    String obstacle() {
        return writeFailure != null ? DataFolder.describe(writeFailure) : nearlyFull ? "No space left on device" : null;
    }

    /** Adds whole commands and their checksum. Returns whether they are in the file. */
    boolean append(Bytes bytes) {
        checksum.add(bytes.array(), bytes.offset(), bytes.length());
        Bytes line = checksum.nextLine();
        if (bytes.length() > JOINED_BYTES - line.length()) {
            put(bytes);
            return put(line);
        }
        joinedView.wrap(joined, 0, line.copyTo(joined, bytes.copyTo(joined, 0)));
        return put(joinedView);
    }

    private boolean put(Bytes bytes) {
        if (writeFailure != null || !write(bytes)) {
            unwritten.add(bytes.copy());
            unwrittenBytes += bytes.length();
            return false;
        }
        largestWrite = Math.max(largestWrite, bytes.length());
        uncheckedRoom -= bytes.length();
        if (uncheckedRoom < 0) {
            checkRoom();
        }
        return true;
    }

    /** Retries what failed, and updates the {@link #obstacle}. Returns whether everything is written. */
    boolean review() {
        writeFailure = unwritten.isEmpty() ? null : cutTornTail();
        while (writeFailure == null && !unwritten.isEmpty() && write(unwritten.element())) {
            unwrittenBytes -= unwritten.remove().length();
        }
        checkRoom();
        largestWrite = 0;
        return unwritten.isEmpty();
    }

    /** Returns why that failed, or null. */
    private @Nullable IOException cutTornTail() {
        try {
            channel.truncate(size);
            return null;
        } catch (IOException e) {
            return e;
        }
    }

    /** Any thread of the server's may call it. */
    void sync() throws IOException {
        channel.force(false);
    }

    private boolean write(Bytes bytes) {
        try {
            for (int done = 0; done < bytes.length(); done += StagedFile.MAX_WRITE_BYTES) {
                appender.write(
                        bytes.array(),
                        bytes.offset() + done,
                        Math.min(StagedFile.MAX_WRITE_BYTES, bytes.length() - done));
            }
            size += bytes.length();
            return true;
        } catch (IOException e) {
            writeFailure = e;
            return false;
        }
    }

    /**
     * Checks the free disk space. A write can be refused cleanly only before it runs, so refusals start while a little
     * is left.
     */
    private void checkRoom() {
        try {
            long total = disk.getTotalSpace(); // zero where the file system does not tell
            long reserve = Math.min(MAX_RESERVE_BYTES + 2L * largestWrite, total / RESERVE_PARTS);
            long room = total == 0 ? Long.MAX_VALUE : disk.getUsableSpace() - reserve;
            nearlyFull = room < 0;
            uncheckedRoom = room / 2;
        } catch (IOException e) {
            nearlyFull = false; // the next write will tell
            uncheckedRoom = MAX_RESERVE_BYTES;
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            appender.close();
        }
    }
}
