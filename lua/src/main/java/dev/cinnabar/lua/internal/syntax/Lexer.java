package dev.cinnabar.lua.internal.syntax;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Chunk;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.Ascii;
import dev.cinnabar.lua.internal.text.NumberParser;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Splits source text into tokens. */
public final class Lexer {
    private static final int END = -1;
    /** For the syntax, which is kept, and both forms of the code. */
    private static final long BYTES_PER_TOKEN = 128;

    private static final Map<String, Token> SPELLINGS = spellings();

    private final Frame frame;
    private final byte[] source;
    private final Chunk chunk;
    private final Memory.Tally tally;
    /** Equal constants are one object, so that tables find them by identity. */
    private final Map<LuaString, LuaString> pool = new HashMap<>();

    private int position;
    private int start;
    Token token = Token.EOF;
    /** The current name or string. */
    LuaString string = Values.EMPTY_STRING;

    double number;
    public int line = 1;
    /** The line of the token before the current one. */
    int lastLine = 1;

    public Lexer(Frame frame, byte[] source, Chunk chunk) {
        this.frame = frame;
        this.source = source;
        this.chunk = chunk;
        this.tally = new Memory.Tally(frame);
        pool.put(Metamethod.INDEX.key, Metamethod.INDEX.key);
    }

    private static Map<String, Token> spellings() {
        Map<String, Token> spellings = new HashMap<>();
        for (Token token : Token.values()) {
            spellings.put(token.text, token);
        }
        return Map.copyOf(spellings);
    }

    void advance() {
        lastLine = line;
        token = scan();
        long bytes = BYTES_PER_TOKEN + position - start;
        chunk.estimatedBytes += bytes;
        tally.add(bytes);
        frame.work(1);
    }

    /** Whether the token after the current one is {@code =}. */
    boolean assignmentFollows() {
        int savedPosition = position;
        int savedStart = start;
        int savedLine = line;
        skipBlanks();
        boolean follows = peek(0) == '=' && peek(1) != '=';
        position = savedPosition;
        start = savedStart;
        line = savedLine;
        return follows;
    }

    LuaError error(String message) {
        if (token == Token.UNKNOWN && source[start] >= 0 && (source[start] < ' ' || source[start] == 127)) {
            return source[start] == 0 ? plainError(message) : errorNear(message, "char(" + source[start] + ")");
        }
        if (token == Token.STRING && source[start] != '[') {
            return errorNear(message, (char) source[start] + string.toString() + (char) source[start]);
        }
        return errorNear(message, token == Token.EOF ? token.text : text());
    }

    LuaError plainError(String message) {
        return chunk.syntaxError(line, message);
    }

    private LuaError errorNear(String message, String near) {
        return plainError(message + " near '" + near + "'");
    }

    private String text() {
        return new String(source, start, position - start, StandardCharsets.ISO_8859_1);
    }

    private int peek(int ahead) {
        return position + ahead < source.length ? source[position + ahead] & 0xff : END;
    }

    private static boolean isNewline(int c) {
        return c == '\n' || c == '\r';
    }

    private static boolean isWordPart(int c) {
        return Ascii.digitValue(c) < 36 || c == '_';
    }

    private void skipNewline() {
        position += isNewline(peek(1)) && peek(1) != peek(0) ? 2 : 1;
        line++;
    }

    private void skipBlanks() {
        while (true) {
            if (isNewline(peek(0))) {
                skipNewline();
            } else if (Ascii.isSpace(peek(0))) {
                position++;
            } else if (peek(0) == '-' && peek(1) == '-') {
                position += 2;
                if (peek(0) == '[' && peek(bracketLevel() + 1) == '[') {
                    longText("comment");
                } else {
                    while (peek(0) != END && !isNewline(peek(0))) {
                        position++;
                    }
                }
            } else {
                return;
            }
        }
    }

    private Token scan() {
        skipBlanks();
        start = position;
        int c = peek(0);
        if (c == END) {
            return Token.EOF;
        }
        if (Ascii.isDigit(c) || (c == '.' && Ascii.isDigit(peek(1)))) {
            return numeral();
        }
        if (isWordPart(c)) {
            while (isWordPart(peek(0))) {
                position++;
            }
            Token keyword = SPELLINGS.get(text());
            return keyword != null ? keyword : pooled(LuaString.copyOf(source, start, position - start), Token.NAME);
        }
        if (c == '"' || c == '\'') {
            return pooled(quoted(c), Token.STRING);
        }
        if (c == '[') {
            int level = bracketLevel();
            if (peek(level + 1) == '[') {
                return pooled(longText("string"), Token.STRING);
            }
            if (level > 0) {
                position += level + 1;
                throw errorNear("invalid long string delimiter", text());
            }
        }
        if (c == '.' && peek(1) == '.') {
            position += peek(2) == '.' ? 3 : 2;
        } else {
            position += peek(1) == '=' && "=~<>".indexOf(c) >= 0 ? 2 : 1;
        }
        return SPELLINGS.getOrDefault(text(), Token.UNKNOWN);
    }

    private Token pooled(LuaString value, Token kind) {
        LuaString known = pool.putIfAbsent(value, value);
        string = known == null ? value : known;
        return kind;
    }

    private Token numeral() {
        while (Ascii.isDigit(peek(0)) || peek(0) == '.') {
            position++;
        }
        if ((peek(0) | 32) == 'e') {
            position += peek(1) == '+' || peek(1) == '-' ? 2 : 1;
        }
        while (isWordPart(peek(0))) {
            position++;
        }
        Double value = NumberParser.parse(Arrays.copyOfRange(source, start, position));
        if (value == null) {
            throw errorNear("malformed number", text());
        }
        number = value;
        return Token.NUMBER;
    }

    private LuaString quoted(int quote) {
        ByteBuilder out = new ByteBuilder(frame, 16);
        position++;
        for (int c = peek(0); c != quote; c = peek(0)) {
            if (c == END) {
                throw errorNear("unfinished string", Token.EOF.text);
            }
            if (isNewline(c)) {
                throw errorNear("unfinished string", (char) quote + out.build().toString());
            }
            position++;
            if (c != '\\') {
                out.add(c);
            } else if (peek(0) != END) {
                int escaped = escape();
                if (escaped > 255) {
                    throw errorNear(
                            "escape sequence too large",
                            (char) quote + out.build().toString());
                }
                out.add(escaped);
            }
        }
        position++;
        return out.build();
    }

    private int escape() {
        int c = peek(0);
        if (isNewline(c)) {
            skipNewline();
            return '\n';
        }
        if (!Ascii.isDigit(c)) {
            position++;
            int control = "abtnvfr".indexOf(c);
            return control < 0 ? c : 7 + control;
        }
        int value = 0;
        for (int digits = 0; digits < 3 && Ascii.isDigit(peek(0)); digits++) {
            value = value * 10 + source[position++] - '0';
        }
        return value;
    }

    /** The number of {@code =} after the bracket at the current position. */
    private int bracketLevel() {
        int level = 0;
        while (peek(level + 1) == '=') {
            level++;
        }
        return level;
    }

    private LuaString longText(String what) {
        int level = bracketLevel();
        position += level + 2;
        if (isNewline(peek(0))) {
            skipNewline();
        }
        ByteBuilder out = new ByteBuilder(frame, 16);
        for (int c = peek(0); c != ']' || bracketLevel() != level || peek(level + 1) != ']'; c = peek(0)) {
            if (c == END) {
                throw errorNear("unfinished long " + what, Token.EOF.text);
            }
            if (level == 0 && c == '[' && peek(1) == '[') {
                throw errorNear("nesting of [[...]] is deprecated", "[");
            }
            if (isNewline(c)) {
                skipNewline();
                out.add('\n');
            } else {
                position++;
                out.add(c);
            }
        }
        position += level + 2;
        return out.build();
    }
}
