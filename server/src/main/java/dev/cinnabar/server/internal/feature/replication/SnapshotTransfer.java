package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.rdb.Receiver;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Takes a snapshot from the thread that encodes it to one replica's connection, which the engine thread writes. */
abstract class SnapshotTransfer implements Receiver {
    private static final int PIECE_BYTES = 128 * 1024;

    final Replica replica;
    /** Whether the payload has begun, after which nothing else may be sent until its end. */
    boolean isUnderWay;

    boolean isWritten;

    private SnapshotTransfer(Replica replica) {
        this.replica = replica;
    }

    /** Sends the bytes as they come, between two copies of a random mark. */
    static SnapshotTransfer direct(Replica replica, Scheduler scheduler) {
        return new Direct(replica, scheduler);
    }

    /** Sends the length first, and so has to wait for the last byte. */
    static SnapshotTransfer through(Spool spool, Replica replica) {
        return new Spooled(replica, spool);
    }

    /** Adds the next piece to {@code output}, if there is one yet. Returns false once the last has been added. */
    abstract boolean feed(RespWriter output) throws IOException;

    abstract void close() throws IOException;

    @Override
    public void begin() {
        replica.snapshotBegins();
    }

    @Override
    public void ended(@Nullable IOException failure) {
        if (failure == null) {
            isWritten = true;
            replica.session.link().needsFlush();
        } else {
            replica.drop("its snapshot has failed: " + failure.getMessage());
        }
    }

    private static final class Direct extends SnapshotTransfer {
        private static final int QUEUED_PIECES = 16;

        private final BlockingQueue<Bytes> pieces = new ArrayBlockingQueue<>(QUEUED_PIECES);
        private final AtomicBoolean awaited = new AtomicBoolean(true);
        private final String mark = Digests.randomId();
        private final Scheduler scheduler;
        private volatile boolean closed;

        Direct(Replica replica, Scheduler scheduler) {
            super(replica);
            this.scheduler = scheduler;
        }

        @Override
        public void write(Bytes bytes) throws IOException {
            try {
                for (int at = 0; at < bytes.length() && !closed; at += PIECE_BYTES) {
                    pieces.put(bytes.slice(at, Math.min(bytes.length(), at + PIECE_BYTES))
                            .copy());
                    if (awaited.getAndSet(false)) {
                        scheduler.post(replica.session.link()::needsFlush);
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the server is shutting down");
            }
        }

        @Override
        boolean feed(RespWriter output) {
            Bytes piece = pieces.poll();
            if (piece == null) {
                awaited.set(true);
                piece = pieces.poll(); // it may have come before the flag was seen
            }
            if (piece != null) {
                if (!isUnderWay) {
                    isUnderWay = true;
                    output.line('$', Bytes.of("EOF:" + mark));
                }
                output.raw(piece);
            } else if (isWritten) {
                output.raw(Bytes.of(mark));
                return false;
            }
            return true;
        }

        @Override
        void close() {
            closed = true;
            pieces.clear(); // which frees a writer that waits for room
        }
    }

    private static final class Spooled extends SnapshotTransfer {
        private final Spool spool;
        private final byte[] piece = new byte[PIECE_BYTES];

        Spooled(Replica replica, Spool spool) {
            super(replica);
            this.spool = spool;
        }

        @Override
        public void write(Bytes bytes) throws IOException {
            spool.append(bytes);
        }

        @Override
        boolean feed(RespWriter output) throws IOException {
            if (!isWritten) {
                return true;
            }
            if (!isUnderWay) {
                isUnderWay = true;
                output.line('$', Bytes.of(spool.size()));
            }
            int count = spool.read(piece, 0, piece.length);
            output.raw(new Bytes(piece, 0, Math.max(0, count)));
            return count >= 0;
        }

        @Override
        void close() throws IOException {
            spool.close();
        }
    }
}
