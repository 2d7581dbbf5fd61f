package dev.cinnabar.toolkit.internal.protocol;

import dev.cinnabar.toolkit.internal.transport.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Gathers requests as RESP, to leave in one write. */
public final class RequestWriter {
    private static final int INITIAL_BYTES = 4 << 10;
    private static final int MAX_KEPT_BYTES = 2 << 20;
    private static final int MAX_HEADER_BYTES = 13;

    private ByteBuffer buffer = ByteBuffer.allocate(INITIAL_BYTES);
    private byte[] bytes = buffer.array();
    private int size;

    /** Makes room for so many more bytes at once. */
    void reserve(long more) {
        if (size + more > bytes.length) {
            int capacity = Math.toIntExact(Math.max(size + more, Math.min(2L * bytes.length, MAX_KEPT_BYTES)));
            buffer = ByteBuffer.allocate(capacity).put(0, bytes, 0, size).position(buffer.position());
            bytes = buffer.array();
        }
    }

    void beginRequest(int words) {
        reserve(MAX_HEADER_BYTES);
        size = header('*', words);
    }

    void word(byte[] word) {
        reserve(word.length + MAX_HEADER_BYTES + 2L);
        int at = header('$', word.length);
        System.arraycopy(word, 0, bytes, at, word.length);
        size = endLine(at + word.length);
    }

    /** Writes at the end, and returns the new end. */
    private int header(char type, int count) {
        byte[] into = bytes;
        into[size] = (byte) type;
        int last = size + 1;
        for (int rest = count; rest >= 10; rest /= 10) {
            last++;
        }
        int at = last;
        int rest = count;
        for (; rest >= 10; rest /= 10) {
            into[at--] = (byte) ('0' + rest % 10);
        }
        into[at] = (byte) ('0' + rest);
        return endLine(last + 1);
    }

    private int endLine(int at) {
        bytes[at] = '\r';
        bytes[at + 1] = '\n';
        return at + 2;
    }

    /** Returns whether everything has left. If not, the next flush goes on from there. */
    public boolean flush(Transport transport) throws IOException {
        if (!transport.write(buffer.limit(size))) {
            return false;
        }
        if (bytes.length > MAX_KEPT_BYTES) {
            buffer = ByteBuffer.allocate(INITIAL_BYTES);
            bytes = buffer.array();
        }
        buffer.clear();
        size = 0;
        return true;
    }
}
