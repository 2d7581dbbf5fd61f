package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.feature.persistence.Persistence;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;

/** Holds a snapshot, in memory or in a file. It is written completely and then read. */
abstract class Spool extends InputStream {
    private long size;

    /** In the data folder, or if the server has none in the system's. The file has no name while it is open. */
    static Spool onDisk(Persistence persistence) throws IOException {
        Path file = persistence.hasFolder()
                ? persistence.temporaryFile("sync-" + Digests.randomId())
                : Files.createTempFile("cinnabar-sync-", null);
        return new OnDisk(FileChannel.open(
                file,
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE));
    }

    static Spool inMemory() {
        return new InMemory();
    }

    final void append(Bytes bytes) throws IOException {
        if (bytes.length() > 0) {
            store(bytes);
            size += bytes.length();
        }
    }

    final long size() {
        return size;
    }

    abstract void store(Bytes bytes) throws IOException;

    @Override
    public abstract int read(byte[] target, int at, int length) throws IOException;

    @Override
    public final int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    private static final class OnDisk extends Spool {
        private final FileChannel file;
        private long readTo;

        OnDisk(FileChannel file) {
            this.file = file;
        }

        @Override
        void store(Bytes bytes) throws IOException {
            ByteBuffer rest = ByteBuffer.wrap(bytes.array(), bytes.offset(), bytes.length());
            while (rest.hasRemaining()) {
                file.write(rest);
            }
        }

        @Override
        public int read(byte[] target, int at, int length) throws IOException {
            int count = file.read(ByteBuffer.wrap(target, at, length), readTo);
            readTo += Math.max(0, count);
            return count;
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    /** Lets go of each piece once it is read, so a load needs little more memory than its result. */
    private static final class InMemory extends Spool {
        private final ArrayDeque<ByteBuffer> pieces = new ArrayDeque<>();

        @Override
        void store(Bytes bytes) {
            pieces.add(ByteBuffer.wrap(bytes.toArray()));
        }

        @Override
        public int read(byte[] target, int at, int length) {
            ByteBuffer piece = pieces.peek();
            if (piece == null) {
                return -1;
            }
            int count = Math.min(length, piece.remaining());
            if (!piece.get(target, at, count).hasRemaining()) {
                pieces.remove();
            }
            return count;
        }

        @Override
        public void close() {
            pieces.clear();
        }
    }
}
