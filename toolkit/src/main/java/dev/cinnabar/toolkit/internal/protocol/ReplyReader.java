package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.internal.transport.Transport;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses replies from bytes that arrive in any pieces. It reads RESP2, which gives a reply the same shape on every server
 * and the shape that scripts see. Of RESP3 it reads what a subscriber is sent: pushes, nulls and the answer to HELLO.
 */
public final class ReplyReader {
    private static final int BUFFER_BYTES = 16 << 10;
    private static final int MAX_LINE_BYTES = 16 << 20;
    private static final int MAX_LENGTH = 1 << 30;
    private static final int CRLF_BYTES = 2;
    private static final int SAFE_DIGITS = 18;

    private record OpenArray(
            List<Reply> items, int size, @Nullable OpenArray parent) {}

    private ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    private byte[] bytes = buffer.array();
    private int start;
    private int end;

    /** How many bytes after {@code start} are known to hold no line end. */
    private int searched;

    private @Nullable OpenArray open;
    private @Nullable String errorInArray;

    /** A string that has not arrived whole. It is read into its own array, so that the buffer need not grow. */
    private @Nullable ByteBuffer string;

    /** Reads once. Call {@link #next} until it gives null before calling this again. */
    public void fill(Transport transport) throws IOException {
        if (string != null && string.hasRemaining()) {
            transport.read(string);
            return;
        }
        if (start > 0) {
            System.arraycopy(bytes, start, bytes, 0, end - start);
            end -= start;
            start = 0;
        } else if (end == bytes.length) {
            if (end >= MAX_LINE_BYTES) {
                throw notResp("a line is longer than 16 MB");
            }
            bytes = Arrays.copyOf(bytes, 2 * end);
            buffer = ByteBuffer.wrap(bytes);
        }
        transport.read(buffer.clear().position(end));
        end = buffer.position();
    }

    /** The next reply, or null if it has not arrived whole. */
    @Nullable
    public Reply next() throws ProtocolException {
        while (true) {
            Reply item;
            if (string != null) {
                item = finishString(string);
                if (item == null) {
                    return null;
                }
            } else {
                int lineEnd = findLineEnd();
                if (lineEnd < 0) {
                    return null;
                }
                item = readLine(lineEnd);
            }
            Reply whole = item == null ? null : add(item);
            if (whole != null) {
                return whole;
            }
        }
    }

    /** The index of the line's CR, or -1. */
    private int findLineEnd() {
        for (int at = start + searched; at < end - 1; at++) {
            if (bytes[at] == '\r' && bytes[at + 1] == '\n') {
                searched = 0;
                return at;
            }
        }
        searched = Math.max(0, end - 1 - start);
        return -1;
    }

    /** Returns null if the line only begins a string or an array. */
    private @Nullable Reply readLine(int lineEnd) throws ProtocolException {
        byte type = bytes[start];
        int from = start + 1;
        start = lineEnd + CRLF_BYTES;
        return switch (type) {
            case ':' -> new Reply(number(from, lineEnd));
            case '+' -> new Reply(Arrays.copyOfRange(bytes, from, lineEnd));
            case '-' -> error(new String(bytes, from, lineEnd - from, UTF_8));
            case '$' -> beginString(length(from, lineEnd));
            case '*', '>' -> beginArray(length(from, lineEnd));
            case '%' -> beginArray(2 * Math.min(length(from, lineEnd), MAX_LENGTH / 2));
            case '_' -> Reply.NIL;
            default -> throw notResp("a reply begins with the byte " + (type & 0xff));
        };
    }

    private Reply error(String message) {
        if (open == null) {
            return Reply.error(message, true);
        }
        if (errorInArray == null) {
            errorInArray = message;
        }
        return Reply.NIL;
    }

    private @Nullable Reply beginString(int length) throws ProtocolException {
        if (length < 0) {
            return Reply.NIL;
        }
        if (end - start < length + CRLF_BYTES) {
            string = ByteBuffer.allocate(length);
            return null;
        }
        start += length;
        return endString(Arrays.copyOfRange(bytes, start - length, start));
    }

    @SuppressWarnings("ByteBufferBackingArray") // It was allocated here, at the string's length.
    private @Nullable Reply finishString(ByteBuffer partial) throws ProtocolException {
        int count = Math.min(partial.remaining(), end - start);
        partial.put(bytes, start, count);
        start += count;
        if (end - start < CRLF_BYTES) {
            return null;
        }
        string = null;
        return endString(partial.array());
    }

    private Reply endString(byte[] value) throws ProtocolException {
        if (bytes[start] != '\r' || bytes[start + 1] != '\n') {
            throw notResp("a string is longer than announced");
        }
        start += CRLF_BYTES;
        return new Reply(value);
    }

    private @Nullable Reply beginArray(int size) {
        if (size <= 0) {
            return size < 0 ? Reply.NIL : new Reply(List.of());
        }
        open = new OpenArray(new ArrayList<>(Math.min(size, 1024)), size, open);
        return null;
    }

    /** Returns the reply that this item completes, if any. */
    private @Nullable Reply add(Reply item) {
        Reply finished = item;
        for (OpenArray array = open; array != null; array = open) {
            array.items.add(finished);
            if (array.items.size() < array.size) {
                return null;
            }
            finished = new Reply(array.items);
            open = array.parent;
        }
        if (errorInArray != null) {
            finished = Reply.error(errorInArray, false);
            errorInArray = null;
        }
        return finished;
    }

    private int length(int from, int to) throws ProtocolException {
        long length = number(from, to);
        if (length < -1 || length > MAX_LENGTH) {
            throw notResp("a length is " + length);
        }
        return (int) length;
    }

    private long number(int from, int to) throws ProtocolException {
        boolean negative = bytes[from] == '-';
        int first = negative ? from + 1 : from;
        if (first == to) {
            throw notResp("a number has no digits");
        }
        try {
            boolean mayOverflow = to - first > SAFE_DIGITS;
            long negated = 0; // It is summed as a negative, since Long.MIN_VALUE cannot be negated.
            for (int at = first; at < to; at++) {
                int digit = bytes[at] - '0';
                if (digit < 0 || digit > 9) {
                    throw notResp("a number holds the byte " + (bytes[at] & 0xff));
                }
                negated =
                        mayOverflow ? Math.subtractExact(Math.multiplyExact(negated, 10), digit) : negated * 10 - digit;
            }
            return negative ? negated : Math.negateExact(negated);
        } catch (ArithmeticException e) {
            throw notResp("a number is too large");
        }
    }

    private static ProtocolException notResp(String detail) {
        return new ProtocolException("The server does not answer as Redis does: " + detail);
    }
}
