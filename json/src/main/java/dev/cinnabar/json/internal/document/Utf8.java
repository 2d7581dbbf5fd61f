package dev.cinnabar.json.internal.document;

import dev.cinnabar.server.extension.ErrorReply;

/** UTF-8, read in place: the JDK's decoder would need a buffer of chars for each string. */
public final class Utf8 {
    private Utf8() {}

    public static void check(byte[] text, int from, int to) {
        for (int at = from; at < to; ) {
            at += text[at] >= 0 ? 1 : sequenceLength(text, at, to);
        }
    }

    /** The length of the character at {@code at}, which is not ASCII. Throws if it is cut short, padded, a surrogate or too large. */
    static int sequenceLength(byte[] text, int at, int end) {
        int length = Integer.numberOfLeadingZeros(~text[at]) - 24;
        boolean valid = length >= 2 && length <= 4 && at + length <= end;
        int code = text[at] & (0x7f >> length);
        for (int i = 1; valid && i < length; i++) {
            valid = (text[at + i] & 0xc0) == 0x80;
            code = code << 6 | (text[at + i] & 0x3f);
        }
        if (!valid
                || lengthOf(code) != length
                || code > Character.MAX_CODE_POINT
                || (code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE)) {
            throw new ErrorReply("Couldn't parse as UTF-8 string");
        }
        return length;
    }

    /** Adds a character that is not ASCII. */
    static void add(int code, Buffer out) {
        int length = lengthOf(code);
        out.add(0xff00 >> length | code >> (6 * (length - 1)));
        for (int shift = 6 * (length - 2); shift >= 0; shift -= 6) {
            out.add(0x80 | (code >> shift & 0x3f));
        }
    }

    private static int lengthOf(int code) {
        return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    }
}
