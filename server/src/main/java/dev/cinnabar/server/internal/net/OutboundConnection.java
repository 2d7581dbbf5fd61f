package dev.cinnabar.server.internal.net;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.Session;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connection that this server has opened, for a short exchange after which it may become a session. */
public final class OutboundConnection implements EventLoop.Ready {
    private static final int READS_PER_TURN = 16;

    /** Called on the engine thread, and never after {@link #close}. */
    public interface Listener {
        void connected();

        /** The bytes are valid only during the call. */
        void received(Bytes bytes) throws IOException;

        void failed(String reason);
    }

    private final Dialer dialer;
    private final Listener listener;
    private final RespWriter unsent = new RespWriter();
    private volatile @Nullable SocketChannel channel;
    private volatile boolean done;
    private @Nullable Transport transport;
    private @Nullable SelectionKey key;
    private boolean reading = true;

    OutboundConnection(Dialer dialer, Listener listener) {
        this.dialer = dialer;
        this.listener = listener;
    }

    /** Runs on a thread of its own, because Java can only look up a name by blocking. */
    void connect(String host, int port, String source, boolean secure) {
        try {
            SocketChannel opened = SocketChannel.open();
            channel = opened;
            if (done) {
                opened.close();
                return;
            }
            if (!source.isEmpty()) {
                opened.bind(new InetSocketAddress(InetAddress.getByName(source), 0));
            }
            opened.connect(new InetSocketAddress(InetAddress.getByName(host), port));
            opened.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            dialer.engine.scheduler().post(() -> register(opened, host, port, secure));
        } catch (IOException | RuntimeException e) {
            dialer.engine.scheduler().post(() -> fail(e));
        }
    }

    /** The bytes go out in a later turn of the loop. */
    public void send(Bytes bytes) {
        unsent.raw(bytes);
        watch(true);
    }

    /** Leaves whatever comes next in the socket. */
    public void stopReading() {
        reading = false;
        watch(unsent.size() > 0);
    }

    /** Makes the other server a client of this one, whose first requests are in {@code received}. */
    public Session becomeSession(Bytes received) throws IOException {
        Connection connection = new LoopWire(dialer.loop, requireNonNull(transport)).connection();
        done = true;
        channel = null;
        connection.unread(received);
        return connection.session();
    }

    public void close() {
        done = true;
        SocketChannel open = channel;
        try {
            if (open != null) {
                open.close();
            }
        } catch (IOException e) {
            dialer.engine.log().warning("Error closing a connection: " + e.getMessage());
        }
    }

    @Override
    public void onReady(SelectionKey selected, Turn turn) {
        Transport open = requireNonNull(transport);
        try {
            for (int reads = 0; reads < READS_PER_TURN && reading && !done; reads++) {
                int received = open.read(turn.transfer.clear());
                if (received < 0) {
                    throw new EOFException("the connection was closed");
                } else if (received == 0) {
                    break;
                }
                turn.transfer.get(0, turn.input, 0, received);
                listener.received(new Bytes(turn.input, 0, received));
            }
            if (!done) {
                flush(open);
            }
        } catch (IOException | OutOfMemoryError e) {
            fail(e);
        }
    }

    private void flush(Transport open) throws IOException {
        if (unsent.size() > 0 && open.isEstablished()) {
            unsent.consume(open.write(ByteBuffer.wrap(unsent.array(), unsent.offset(), unsent.size())));
        }
        watch(!open.flush() || (unsent.size() > 0 && open.isEstablished()));
    }

    private void register(SocketChannel opened, String host, int port, boolean secure) {
        try {
            if (!done) {
                transport = secure ? dialer.tls.connect(opened, host, port) : new Transport(opened);
                key = opened.register(dialer.loop.selector(), SelectionKey.OP_READ, this);
                listener.connected();
            }
        } catch (IOException | ConfigException e) {
            fail(e);
        }
    }

    private void watch(boolean writing) {
        if (key != null && !done) {
            key.interestOps((reading ? SelectionKey.OP_READ : 0) | (writing ? SelectionKey.OP_WRITE : 0));
            dialer.loop.keysChanged();
        }
    }

    private void fail(Throwable cause) {
        if (!done) {
            close();
            listener.failed(cause.getMessage() == null ? cause.toString() : cause.getMessage());
        }
    }
}
