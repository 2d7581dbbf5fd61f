package dev.cinnabar.server.internal.base.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/**
 * Turns the bytes of a setting into a string and back without loss, since a password may be in any encoding. The bytes
 * are read as UTF-8. One that is not part of a character becomes a lone surrogate, which no valid UTF-8 decodes to.
 */
public final class SettingText {
    private static final int ESCAPE_BASE = 0xDC00;

    private SettingText() {}

    public static String of(Bytes bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer input = ByteBuffer.wrap(bytes.array(), bytes.offset(), bytes.length());
        CharBuffer text = CharBuffer.allocate(bytes.length());
        while (decoder.decode(input, text, true).isError()) {
            text.put((char) (ESCAPE_BASE + Byte.toUnsignedInt(input.get())));
        }
        return text.flip().toString();
    }

    public static Bytes bytes(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(text.length());
        int plainFrom = 0;
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int escaped = text.codePointAt(at) - ESCAPE_BASE;
            if (escaped >= 0x80 && escaped <= 0xFF) {
                bytes.writeBytes(text.substring(plainFrom, at).getBytes(UTF_8));
                bytes.write(escaped);
                plainFrom = at + 1;
            }
        }
        bytes.writeBytes(text.substring(plainFrom).getBytes(UTF_8));
        return new Bytes(bytes.toByteArray());
    }
}
