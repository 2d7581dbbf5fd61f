package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.ReplyReader;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** A connection to another server on which every wait, also one to write, has a time-out. */
final class MigrationTarget implements Closeable {
    private static final int BUFFER_BYTES = 64 * 1024;

    private final long timeoutMillis;
    private final RespWriter unsent = new RespWriter();
    private final ReplyReader replies = new ReplyReader(BUFFER_BYTES, "its reply is too long");
    private final ByteBuffer received = ByteBuffer.allocate(BUFFER_BYTES).flip();
    private final Selector selector = Selector.open();
    private final SocketChannel channel = SocketChannel.open();

    MigrationTarget(long timeoutMillis) throws IOException {
        this.timeoutMillis = timeoutMillis;
    }

    void connect(String host, int port) throws IOException {
        try {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            if (!channel.connect(new InetSocketAddress(host, port))) {
                await(SelectionKey.OP_CONNECT);
                channel.finishConnect();
            }
        } catch (IllegalArgumentException e) {
            throw new IOException("no such address", e);
        }
    }

    void send(Args request) throws IOException {
        unsent.request(request);
        if (unsent.isAbandoned()) {
            throw new IOException("the value does not fit in memory a second time");
        } else if (unsent.size() >= BUFFER_BYTES) {
            flush();
        }
    }

    /** Sends what is waiting, and reads a reply of one line. */
    String readLine() throws IOException {
        flush();
        String line = null;
        while (line == null) {
            while (!received.hasRemaining()) {
                await(SelectionKey.OP_READ);
                if (channel.read(received.clear()) < 0) {
                    throw new EOFException("it closed the connection");
                }
                received.flip();
            }
            line = replies.next(received.get());
        }
        return line;
    }

    private void flush() throws IOException {
        while (unsent.size() > 0) {
            int length = Math.min(unsent.size(), BUFFER_BYTES);
            int sent = channel.write(ByteBuffer.wrap(unsent.array(), unsent.offset(), length));
            unsent.consume(sent);
            if (sent < length) {
                await(SelectionKey.OP_WRITE);
            }
        }
    }

    private void await(int operation) throws IOException {
        channel.register(selector, operation);
        if (selector.select(ready -> {}, timeoutMillis) == 0) {
            throw new SocketTimeoutException("timed out");
        }
    }

    @Override
    public void close() throws IOException {
        try (selector) {
            channel.close();
        }
    }
}
