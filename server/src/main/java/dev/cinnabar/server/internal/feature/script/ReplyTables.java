package dev.cinnabar.server.internal.feature.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.server.internal.base.bytes.Bytes;

/** The tables with one named field that stand for the replies which Lua has no type for. */
final class ReplyTables {
    static final LuaString OK = LuaString.of("ok");
    static final LuaString ERR = LuaString.of("err");
    static final LuaString DOUBLE = LuaString.of("double");
    static final LuaString BIG_NUMBER = LuaString.of("big_number");
    static final LuaString VERBATIM = LuaString.of("verbatim_string");
    static final LuaString FORMAT = LuaString.of("format");
    static final LuaString STRING = LuaString.of("string");
    static final LuaString MAP = LuaString.of("map");
    static final LuaString SET = LuaString.of("set");
    /** Marks an error that INFO has counted already. */
    static final LuaString COUNTED = LuaString.of("ignore_error_stats_update");

    static final long TABLE_BYTES = 128;

    private ReplyTables() {}

    /** Takes the whole error, starting with its code. */
    static LuaTable error(String text) {
        return LuaTable.of(ERR, string(text));
    }

    static LuaError failure(LuaFrame frame, String message) {
        return frame.raise(error("ERR " + message));
    }

    /** The error reply for what a script raised, without the position. */
    static LuaString errorText(LuaError error) {
        if (error.value() instanceof LuaTable table) {
            LuaString message = LuaValues.toLuaString(table.get(ERR));
            return message == null ? LuaString.of("ERR unknown error") : message;
        }
        return LuaString.of("ERR " + error.getMessage());
    }

    static String message(LuaError error) {
        return error.value() instanceof LuaString string ? text(string) : requireNonNull(error.getMessage());
    }

    static LuaString string(String text) {
        return LuaString.wrap(text.getBytes(UTF_8));
    }

    static LuaString string(Bytes bytes) {
        return LuaString.copyOf(bytes.array(), bytes.offset(), bytes.length());
    }

    static String text(LuaString string) {
        return new String(string.bytes(), UTF_8);
    }
}
