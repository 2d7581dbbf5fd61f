package dev.cinnabar.search.internal.base;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.extension.Slice;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.Locale;

/** Turns bytes into objects that can be compared and used in maps, without losing any. */
public final class Strings {
    private static final char REPLACEMENT = 0xFFFD;
    private static final int PRIVATE_PLANE = 0x100000;

    /** Bytes that are not UTF-8, as a {@link #name}. */
    public record Binary(String name) {}

    private Strings() {}

    /** Returns a key's or an index's name with one character for each byte. */
    public static String name(Slice bytes) {
        return new String(bytes.array(), bytes.offset(), bytes.length(), ISO_8859_1);
    }

    public static String name(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }

    /** Returns the bytes of a {@link #name}. */
    public static byte[] bytes(String name) {
        return name.getBytes(ISO_8859_1);
    }

    /** Returns a String if the bytes are UTF-8, and otherwise a {@link Binary}. */
    public static Object textOrBytes(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.indexOf(REPLACEMENT) < 0 || Arrays.equals(text.getBytes(UTF_8), bytes)
                ? text
                : new Binary(name(bytes));
    }

    /** Decodes UTF-8. Each byte that is not valid becomes a private character of its own, so different bytes stay different. */
    public static String text(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (text.indexOf(REPLACEMENT) < 0) {
            return text;
        }
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(2 * bytes.length);
        while (decoder.decode(in, out, true).isError()) {
            out.put(Character.toChars(PRIVATE_PLANE + Byte.toUnsignedInt(in.get())));
        }
        return out.flip().toString();
    }

    /** Returns a text in lower case, with the same characters whether its accents were typed apart or not. */
    public static String lower(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                // Java would make the Turkish capital an i with a second dot, which nobody types.
                return Normalizer.normalize(text, Normalizer.Form.NFC)
                        .replace('İ', 'i')
                        .toLowerCase(Locale.ROOT);
            }
        }
        return text.toLowerCase(Locale.ROOT);
    }
}
