package dev.cinnabar.server.internal.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/**
 * TLS on a socket. Records are encrypted and decrypted in a buffer that all connections of a thread share; a connection keeps only
 * the start of a record that has not fully arrived, and records that the socket has not yet taken.
 */
final class TlsTransport extends Transport {
    /** Room for one transfer and the overhead of its records. */
    private static final int SCRATCH_BYTES = Turn.TRANSFER_BYTES + 48 * 1024;

    /** Only the server's own threads use TLS, so these buffers end with the server. */
    private static final ThreadLocal<ByteBuffer> SCRATCH =
            ThreadLocal.withInitial(() -> ByteBuffer.allocate(SCRATCH_BYTES));

    /** A peer can provoke messages, such as key updates, and never read them. */
    private static final int MAX_UNSENT_BYTES = 1 << 20;

    private final SSLEngine tls;
    private ByteBuffer partialRecord = nothing();
    private ByteBuffer unsent = nothing();
    private volatile boolean established;

    TlsTransport(SocketChannel channel, SSLEngine tls) throws SSLException {
        super(channel);
        this.tls = tls;
        tls.beginHandshake();
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        // Plain text is never longer than its records, so all that is taken from the socket fits the target.
        ByteBuffer scratch = SCRATCH.get();
        scratch.clear().limit(Math.min(target.remaining(), SCRATCH_BYTES)).put(partialRecord);
        boolean ended = tls.isInboundDone() || channel.read(scratch) < 0;
        ByteBuffer records = scratch.flip();
        int start = target.position();
        while (records.hasRemaining() && !tls.isInboundDone()) {
            SSLEngineResult result = tls.unwrap(records, target);
            if (result.getStatus() != SSLEngineResult.Status.OK) {
                break; // also for an overflow: the JDK wants room for the last record before it has all arrived
            }
            note(result);
            if (!handshake() && result.bytesConsumed() == 0) {
                break;
            }
        }
        partialRecord = keep(records);
        int received = target.position() - start;
        return received == 0 && (ended || tls.isInboundDone()) ? -1 : received;
    }

    /** Takes the handshake as far as it goes without input, and says whether there was anything to do. */
    private boolean handshake() throws IOException {
        for (boolean acted = false; ; acted = true) {
            switch (tls.getHandshakeStatus()) {
                case NEED_TASK -> {
                    if (established && !tls.getSession().getProtocol().equals("TLSv1.3")) {
                        throw new SSLException(
                                "renegotiation is not allowed"); // a peer could use it to exhaust the CPU
                    }
                    tls.getDelegatedTask().run();
                }
                case NEED_WRAP -> {
                    if (!queueOwnRecord()) {
                        return acted;
                    }
                }
                default -> {
                    return acted;
                }
            }
        }
    }

    private boolean queueOwnRecord() throws SSLException {
        ByteBuffer record = ByteBuffer.allocate(tls.getSession().getPacketBufferSize());
        SSLEngineResult result = tls.wrap(nothing(), record);
        note(result);
        if (unsent.remaining() > MAX_UNSENT_BYTES) {
            throw new SSLException("the peer does not read");
        }
        unsent = ByteBuffer.allocate(unsent.remaining() + record.position())
                .put(unsent)
                .put(record.flip())
                .flip();
        return result.bytesProduced() > 0;
    }

    private void note(SSLEngineResult result) {
        if (result.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.FINISHED) {
            established = true;
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        if (!flush() || !established) {
            return 0;
        }
        int start = source.position();
        ByteBuffer scratch = SCRATCH.get().clear();
        for (boolean fits = true; fits && source.hasRemaining(); ) {
            SSLEngineResult result = tls.wrap(source, scratch);
            if (result.getStatus() == SSLEngineResult.Status.CLOSED) {
                throw new SSLException("the peer has closed the connection");
            }
            fits = result.bytesProduced() > 0;
        }
        channel.write(scratch.flip());
        unsent = keep(scratch);
        return source.position() - start;
    }

    @Override
    public boolean flush() throws IOException {
        if (!established) {
            handshake();
        }
        if (unsent.hasRemaining()) {
            channel.write(unsent);
            unsent = unsent.hasRemaining() ? unsent : nothing();
        }
        return !unsent.hasRemaining();
    }

    @Override
    public boolean isEstablished() {
        return established;
    }

    @Override
    public void close() throws IOException {
        try {
            tls.closeOutbound();
            handshake();
            channel.write(unsent);
        } catch (IOException alreadyGone) {
            // The closing alert is optional, so a failure to send it is ignored.
        } finally {
            channel.close();
        }
    }

    private static ByteBuffer keep(ByteBuffer rest) {
        return ByteBuffer.allocate(rest.remaining()).put(rest).flip();
    }

    private static ByteBuffer nothing() {
        return ByteBuffer.allocate(0);
    }
}
