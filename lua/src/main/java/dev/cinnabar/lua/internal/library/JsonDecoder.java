package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Userdata;
import dev.cinnabar.lua.internal.text.Ascii;
import dev.cinnabar.lua.internal.text.NumberParser;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** One call of {@code cjson.decode}. It accepts what cjson does, such as hexadecimal numbers, with the same messages. */
final class JsonDecoder {
    static final String ESCAPE_LETTERS = "\"\\/bfnrt";
    static final String ESCAPED = "\"\\/\b\f\n\r\t";

    private enum Kind {
        OBJ_BEGIN,
        OBJ_END,
        ARR_BEGIN,
        ARR_END,
        STRING,
        NUMBER,
        BOOLEAN,
        NULL,
        COLON,
        COMMA,
        END,
        ERROR
    }

    private final Frame frame;
    private final JsonLibrary.Settings settings;
    private final byte[] text;
    private final NumberParser numbers;
    private final Memory.Tally tally;
    private int at;
    private int tokenStart;
    /** The value of a scalar token, or the message of an error token. */
    private Object scalar = "";

    JsonDecoder(Frame frame, JsonLibrary.Settings settings, byte[] text) {
        this.frame = frame;
        this.settings = settings;
        this.text = text;
        numbers = new NumberParser(text);
        tally = new Memory.Tally(frame);
    }

    Object decode() {
        if (text.length >= 2 && (text[0] == 0 || text[1] == 0)) {
            throw frame.error("JSON parser does not support UTF-16 or UTF-32");
        }
        Object value = value(next(), 1);
        expect(next(), Kind.END, "the end");
        return value;
    }

    private void expect(Kind found, Kind wanted, String description) {
        if (found != wanted) {
            throw unexpected(found, description);
        }
    }

    private LuaError unexpected(Kind found, String description) {
        return frame.error("Expected " + description + " but found " + (found == Kind.ERROR ? scalar : "T_" + found)
                + " at character " + (tokenStart + 1));
    }

    private Object value(Kind kind, int depth) {
        frame.work(1);
        tally.add(Memory.SLOT);
        if (kind == Kind.STRING || kind == Kind.NUMBER || kind == Kind.BOOLEAN || kind == Kind.NULL) {
            return scalar;
        }
        if (kind != Kind.OBJ_BEGIN && kind != Kind.ARR_BEGIN) {
            throw unexpected(kind, "value");
        }
        if (depth > Math.min(settings.decodeDepth, JsonLibrary.MAX_DEPTH)) {
            throw frame.error("Found too many nested data structures (" + depth + ") at character " + at);
        }
        tally.add(Memory.TABLE);
        return frame.state.checksAt(depth) ? frame.state.withRoom(() -> table(kind, depth)) : table(kind, depth);
    }

    private LuaTable table(Kind kind, int depth) {
        return kind == Kind.OBJ_BEGIN ? object(depth + 1) : marked(array(depth + 1));
    }

    private LuaTable marked(LuaTable array) {
        if (settings.markArrays == JsonLibrary.Switch.ON) {
            tally.add(Memory.TABLE);
            LuaTable mark = LuaTable.of(JsonLibrary.ARRAY_MARK, true);
            mark.freeze();
            array.setMetatable(mark);
        }
        return array;
    }

    private LuaTable object(int depth) {
        LuaTable table = new LuaTable();
        Kind kind = next();
        if (kind == Kind.OBJ_END) {
            return table;
        }
        for (; ; kind = next()) {
            expect(kind, Kind.STRING, "object key string");
            Object key = scalar;
            expect(next(), Kind.COLON, "colon");
            table.put(key, value(next(), depth));
            kind = next();
            if (kind == Kind.OBJ_END) {
                return table;
            }
            expect(kind, Kind.COMMA, "comma or object end");
        }
    }

    private LuaTable array(int depth) {
        Kind kind = next();
        if (kind == Kind.ARR_END) {
            return new LuaTable();
        }
        Object[] items = new Object[1];
        for (int count = 0; ; kind = next()) {
            if (count == items.length) {
                items = Arrays.copyOf(items, 2 * count);
            }
            items[count++] = value(kind, depth);
            kind = next();
            if (kind == Kind.ARR_END) {
                return LuaTable.wrap(items);
            }
            expect(kind, Kind.COMMA, "comma or array end");
        }
    }

    private int peek(int ahead) {
        return Ascii.at(text, at + ahead);
    }

    private Kind next() {
        int c = peek(0);
        while (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
            c = Ascii.at(text, ++at);
        }
        tokenStart = at;
        return switch (c) {
            case '"' -> string();
            case ',' -> punctuation(Kind.COMMA);
            case ':' -> punctuation(Kind.COLON);
            case '{' -> punctuation(Kind.OBJ_BEGIN);
            case '}' -> punctuation(Kind.OBJ_END);
            case '[' -> punctuation(Kind.ARR_BEGIN);
            case ']' -> punctuation(Kind.ARR_END);
            case 0 -> Kind.END;
            default -> Ascii.isDigit(c) || c == '-' ? number() : word();
        };
    }

    private Kind punctuation(Kind kind) {
        at++;
        return kind;
    }

    private Kind error(String message) {
        tokenStart = at;
        scalar = message;
        return Kind.ERROR;
    }

    private boolean accept(String word, Object value) {
        for (int i = 0; i < word.length(); i++) {
            if (peek(i) != word.charAt(i)) {
                return false;
            }
        }
        at += word.length();
        scalar = value;
        return true;
    }

    private Kind word() {
        if (accept("true", true) || accept("false", false)) {
            return Kind.BOOLEAN;
        }
        if (accept("null", Userdata.JSON_NULL)) {
            return Kind.NULL;
        }
        return settings.decodeInvalid == JsonLibrary.Switch.ON && isNonstandardNumber()
                ? number()
                : error("invalid token");
    }

    private boolean isNonstandardNumber() {
        int first = peek(0) == '-' ? 1 : 0;
        return peek(0) == '+'
                || (peek(first) == '0' && (Ascii.isDigit(peek(first + 1)) || (peek(first + 1) | 32) == 'x'))
                || Ascii.startsWithIgnoringCase(text, at + first, "inf")
                || Ascii.startsWithIgnoringCase(text, at + first, "nan");
    }

    private Kind number() {
        double value = numbers.read(at);
        if (numbers.end == at || (settings.decodeInvalid == JsonLibrary.Switch.OFF && isNonstandardNumber())) {
            return error("invalid number");
        }
        scalar = value;
        at = numbers.end;
        return Kind.NUMBER;
    }

    private Kind string() {
        int first = at + 1;
        at = plainEnd(first);
        if (peek(0) == '"') {
            return endString(LuaString.copyOf(text, first, at - first));
        }
        ByteBuilder out = new ByteBuilder(frame, at - first + 32L);
        while (true) {
            out.add(text, first, at);
            if (peek(0) == '"') {
                return endString(out.build());
            }
            if (peek(0) == 0) {
                return error("unexpected end of string");
            }
            int simple = ESCAPE_LETTERS.indexOf(peek(1));
            if (simple >= 0) {
                out.add(ESCAPED.charAt(simple));
                at += 2;
            } else if (peek(1) != 'u') {
                return error("invalid escape code");
            } else if (!unicodeEscape(out)) {
                return error("invalid unicode escape code");
            }
            first = at;
            at = plainEnd(first);
        }
    }

    private int plainEnd(int index) {
        while (index < text.length && text[index] != '"' && text[index] != '\\' && text[index] != 0) {
            index++;
        }
        return index;
    }

    private Kind endString(LuaString value) {
        tally.add(Memory.STRING + value.length());
        scalar = value;
        at++;
        return Kind.STRING;
    }

    private boolean unicodeEscape(ByteBuilder out) {
        int code = codeUnit(0);
        if (code < 0) {
            return false;
        }
        if (Character.isSurrogate((char) code)) {
            int low = codeUnit(6);
            if (low < 0 || !Character.isSurrogatePair((char) code, (char) low)) {
                return false;
            }
            code = Character.toCodePoint((char) code, (char) low);
            at += 6;
        }
        at += 6;
        out.add(Character.toString(code).getBytes(StandardCharsets.UTF_8));
        return true;
    }

    /** The value of the escape with four hexadecimal digits that starts {@code ahead} bytes on, or -1. */
    private int codeUnit(int ahead) {
        int code = peek(ahead) == '\\' && peek(ahead + 1) == 'u' ? 0 : -1;
        for (int i = 2; i < 6 && code >= 0; i++) {
            int digit = Ascii.digitValue(peek(ahead + i));
            code = digit < 16 ? code * 16 + digit : -1;
        }
        return code;
    }
}
