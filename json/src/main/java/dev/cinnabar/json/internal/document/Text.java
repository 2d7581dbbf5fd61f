package dev.cinnabar.json.internal.document;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads and writes canonical text. It was checked when it came in, so nothing here expects a mistake. */
final class Text {
    /**
     * A document up to this long is only text. Scanning that much costs about as much as the cache misses of a {@link
     * Branch}, and the text can lie in the store without a Java object.
     */
    static final int MAX_FLAT = 1536;

    /** In any other document, values with longer text than this get an array or a branch of their own. */
    static final int MAX_INLINE = 384;

    static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    static final long ONES = 0x0101010101010101L;
    static final long HIGH_BITS = 0x8080808080808080L;

    private static final int ARRAY_HEADER = 16;
    private static final String ESCAPED = "\"\\\b\f\n\r\t";
    private static final String ESCAPES = "\"\\bfnrt";

    private Text() {}

    /** The heap taken by an array with this many bytes of elements. */
    static long arrayBytes(long length) {
        return ARRAY_HEADER + ((length + 7) & ~7L);
    }

    /** Sets the high bit of the first byte that is a quote or a backslash, and perhaps of later bytes. */
    static long quotesAndBackslashes(long word) {
        long quotes = word ^ (ONES * '"');
        long backslashes = word ^ (ONES * '\\');
        return (((quotes - ONES) & ~quotes) | ((backslashes - ONES) & ~backslashes)) & HIGH_BITS;
    }

    /** The position after the string whose opening quote is at {@code at}. */
    static int skipString(byte[] text, int at) {
        at++;
        while (at + Long.BYTES <= text.length) {
            long found = quotesAndBackslashes((long) WORDS.get(text, at));
            if (found == 0) {
                at += Long.BYTES;
                continue;
            }
            at += Long.numberOfTrailingZeros(found) >>> 3;
            if (text[at] == '"') {
                return at + 1;
            }
            at += 2;
        }
        while (text[at] != '"') {
            at += text[at] == '\\' ? 2 : 1;
        }
        return at + 1;
    }

    /** The position after a value that is a member of an object or array, or is itself one. */
    static int skipValue(byte[] text, int at) {
        int b = text[at];
        if (b == '"') {
            return skipString(text, at);
        }
        if (opens(b)) {
            return skipContainer(text, at);
        }
        do {
            b = text[++at];
        } while (b != ',' && !closes(b));
        return at;
    }

    /** Looks at eight bytes at a time, with no branch for each string, unless they have a backslash or end the array. */
    private static int skipContainer(byte[] text, int at) {
        int depth = 0;
        long inString = 0; // HIGH_BITS, or else 0
        while (true) {
            long word = at + Long.BYTES <= text.length ? (long) WORDS.get(text, at) : '\\';
            if (bytesEqual(word, '\\') != 0) {
                int b = text[at];
                at += b == '\\' ? 2 : 1;
                inString ^= b == '"' ? HIGH_BITS : 0;
                depth += inString != 0 ? 0 : opens(b) ? 1 : closes(b) ? -1 : 0;
                if (depth == 0) {
                    return at;
                }
                continue;
            }
            // A byte is in a string if the quotes up to it are odd in number.
            long quoted = bytesEqual(word, '"');
            quoted ^= quoted << 8;
            quoted ^= quoted << 16;
            quoted ^= quoted << 32 ^ inString;
            long folded = word | (ONES * 0x20);
            long opening = bytesEqual(folded, '{');
            for (long left = (opening | bytesEqual(folded, '}')) & ~quoted; left != 0; left &= left - 1) {
                depth += (left & -left & opening) != 0 ? 1 : -1;
                if (depth == 0) {
                    return at + (Long.numberOfTrailingZeros(left) >>> 3) + 1;
                }
            }
            inString = quoted >> 63 & HIGH_BITS;
            at += Long.BYTES;
        }
    }

    /** The high bit of each byte that is {@code b}. */
    private static long bytesEqual(long word, char b) {
        long difference = word ^ (ONES * b);
        return ~(((difference & ~HIGH_BITS) + ~HIGH_BITS) | difference) & HIGH_BITS;
    }

    /** Square and curly brackets differ in one bit. */
    static boolean opens(int b) {
        return (b | 0x20) == '{';
    }

    static boolean closes(int b) {
        return (b | 0x20) == '}';
    }

    /** How many objects and arrays lie within each other in a stretch of whole values. */
    static int nesting(byte[] text, int from, int to) {
        int depth = 0;
        int deepest = 0;
        for (int at = from; at < to; ) {
            int b = text[at];
            at = b == '"' ? skipString(text, at) : at + 1;
            depth += opens(b) ? 1 : closes(b) ? -1 : 0;
            deepest = Math.max(deepest, depth);
        }
        return deepest;
    }

    /** Adds one byte of a string, escaped if it must be. */
    static void addEscaped(int b, Buffer out) {
        if (b < 0 || (b >= ' ' && b != '"' && b != '\\')) {
            out.add(b);
        } else if (ESCAPED.indexOf(b) >= 0) {
            out.add('\\').add(ESCAPES.charAt(ESCAPED.indexOf(b)));
        } else {
            out.addAscii("\\u00").add('0' + (b >> 4)).add(Character.forDigit(b & 15, 16));
        }
    }

    /** The byte that a backslash and {@code letter} stand for, or -1. */
    static int unescape(int letter) {
        int index = ESCAPES.indexOf(letter);
        return index >= 0 ? ESCAPED.charAt(index) : letter == '/' ? letter : -1;
    }

    static Buffer quote(byte[] bytes, int from, int to, Buffer out) {
        out.add('"');
        for (int at = from; at < to; at++) {
            addEscaped(bytes[at], out);
        }
        return out.add('"');
    }

    /** The UTF-8 bytes of the string whose text, with its quotes, lies between {@code from} and {@code to}. */
    static byte[] unquote(byte[] text, int from, int to) {
        Buffer out = new Buffer(to - from - 2);
        for (int at = from + 1; at < to - 1; at++) {
            int b = text[at];
            if (b == '\\' && text[++at] == 'u') {
                at += 4;
                b = Character.digit(text[at - 1], 16) << 4 | Character.digit(text[at], 16);
            } else if (b == '\\') {
                b = unescape(text[at]);
            }
            out.array[out.length++] = (byte) b;
        }
        return out.length == out.array.length ? out.array : out.toBytes();
    }

    /** The length of {@link #unquote}'s result. */
    static int unquotedLength(byte[] text, int from, int to) {
        int length = 0;
        for (int at = from + 1; at < to - 1; length++) {
            at += text[at] != '\\' ? 1 : text[at + 1] == 'u' ? 6 : 2;
        }
        return length;
    }
}
