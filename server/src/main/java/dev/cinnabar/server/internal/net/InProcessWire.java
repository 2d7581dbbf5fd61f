package dev.cinnabar.server.internal.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection from a client in the same JVM. The client has the {@link Channel}, and the two rings stand for a socket's buffers.
 * Requests go through theirs only when they are handed over to the loop.
 */
final class InProcessWire implements Wire {
    final AtomicBoolean isHandedOver = new AtomicBoolean();

    private final InProcessClients callers;
    private final Addresses addresses;
    private final Consumer<Connection> admission;
    private final Runnable onReady;
    private final ByteRing replies = new ByteRing();
    /** Made when it is first needed. */
    private volatile @Nullable ByteRing requests;

    private volatile boolean wantsRoom;
    private volatile boolean closedByClient;
    private volatile boolean closedByServer;
    /** Made in the first turn, so that connecting never waits for the engine. */
    private @Nullable Connection connection;

    private boolean hasNews;

    InProcessWire(InProcessClients callers, Addresses addresses, Consumer<Connection> admission, Runnable onReady) {
        this.callers = callers;
        this.addresses = addresses;
        this.admission = admission;
        this.onReady = onReady;
    }

    /** Called once, by the client. */
    ByteChannel connect() {
        callers.add(this);
        askForTurn();
        return new Channel();
    }

    private void askForTurn() {
        if (!closedByServer && !callers.tryTurn(this, null)) {
            callers.handOver(this);
        }
    }

    boolean isReadyFor(@Nullable ByteBuffer direct) {
        return direct == null || (connection != null && connection.takesInput());
    }

    /** A turn for this wire: runs the requests in {@code direct}, or with null does whatever is waiting. */
    void serve(Turn turn, @Nullable ByteBuffer direct) {
        if (connection == null) {
            connection = new Connection(callers.turns, callers.turns.callerQueue, this, addresses);
            admission.accept(connection);
        }
        Connection open = connection;
        if (direct != null) {
            open.receive(turn, direct);
            return;
        }
        if (hasInput() && open.takesInput()) {
            open.read(turn);
        }
        open.needsFlush(); // which ends in watch, once the connection's running request has ended
    }

    private boolean hasInput() {
        return hasWaitingRequests() || closedByClient;
    }

    private boolean hasWaitingRequests() {
        ByteRing waiting = requests;
        return waiting != null && waiting.size() > 0;
    }

    @Override
    public @Nullable ByteBuffer read(Turn turn) {
        boolean ended = closedByClient; // read first, as requests may still come before it is set
        ByteRing waiting = requests;
        ByteBuffer target = turn.transfer.clear();
        if (waiting != null && waiting.take(target) > 0) {
            announce(); // a writer may be waiting for room
        } else if (ended) {
            return null;
        }
        return target.flip();
    }

    @Override
    public int write(OutputQueue output, Turn turn) throws IOException {
        if (closedByClient && !hasWaitingRequests()) {
            throw new ClosedChannelException();
        }
        int length = output.copyTo(replies.room());
        replies.commit(length);
        hasNews |= length > 0;
        return length;
    }

    @Override
    public boolean isFull() {
        return replies.isFull();
    }

    @Override
    public boolean flush() {
        return true;
    }

    @Override
    public void watch(boolean input, boolean room) {
        if (input && hasInput() && !closedByServer) {
            callers.handOver(this);
        }
        if (room && !wantsRoom) {
            wantsRoom = true;
            hasNews = true; // the client may have emptied the ring before it could see that
        }
        if (hasNews) {
            hasNews = false;
            announce();
        }
    }

    @Override
    public boolean isEstablished() {
        return true;
    }

    @Override
    public void close() {
        closedByServer = true;
        callers.remove(this);
        announce();
    }

    private void announce() {
        try {
            onReady.run();
        } catch (RuntimeException e) {
            callers.turns.engine.log().failure("Error in an in-process client's listener", e);
        }
    }

    /** The client's end. It never blocks, and one thread may read while another writes or closes. */
    private final class Channel implements ByteChannel {
        @Override
        public int write(ByteBuffer source) throws IOException {
            requireOpen();
            if (closedByServer) {
                throw new IOException("The server has closed the connection");
            }
            int start = source.position();
            int limit = source.limit();
            for (boolean ran = true; ran && source.hasRemaining() && !hasWaitingRequests(); ) {
                int end = source.position() + Math.min(source.remaining(), Turn.TRANSFER_BYTES);
                ran = callers.tryTurn(InProcessWire.this, source.limit(end));
                if (ran) {
                    source.position(end);
                }
                source.limit(limit);
            }
            if (source.hasRemaining()) {
                handOver(source);
            }
            return source.position() - start;
        }

        private void handOver(ByteBuffer source) {
            ByteRing waiting = requests;
            if (waiting == null) {
                waiting = new ByteRing();
                requests = waiting;
            }
            waiting.put(source);
            callers.handOver(InProcessWire.this);
        }

        @Override
        public int read(ByteBuffer target) throws IOException {
            requireOpen();
            boolean ended = closedByServer; // read first, as replies may still come before it is set
            int length = replies.take(target);
            if (wantsRoom && replies.size() == 0) {
                wantsRoom = false;
                askForTurn();
                length += replies.take(target);
            }
            return length == 0 && ended && target.hasRemaining() ? -1 : length;
        }

        private void requireOpen() throws ClosedChannelException {
            if (closedByClient) {
                throw new ClosedChannelException();
            }
        }

        @Override
        public boolean isOpen() {
            return !closedByClient;
        }

        @Override
        public void close() {
            if (!closedByClient) {
                closedByClient = true;
                askForTurn();
            }
        }
    }
}
