package dev.cinnabar.search.internal.base;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.extension.Slice;
import java.util.Arrays;
import java.util.Locale;

/** Turns bytes into objects that can be compared and used in maps, without losing any. */
public final class Strings {
    private static final char REPLACEMENT = 0xFFFD;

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

    public static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
