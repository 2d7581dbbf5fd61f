package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.SharedBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * What a connection has to send: its session's own output, with published messages and borrowed values in between. The line end after each message is
 * in the session's output, so that is empty only when everything has been sent.
 */
final class OutputQueue {
    /** {@code position} counts the session's own bytes that go out before the message. */
    private record Insertion(long position, SharedBytes message) {}

    private final RespWriter own;
    private final ArrayDeque<Insertion> insertions = new ArrayDeque<>(0);
    private long ownBytesSent;
    private int firstMessageSent;
    private long sharedBytes;

    OutputQueue(RespWriter own) {
        this.own = own;
    }

    /** Puts a message at a mark in what the session has written. */
    void add(SharedBytes message, int mark) {
        Insertion insertion = new Insertion(ownBytesSent + mark, message);
        message.hold();
        insertions.add(insertion);
        sharedBytes += message.countedBytes();
    }

    /** The {@link SharedBytes#countedBytes} of the messages that are not yet fully sent. */
    long sharedBytes() {
        return sharedBytes;
    }

    /** Puts as many of the next bytes into {@code target} as fit, and returns how many. They stay here until {@link #consume}. */
    int copyTo(ByteBuffer target) throws IOException {
        int start = target.position();
        int ownAt = 0;
        if (!insertions.isEmpty()) {
            int messageAt = firstMessageSent;
            for (Insertion insertion : insertions) {
                int position = (int) (insertion.position - ownBytesSent);
                Bytes message = insertion.message.bytes();
                if (message == null) {
                    throw new IOException("no room for an unsent reply");
                }
                put(target, own.array(), own.offset() + ownAt, position - ownAt);
                put(target, message.array(), message.offset() + messageAt, message.length() - messageAt);
                ownAt = position;
                messageAt = 0;
                if (!target.hasRemaining()) {
                    break;
                }
            }
        }
        put(target, own.array(), own.offset() + ownAt, own.size() - ownAt);
        return target.position() - start;
    }

    void consume(int bytes) {
        int left = bytes;
        while (left > 0 && !insertions.isEmpty()) {
            Insertion first = insertions.element();
            int before = (int) Math.min(left, first.position - ownBytesSent);
            consumeOwn(before);
            int length = first.message.length();
            int within = Math.min(left - before, length - firstMessageSent);
            firstMessageSent += within;
            left -= before + within;
            if (firstMessageSent == length) {
                dropFirst();
            }
        }
        consumeOwn(left);
    }

    /** Lets go of the messages, for a session whose output has been abandoned. */
    void dropMessages() {
        while (!insertions.isEmpty()) {
            dropFirst();
        }
    }

    private void consumeOwn(int bytes) {
        own.consume(bytes);
        ownBytesSent += bytes;
    }

    private void dropFirst() {
        SharedBytes message = insertions.remove().message;
        message.release();
        sharedBytes -= message.countedBytes();
        firstMessageSent = 0;
    }

    private static void put(ByteBuffer target, byte[] source, int offset, int length) {
        target.put(source, offset, Math.min(length, target.remaining()));
    }
}
