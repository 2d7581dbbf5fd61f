package dev.cinnabar.toolkit.internal.transport;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TCP or Unix socket. The channel is never in blocking mode, in which an interrupt would close it: a caller waits on a
 * selector of the socket's own.
 */
public final class SocketTransport implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(SocketTransport.class);
    private static final int MIN_BUFFER_BYTES = 16 << 10;
    private static final int MAX_BUFFER_BYTES = 256 << 10;

    private final SocketChannel channel;
    private final Selector selector;

    // Given a heap buffer, the JDK would keep a native copy of it for every thread that ever called.
    private ByteBuffer input = ByteBuffer.allocateDirect(MIN_BUFFER_BYTES).flip();
    private ByteBuffer output = ByteBuffer.allocateDirect(MIN_BUFFER_BYTES);

    private volatile @Nullable EventLoop loop;
    private volatile @Nullable SelectionKey loopKey;

    private SocketTransport(SocketChannel channel, Selector selector) {
        this.channel = channel;
        this.selector = selector;
    }

    /** Blocks until it is connected. */
    public static Transport connect(SocketAddress address, boolean keepAlive, Deadline deadline) throws IOException {
        boolean tcp = address instanceof InetSocketAddress;
        SocketChannel channel = tcp ? SocketChannel.open() : SocketChannel.open(StandardProtocolFamily.UNIX);
        Selector selector = null;
        try {
            selector = Selector.open();
            channel.configureBlocking(false);
            if (tcp) {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
                channel.setOption(StandardSocketOptions.SO_KEEPALIVE, keepAlive);
                // Closing discards what the kernel still holds, which would otherwise arrive when a partition heals.
                channel.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
            SocketTransport transport = new SocketTransport(channel, selector);
            SelectionKey key = channel.register(selector, SelectionKey.OP_CONNECT);
            channel.connect(address);
            while (!channel.finishConnect()) {
                transport.select(deadline.remainingNanos());
            }
            key.interestOps(SelectionKey.OP_READ);
            return transport;
        } catch (IOException | RuntimeException e) {
            close(selector);
            close(channel);
            throw e;
        }
    }

    @Override
    public void read(ByteBuffer into) throws IOException {
        if (!input.hasRemaining()) {
            receive();
        }
        int count = Math.min(into.remaining(), input.remaining());
        into.put(into.position(), input, input.position(), count).position(into.position() + count);
        input.position(input.position() + count);
    }

    private void receive() throws IOException {
        if (input.limit() == input.capacity() && input.capacity() < MAX_BUFFER_BYTES) {
            input = ByteBuffer.allocateDirect(MAX_BUFFER_BYTES);
        }
        int received = channel.read(input.clear());
        input.flip();
        if (received < 0) {
            throw new EOFException("The server closed the connection");
        }
    }

    @Override
    public boolean poll(long nanos) throws IOException {
        if (nanos > 0 && !input.hasRemaining()) {
            long start = System.nanoTime();
            do {
                receive();
            } while (!input.hasRemaining() && System.nanoTime() - start < nanos);
        }
        return input.hasRemaining();
    }

    @Override
    public boolean hasBufferedInput() {
        return input.hasRemaining();
    }

    @Override
    public boolean write(ByteBuffer bytes) throws IOException {
        if (bytes.remaining() > output.capacity() && output.capacity() < MAX_BUFFER_BYTES) {
            output = ByteBuffer.allocateDirect(MAX_BUFFER_BYTES);
        }
        while (bytes.hasRemaining()) {
            int count = Math.min(output.capacity(), bytes.remaining());
            int written = channel.write(
                    output.clear().put(0, bytes, bytes.position(), count).limit(count));
            bytes.position(bytes.position() + written);
            if (written < count) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void awaitReadable(long nanos) throws IOException {
        if (!hasBufferedInput()) {
            select(nanos);
        }
    }

    private void select(long nanos) throws IOException {
        if (nanos > 0) {
            selector.select(key -> {}, nanos / 1_000_000 + 1);
        }
    }

    @Override
    public void attach(EventLoop eventLoop, Runnable onReady) throws IOException {
        loop = eventLoop;
        loopKey = eventLoop.register(channel, onReady);
    }

    @Override
    public void watch(boolean reads, boolean writes) {
        try {
            requireNonNull(loopKey)
                    .interestOps((reads ? SelectionKey.OP_READ : 0) | (writes ? SelectionKey.OP_WRITE : 0));
        } catch (CancelledKeyException e) {
            // Another thread has closed the socket, so there is nothing to watch.
        }
    }

    @Override
    public void close() {
        close(selector);
        close(channel);
        EventLoop attached = loop;
        if (attached != null) {
            attached.execute(() -> {}); // The socket stays open until the loop's selector has run again.
        }
    }

    private static void close(@Nullable Closeable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a socket", e);
        }
    }
}
