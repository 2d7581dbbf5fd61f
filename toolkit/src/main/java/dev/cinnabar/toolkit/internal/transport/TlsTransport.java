package dev.cinnabar.toolkit.internal.transport;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** TLS over another transport. The engine that it is given decides what is verified. */
public final class TlsTransport implements Transport {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
    private static final int RECORDS_PER_BUFFER = 4;

    private final Transport socket;
    private final SSLEngine engine;

    // Between calls, each buffer's remaining bytes are those that wait to be passed on.
    private final ByteBuffer received;
    private ByteBuffer decrypted;
    private boolean mayHoldRecord;

    /** The reading thread sends too, when the server asks for new keys. */
    private final Object sending = new Object();

    private ByteBuffer encrypted;

    private TlsTransport(Transport socket, SSLEngine engine) {
        this.socket = socket;
        this.engine = engine;
        int recordBytes = engine.getSession().getPacketBufferSize();
        received = ByteBuffer.allocate(RECORDS_PER_BUFFER * recordBytes).flip();
        encrypted = ByteBuffer.allocate(RECORDS_PER_BUFFER * recordBytes).flip();
        decrypted = ByteBuffer.allocate(recordBytes).flip();
    }

    /** Blocks until the handshake is complete. */
    public static Transport handshake(Transport socket, SSLEngine engine, Deadline deadline) throws IOException {
        TlsTransport tls = new TlsTransport(socket, engine);
        engine.beginHandshake();
        tls.answerEngine();
        while (engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            long remaining = deadline.remainingNanos();
            if (!tls.decryptRecord()) {
                socket.awaitReadable(tls.write(NOTHING) ? remaining : 0);
                tls.receive();
            }
        }
        return tls;
    }

    @Override
    public void read(ByteBuffer into) throws IOException {
        if (!mayHoldRecord && !decrypted.hasRemaining()) {
            receive();
        }
        int before = into.position();
        while (into.hasRemaining() && (decrypted.hasRemaining() || decryptRecord())) {
            int count = Math.min(into.remaining(), decrypted.remaining());
            into.put(decrypted.array(), decrypted.position(), count);
            decrypted.position(decrypted.position() + count);
        }
        // Replies that came before the server's farewell are delivered first.
        if (into.position() == before && engine.isInboundDone()) {
            throw new EOFException("The server closed the connection");
        }
    }

    @Override
    public boolean hasBufferedInput() {
        return mayHoldRecord || decrypted.hasRemaining() || socket.hasBufferedInput() || engine.isInboundDone();
    }

    private void receive() throws IOException {
        socket.read(received.compact());
        mayHoldRecord = received.flip().hasRemaining();
    }

    /** Returns whether a whole record was there. */
    private boolean decryptRecord() throws IOException {
        if (!mayHoldRecord) {
            return false;
        }
        Status status = engine.unwrap(received, decrypted.compact()).getStatus();
        decrypted.flip();
        if (status == Status.BUFFER_OVERFLOW) {
            decrypted = doubled(decrypted);
        } else if (status == Status.OK) {
            answerEngine();
        } else if (status == Status.CLOSED && engine.getHandshakeStatus() == HandshakeStatus.NEED_UNWRAP) {
            throw new EOFException("The server closed the connection");
        }
        boolean whole = status == Status.OK || status == Status.BUFFER_OVERFLOW;
        mayHoldRecord = whole && received.hasRemaining();
        return whole;
    }

    /** Does what a handshake, a session ticket or a change of keys needs before more can be read. */
    private void answerEngine() throws IOException {
        while (true) {
            HandshakeStatus status = engine.getHandshakeStatus();
            if (status == HandshakeStatus.NEED_TASK) {
                for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
                    task.run();
                }
            } else if (status == HandshakeStatus.NEED_WRAP) {
                synchronized (sending) {
                    encryptRecord(NOTHING);
                    socket.write(encrypted); // What does not fit leaves with the next request or heartbeat.
                }
            } else {
                return;
            }
        }
    }

    @Override
    public boolean write(ByteBuffer bytes) throws IOException {
        synchronized (sending) {
            while (socket.write(encrypted)) {
                if (!bytes.hasRemaining()) {
                    return true;
                }
                for (int record = 0; record < RECORDS_PER_BUFFER && bytes.hasRemaining(); record++) {
                    if (!encryptRecord(bytes)) {
                        return false; // The engine must first hear from the server.
                    }
                }
            }
            return false;
        }
    }

    /** Appends a record to {@code encrypted}, and returns whether there was one. */
    private boolean encryptRecord(ByteBuffer bytes) throws SSLException {
        while (true) {
            SSLEngineResult result =
                    engine.wrap(bytes, encrypted.position() == 0 ? withRoom(encrypted) : encrypted.compact());
            encrypted.flip();
            if (result.getStatus() == Status.CLOSED) {
                throw new SSLException("The TLS session is closed");
            }
            if (result.getStatus() == Status.OK) {
                return result.bytesProduced() > 0;
            }
            encrypted = doubled(encrypted);
        }
    }

    /** Opens a buffer whose bytes start at zero for appending, without copying them. */
    private static ByteBuffer withRoom(ByteBuffer buffer) {
        return buffer.position(buffer.limit()).limit(buffer.capacity());
    }

    private static ByteBuffer doubled(ByteBuffer buffer) {
        return ByteBuffer.allocate(2 * buffer.capacity()).put(buffer).flip();
    }

    @Override
    public void awaitReadable(long nanos) throws IOException {
        if (!hasBufferedInput()) {
            socket.awaitReadable(nanos);
        }
    }

    @Override
    public boolean poll(long nanos) throws IOException {
        return hasBufferedInput() || socket.poll(nanos);
    }

    @Override
    public void attach(EventLoop loop, Runnable onReady) throws IOException {
        socket.attach(loop, onReady);
    }

    @Override
    public void watch(boolean reads, boolean writes) {
        socket.watch(reads, writes);
    }

    @Override
    public void close() {
        socket.close();
    }
}
