package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Userdata;
import dev.cinnabar.lua.internal.text.NumberPrinter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One call of {@code cjson.encode}. */
final class JsonEncoder {
    /** For each byte, the letter after its backslash, or 0 if it needs none. */
    private static final byte[] ESCAPES = new byte[256];

    static {
        Arrays.fill(ESCAPES, 0, ' ', (byte) 'u');
        ESCAPES[127] = 'u';
        for (int i = 0; i < JsonDecoder.ESCAPED.length(); i++) {
            ESCAPES[JsonDecoder.ESCAPED.charAt(i)] = (byte) JsonDecoder.ESCAPE_LETTERS.charAt(i);
        }
    }

    private final Frame frame;
    private final JsonLibrary.Settings settings;
    private final ByteBuilder out;

    JsonEncoder(Frame frame, JsonLibrary.Settings settings) {
        this.frame = frame;
        this.settings = settings;
        this.out = new ByteBuilder(frame, 128);
    }

    LuaString encode(@Nullable Object value) {
        write(value, 1);
        return out.build();
    }

    private LuaError refuse(@Nullable Object value, String reason) {
        return frame.error("Cannot serialise " + LuaValues.typeName(value) + ": " + reason);
    }

    private void write(@Nullable Object value, int depth) {
        frame.work(1);
        if (value instanceof LuaString string) {
            writeString(string.bytes());
        } else if (value instanceof Double number) {
            writeNumber(number);
        } else if (value instanceof LuaTable table) {
            writeTable(table, depth);
        } else if (value instanceof Boolean flag) {
            out.add(flag.toString());
        } else if (value == null || value == Userdata.JSON_NULL) {
            out.add("null");
        } else {
            throw refuse(value, "type not supported");
        }
    }

    private void writeNumber(double number) {
        if (Double.isFinite(number) || settings.encodeInvalid == JsonLibrary.Switch.ON) {
            out.add(NumberPrinter.general(Double.isNaN(number) ? Double.NaN : number, settings.precision));
        } else if (settings.encodeInvalid == JsonLibrary.Switch.NULL) {
            out.add("null");
        } else {
            throw refuse(number, "must not be NaN or Inf");
        }
    }

    private void writeString(byte[] text) {
        out.add('"');
        int copied = 0;
        for (int i = 0; i < text.length; i++) {
            byte escape = ESCAPES[text[i] & 0xff];
            if (escape != 0) {
                out.add(text, copied, i);
                copied = i + 1;
                out.add('\\');
                out.add(escape);
                if (escape == 'u') {
                    out.add("00");
                    out.add(Character.forDigit(text[i] >> 4, 16));
                    out.add(Character.forDigit(text[i] & 15, 16));
                }
            }
        }
        out.add(text, copied, text.length);
        out.add('"');
    }

    private void writeTable(LuaTable table, int depth) {
        if (depth > Math.min(settings.encodeDepth, JsonLibrary.MAX_DEPTH)) {
            throw frame.error("Cannot serialise, excessive nesting (" + depth + ")");
        }
        if (frame.state.checksAt(depth)) {
            frame.state.withRoom(() -> {
                writeContents(table, depth);
                return table;
            });
        } else {
            writeContents(table, depth);
        }
    }

    private void writeContents(LuaTable table, int depth) {
        LuaTable metatable = table.metatable();
        boolean marked = metatable != null && Boolean.TRUE.equals(metatable.get(JsonLibrary.ARRAY_MARK));
        int length = marked ? table.length() : arrayLength(table);
        if (marked || length > 0) {
            out.add('[');
            for (int i = 0; i < length; i++) {
                if (i > 0) {
                    out.add(',');
                }
                write(table.get(i + 1), depth + 1);
            }
            out.add(']');
            return;
        }
        out.add('{');
        int first = table.nextPosition(0);
        for (int at = first; at > 0; at = table.nextPosition(at)) {
            if (at != first) {
                out.add(',');
            }
            writeKey(table.keyAtPosition(at));
            out.add(':');
            write(table.valueAtPosition(at), depth + 1);
        }
        out.add('}');
    }

    private void writeKey(Object key) {
        if (key instanceof LuaString string) {
            writeString(string.bytes());
        } else if (key instanceof Double number) {
            out.add('"');
            writeNumber(number);
            out.add('"');
        } else {
            throw refuse(key, "table key must be a number or string");
        }
    }

    /** The length as a JSON array, or 0 for an object. */
    private int arrayLength(LuaTable table) {
        double largest = 0;
        int count = 0;
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at), count++) {
            double index =
                    at <= Tables.array(table).length ? at : table.keyAtPosition(at) instanceof Double key ? key : 0;
            if (index < 1 || index != Math.floor(index)) {
                return 0;
            }
            largest = Math.max(largest, index);
        }
        if (largest > Integer.MAX_VALUE) {
            return 0;
        }
        boolean sparse = settings.sparseRatio > 0
                && largest > (double) count * settings.sparseRatio
                && largest > settings.sparseSafe;
        if (sparse && settings.sparseAsObject == JsonLibrary.Switch.OFF) {
            throw refuse(table, "excessively sparse array");
        }
        return sparse ? 0 : (int) largest;
    }
}
