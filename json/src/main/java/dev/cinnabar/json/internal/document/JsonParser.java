package dev.cinnabar.json.internal.document;

import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Slice;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Checks JSON and turns it into canonical text, in one pass and without recursion. It accepts what RedisJSON accepts, and words its
 * errors alike. {@link Containers} makes branches of the objects and arrays that turn out large.
 *
 * <p>The output buffer always has room for the rest of the input, so plain bytes are copied unchecked. A parser is reused.
 */
public final class JsonParser {
    private static final int SLACK = 16;
    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf};
    private static final byte[] NO_INPUT = {};
    private static final int END = 256;

    private final Buffer out = new Buffer(0);
    private final Containers open = new Containers(out);
    private byte[] in = NO_INPUT;
    private int start;
    private int at;
    private int end;

    /** Parses a whole array of bytes into a value that stands alone. */
    public static JsonValue parse(byte[] json) {
        return new JsonParser().parse(Slice.of(json), null).detach();
    }

    /** The heap that parsing text of this length may need, with the result. An array of digits needs the most. */
    public static long heapToParse(int length) {
        return 5L * length;
    }

    /**
     * The result is valid until the next call, unless it is {@link JsonValue#detach detached}.
     *
     * @param floats the precision for arrays of numbers, if any
     */
    public JsonValue parse(Slice text, @Nullable FloatType floats) {
        return parse(text, floats, Text.MAX_INLINE);
    }

    /** As {@link #parse(Slice, FloatType)}, for a value that can only be the root of a document. */
    public JsonValue parseRoot(Slice text, @Nullable FloatType floats) {
        JsonValue flat = text.length() <= Text.MAX_FLAT ? parse(text, floats, Text.MAX_FLAT) : null;
        return flat != null && flat.branch == null ? flat : parse(text, floats);
    }

    private JsonValue parse(Slice text, @Nullable FloatType floats, int maxInline) {
        open.keepUpTo(maxInline);
        byte[] json = text.array();
        int from = text.offset();
        int to = from + text.length();
        if (to - from > JsonDocument.MAX_LENGTH) {
            throw JsonDocument.TOO_LONG;
        }
        in = json;
        start = from;
        end = to;
        at = to - from > 3 && json[from] < 0 && Arrays.equals(json, from, from + 3, BYTE_ORDER_MARK, 0, 3)
                ? from + 3
                : from;
        try {
            keepRoom();
            Object large = document(floats);
            return large != null ? new JsonValue().pointAt(large) : new JsonValue(out.array, 0, out.length);
        } finally {
            in = NO_INPUT;
            out.clear();
            open.clear();
        }
    }

    /** Returns the document if it is large, and otherwise leaves its text in the buffer. */
    private @Nullable Object document(@Nullable FloatType floats) {
        while (true) {
            Object large = null;
            int b = peek();
            if (b == '"') {
                int from = out.length;
                string();
                large = open.cutIfLong(from);
            } else if (b == '{' || b == '[') {
                at++;
                if (open.depth() == JsonDocument.MAX_NESTING) {
                    throw error("recursion limit exceeded", at);
                }
                // A closing bracket's code is two more than the opening one's.
                if (peek() != b + 2) {
                    open.open(b);
                    startMember();
                    continue;
                }
                out.array[out.length++] = (byte) b;
                out.array[out.length++] = in[at++];
            } else if (b == '-' || isDigit(b)) {
                number();
            } else {
                word(b);
            }
            while (true) {
                b = peek();
                if (open.depth() == 0) {
                    if (b != END) {
                        throw error("trailing characters", at + 1);
                    }
                    return large;
                }
                open.endMember(large);
                if (b == ',') {
                    at++;
                    if (peek() == open.closer()) {
                        throw error("trailing comma", at + 1);
                    }
                    startMember();
                    break;
                }
                if (b != open.closer()) {
                    throw inContainer("expected `,` or `" + (char) open.closer() + "`");
                }
                at++;
                large = open.close(floats);
                keepRoom();
            }
        }
    }

    private void keepRoom() {
        out.ensureRoom(end - at + SLACK);
    }

    /** The next byte that is not white space, or {@link #END}. */
    private int peek() {
        for (; at < end; at++) {
            int b = in[at];
            if (b > ' ' || (b != ' ' && b != '\n' && b != '\r' && b != '\t')) {
                return b;
            }
        }
        return END;
    }

    private void startMember() {
        if (open.closer() == ']') {
            if (peek() == END) {
                throw inContainer("");
            }
            return;
        }
        if (peek() != '"') {
            throw inContainer("key must be a string");
        }
        int from = out.length;
        string();
        open.noteName(from);
        if (peek() != ':') {
            throw inContainer("expected `:`");
        }
        out.array[out.length++] = in[at++];
    }

    private void word(int first) {
        JsonValue word = switch (first) {
            case 't' -> JsonValue.TRUE;
            case 'f' -> JsonValue.FALSE;
            case 'n' -> JsonValue.NULL;
            default -> throw inValue("expected value");
        };
        for (byte letter : word.text) {
            if (at == end || in[at] != letter) {
                throw inValue("expected ident");
            }
            out.array[out.length++] = in[at++];
        }
    }

    private void string() {
        byte[] in = this.in;
        out.array[out.length++] = in[at++];
        while (true) {
            byte[] target = out.array;
            int from = at;
            int to = out.length;
            // Copy eight bytes at a time, up to a quote, a backslash, a control character or one that is not ASCII.
            while (from < end && from + Long.BYTES <= in.length) {
                long word = (long) Text.WORDS.get(in, from);
                Text.WORDS.set(target, to, word);
                long special = Text.quotesAndBackslashes(word) | (((word - Text.ONES * ' ') | word) & Text.HIGH_BITS);
                int plain = Long.numberOfTrailingZeros(special) >>> 3;
                from += plain;
                to += plain;
                if (special != 0) {
                    break;
                }
            }
            at = from;
            out.length = to;
            int b = nextInString();
            if (b == '"') {
                target[out.length++] = '"';
                return;
            }
            unusual(b);
        }
    }

    private int nextInString() {
        if (at >= end) {
            throw error("EOF while parsing a string", end);
        }
        return in[at++];
    }

    private void unusual(int b) {
        if (b == '\\') {
            escape();
        } else if (b < 0) {
            at--;
            do {
                int length = Utf8.sequenceLength(in, at, end);
                out.add(in, at, at + length);
                at += length;
            } while (at < end && in[at] < 0);
        } else if (b < ' ') {
            throw error("control character (\\u0000-\\u001F) found while parsing a string", at);
        } else {
            out.add(b);
        }
    }

    /** Copies an escape in its canonical form, which is never longer, so the buffer has room. */
    private void escape() {
        int letter = nextInString();
        int code = letter == 'u' ? codeUnit() : Text.unescape(letter);
        if (code < 0) {
            throw error("invalid escape", at);
        }
        if (Character.isHighSurrogate((char) code)) {
            if (nextInString() != '\\' || nextInString() != 'u') {
                throw error("unexpected end of hex escape", at);
            }
            char low = codeUnit();
            code = Character.isLowSurrogate(low) ? Character.toCodePoint((char) code, low) : code;
        }
        if (code < 0x80) {
            Text.addEscaped(code, out);
        } else if (code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE) {
            throw error("lone leading surrogate in hex escape", at);
        } else {
            Utf8.add(code, out);
        }
    }

    private char codeUnit() {
        int code = 0;
        for (int i = 0; i < 4; i++) {
            int digit = Character.digit(nextInString(), 16);
            if (digit < 0) {
                throw error("invalid escape", at);
            }
            code = code << 4 | digit;
        }
        return (char) code;
    }

    /** Copies a number, and prints it afresh only if it may not be canonical. */
    private void number() {
        int from = at;
        int outFrom = out.length;
        if (in[at] == '-') {
            out.array[out.length++] = in[at++];
        }
        int first = at;
        int whole = digits();
        if (in[first] == '0' && whole > 1) {
            throw error("invalid number", first + 2);
        }
        boolean canonical = whole <= Numbers.LONG_DIGITS && (first == from || in[first] != '0');
        boolean isInteger = true;
        if (at < end && in[at] == '.') {
            out.array[out.length++] = in[at++];
            int fraction = digits();
            int zeros = 0;
            while (in[first] == '0' && zeros < fraction && in[first + 2 + zeros] == '0') {
                zeros++;
            }
            int significant = in[first] == '0' ? fraction - zeros : whole + fraction;
            canonical = significant <= Numbers.EXACT_DIGITS
                    && zeros <= Numbers.MAX_PLAIN_ZEROS
                    && (fraction == 1 || in[at - 1] != '0');
            isInteger = false;
        }
        if (at < end && (in[at] | 0x20) == 'e') {
            at += at + 1 < end && (in[at + 1] == '+' || in[at + 1] == '-') ? 2 : 1;
            digits();
            canonical = false;
            isInteger = false;
        }
        if (!canonical) {
            reprint(from, outFrom, isInteger && in[first] != '0' && whole <= Numbers.LONG_DIGITS + 2);
        }
    }

    private void reprint(int from, int outFrom, boolean mayBeInteger) {
        if (mayBeInteger && Numbers.fitsInteger(Numbers.parseBigInteger(in, from, at))) {
            return;
        }
        double value = Numbers.parseDouble(in, from, at);
        if (Double.isInfinite(value)) {
            throw error("number out of range", at);
        }
        out.length = outFrom;
        Numbers.add(value, out);
        keepRoom();
    }

    private int digits() {
        byte[] in = this.in;
        byte[] target = out.array;
        int from = at;
        int count = 0;
        for (int to = out.length; from + count < end && isDigit(in[from + count]); count++) {
            target[to + count] = in[from + count];
        }
        if (count == 0) {
            throw inValue("invalid number");
        }
        at += count;
        out.length += count;
        return count;
    }

    private static boolean isDigit(int b) {
        return b >= '0' && b <= '9';
    }

    private ErrorReply inValue(String problem) {
        return at == end ? error("EOF while parsing a value", end) : error(problem, at + 1);
    }

    private ErrorReply inContainer(String problem) {
        String container = open.closer() == ']' ? "a list" : "an object";
        return at == end ? error("EOF while parsing " + container, end) : error(problem, at + 1);
    }

    /** {@code after} is the position after the byte at fault. Input that is not UTF-8 is reported as that instead. */
    private ErrorReply error(String problem, int after) {
        Utf8.check(in, start, end);
        int line = 1;
        int lineStart = start;
        for (int i = start; i < after; i++) {
            if (in[i] == '\n') {
                line++;
                lineStart = i + 1;
            }
        }
        return new ErrorReply(problem + " at line " + line + " column " + (after - lineStart));
    }
}
