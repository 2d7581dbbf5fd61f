package dev.cinnabar.server.internal.base.resp;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses one client's requests in place. For a request that has not fully arrived it remembers how far it has checked,
 * so a large request costs time in proportion to its size however it is cut up, and a declared length allocates nothing.
 */
public final class RequestParser {
    /** The result for a request that has not fully arrived. Offer it again, from its start, with more bytes. */
    public static final int INCOMPLETE = -1;

    public static final int MAX_LINE_BYTES = 64 * 1024;
    private static final int MAX_ARGUMENTS_BEFORE_AUTH = 10;
    private static final int MAX_BULK_BYTES_BEFORE_AUTH = 16 * 1024;

    private static final int CRLF = '\n' << 8 | '\r';
    private static final int ONE_DIGIT_HEADER = CRLF << 16 | '0' << 8 | '$';
    private static final long TWO_DIGIT_HEADER = (long) CRLF << 24 | '0' << 16 | '0' << 8 | '$';

    private long maxBulkBytes = Integer.MAX_VALUE;
    private boolean authenticated = true;
    private boolean quoteEndsWord;

    private int checkedBytes;
    private long uncheckedArguments;
    /** The number on the line that {@link #header} read last. */
    private long declared;

    public void limit(long newMaxBulkBytes, boolean isAuthenticated) {
        maxBulkBytes = newMaxBulkBytes;
        authenticated = isAuthenticated;
    }

    /** Sets whether an inline request may have no text straight after a closing quote. */
    public void setQuoteEndsWord(boolean value) {
        quoteEndsWord = value;
    }

    /**
     * Parses the request at {@code start} into {@code args}, which is left empty for an empty request.
     *
     * @return the position after the request, or {@link #INCOMPLETE}
     * @throws CommandException for a malformed request, after which the connection must close
     */
    public int parse(byte[] input, int start, int limit, Args args) {
        if (checkedBytes > 0
                && bulks(input, start, start + checkedBytes, limit, uncheckedArguments, null) == INCOMPLETE) {
            return INCOMPLETE;
        }
        checkedBytes = 0;
        args.clear();
        if (input[start] != '*') {
            return inline(input, start, limit, args);
        }
        int first = header(input, start + 1, limit, "mbulk");
        if (first == INCOMPLETE) {
            return INCOMPLETE;
        }
        if (declared == Long.MIN_VALUE || declared > Integer.MAX_VALUE) {
            throw malformed("invalid multibulk length");
        }
        if (declared > MAX_ARGUMENTS_BEFORE_AUTH && !authenticated) {
            throw malformed("unauthenticated multibulk length");
        }
        int end = bulks(input, start, first, limit, declared, args);
        if (end != INCOMPLETE) {
            args.wire().wrap(input, start, end - start);
        }
        return end;
    }

    /** Forgets the unfinished request, because parsing goes on from an earlier one. */
    public void rewind() {
        checkedBytes = 0;
    }

    private int bulks(byte[] input, int start, int first, int limit, long count, @Nullable Args args) {
        int at = first;
        for (long left = count; left > 0; left--) {
            int next = args == null ? INCOMPLETE : shortBulk(input, at, limit, args);
            if (next != INCOMPLETE) {
                at = next;
                continue;
            }
            int body = at < limit ? header(input, at + 1, limit, "bulk") : INCOMPLETE;
            if (body != INCOMPLETE) {
                checkBulk(input[at]);
            }
            if (body == INCOMPLETE || declared + 2 > limit - body) {
                checkedBytes = at - start;
                uncheckedArguments = left;
                return INCOMPLETE;
            }
            int length = (int) declared;
            if (input[body + length] != '\r' || input[body + length + 1] != '\n') {
                throw malformed("invalid CRLF in request");
            }
            if (args != null) {
                args.add(input, body, length);
            }
            at = body + length + 2;
        }
        return at;
    }

    /** The fast path for a complete, well-formed argument of under 100 bytes. It reads the header with one load. */
    private static int shortBulk(byte[] input, int at, int limit, Args args) {
        if (limit - at < Long.BYTES) {
            return INCOMPLETE;
        }
        long header = LittleEndian.getLong(input, at);
        int length = (int) (header >>> 8) & 0xF;
        int body = at + 4;
        if (((int) header & ~0xF00) != ONE_DIGIT_HEADER || length > 9) {
            int units = (int) (header >>> 16) & 0xF;
            if ((header & 0xFF_FF_F0_F0_FFL) != TWO_DIGIT_HEADER || length == 0 || length > 9 || units > 9) {
                return INCOMPLETE;
            }
            length = length * 10 + units;
            body++;
        }
        if (length + 2 > limit - body || LittleEndian.getUnsignedShort(input, body + length) != CRLF) {
            return INCOMPLETE;
        }
        args.add(input, body, length);
        return body + length + 2;
    }

    private void checkBulk(byte marker) {
        if (marker != '$') {
            throw malformed("expected '$', got '" + (char) (marker & 0xFF) + "'");
        }
        if (declared < 0 || declared > maxBulkBytes) {
            throw malformed("invalid bulk length");
        }
        if (declared > MAX_BULK_BYTES_BEFORE_AUTH && !authenticated) {
            throw malformed("unauthenticated bulk length");
        }
    }

    /** Reads a number and its line end into {@link #declared}, and returns the position after them. */
    private int header(byte[] input, int at, int limit, String kind) {
        if (limit - at >= 4) {
            int first = input[at] - '0';
            int second = input[at + 1] - '0';
            if (first >= 0 && first <= 9 && second == '\r' - '0' && input[at + 2] == '\n') {
                declared = first;
                return at + 3;
            }
            if (first > 0
                    && first <= 9
                    && second >= 0
                    && second <= 9
                    && input[at + 2] == '\r'
                    && input[at + 3] == '\n') {
                declared = first * 10L + second;
                return at + 4;
            }
        }
        return longHeader(input, at, limit, kind);
    }

    private int longHeader(byte[] input, int at, int limit, String kind) {
        int end = find(input, at, limit, '\r');
        if (end == INCOMPLETE && limit - at >= MAX_LINE_BYTES) {
            throw malformed("too big " + kind + " count string");
        }
        if (end == INCOMPLETE || end + 1 == limit) {
            return INCOMPLETE;
        }
        if (input[end + 1] != '\n') {
            throw malformed("invalid CRLF in request");
        }
        declared = Numbers.parseOrSmallest(input, at, end - at);
        return end + 2;
    }

    private int inline(byte[] input, int start, int limit, Args args) {
        int end = find(input, start, limit, '\n');
        if (end == INCOMPLETE) {
            if (limit - start > MAX_LINE_BYTES) {
                throw malformed("too big inline request");
            }
            return INCOMPLETE;
        }
        List<Bytes> words = Words.split(new Bytes(input, start, end - start), quoteEndsWord);
        if (words == null) {
            throw malformed("unbalanced quotes in request");
        }
        words.forEach(args::add);
        return end + 1;
    }

    private static int find(byte[] input, int from, int limit, char wanted) {
        int end = from + Math.min(limit - from, MAX_LINE_BYTES + 1);
        for (int at = from; at < end; at++) {
            if (input[at] == wanted) {
                return at;
            }
        }
        return INCOMPLETE;
    }

    private static CommandException malformed(String reason) {
        return Errors.of("Protocol error: " + reason);
    }
}
