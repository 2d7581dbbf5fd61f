package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The types of Lua values. */
@SuppressWarnings("ImmutableEnumChecker") // A LuaString only caches its hash.
public enum Type {
    NIL,
    BOOLEAN,
    NUMBER,
    STRING,
    TABLE,
    FUNCTION,
    USERDATA,
    THREAD;

    public final String label = name().toLowerCase(Locale.ROOT);
    public final LuaString luaLabel = LuaString.of(label);

    public static Type of(@Nullable Object value) {
        if (value instanceof LuaString) {
            return STRING;
        }
        if (value instanceof Double) {
            return NUMBER;
        }
        if (value instanceof LuaTable) {
            return TABLE;
        }
        if (value instanceof Boolean) {
            return BOOLEAN;
        }
        if (value instanceof AbstractFunction) {
            return FUNCTION;
        }
        if (value instanceof Coroutine) {
            return THREAD;
        }
        return value == null ? NIL : USERDATA;
    }
}
