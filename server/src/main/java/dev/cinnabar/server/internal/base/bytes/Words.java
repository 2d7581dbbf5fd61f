package dev.cinnabar.server.internal.base.bytes;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The quoting that inline requests and configuration files share. */
public final class Words {
    private static final String ESCAPE_LETTERS = "nrtba";
    private static final String ESCAPED = "\n\r\t\b\007";

    private Words() {}

    /** Splits a line at white space, as a shell would. Gives null if a quote is left open. */
    public static @Nullable List<Bytes> split(Bytes line) {
        return split(line, false);
    }

    /** If {@code quoteEndsWord}, also gives null for text straight after a closing quote. */
    public static @Nullable List<Bytes> split(Bytes line, boolean quoteEndsWord) {
        List<Bytes> words = new ArrayList<>();
        ByteArrayOutputStream word = new ByteArrayOutputStream();
        boolean inWord = false;
        int quote = 0;
        for (int at = 0; at < line.length(); at++) {
            int c = line.at(at);
            if (quote != 0 && c == '\\' && at + 1 < line.length()) {
                at = unescape(line, at + 1, quote, word);
            } else if (quote != 0 && c == quote) {
                if (quoteEndsWord && at + 1 < line.length() && !isSpace(line.at(at + 1))) {
                    return null;
                }
                quote = 0;
            } else if (quote == 0 && (c == '"' || c == '\'')) {
                quote = c;
                inWord = true;
            } else if (quote != 0 || !isSpace(c)) {
                word.write(c);
                inWord = true;
            } else if (inWord) {
                words.add(new Bytes(word.toByteArray()));
                word.reset();
                inWord = false;
            }
        }
        if (inWord) {
            words.add(new Bytes(word.toByteArray()));
        }
        return quote == 0 ? words : null;
    }

    private static boolean isSpace(int c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    /** Returns the last position that the escape takes. */
    private static int unescape(Bytes line, int at, int quote, ByteArrayOutputStream word) {
        int c = line.at(at);
        if (quote == '\'') {
            word.write(c == '\'' ? c : '\\');
            return c == '\'' ? at : at - 1;
        }
        if (c == 'x'
                && at + 2 < line.length()
                && HexFormat.isHexDigit(line.at(at + 1))
                && HexFormat.isHexDigit(line.at(at + 2))) {
            word.write(HexFormat.fromHexDigit(line.at(at + 1)) << 4 | HexFormat.fromHexDigit(line.at(at + 2)));
            return at + 2;
        }
        int letter = ESCAPE_LETTERS.indexOf(c);
        word.write(letter < 0 ? c : ESCAPED.charAt(letter));
        return at;
    }

    /** Puts {@code word} in double quotes, in printable ASCII, so that {@link #split} reads it back. */
    public static String quote(Bytes word) {
        StringBuilder quoted = new StringBuilder("\"");
        for (int i = 0; i < word.length(); i++) {
            byte c = word.at(i);
            if (c == '"' || c == '\\') {
                quoted.append('\\').append((char) c);
            } else if (c >= ' ' && c <= '~') {
                quoted.append((char) c);
            } else if (ESCAPED.indexOf(c) >= 0) {
                quoted.append('\\').append(ESCAPE_LETTERS.charAt(ESCAPED.indexOf(c)));
            } else {
                quoted.append("\\x").append(HexFormat.of().toHexDigits(c));
            }
        }
        return quoted.append('"').toString();
    }
}
