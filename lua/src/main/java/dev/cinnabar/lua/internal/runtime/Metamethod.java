package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The events that a metatable can handle. */
@SuppressWarnings("ImmutableEnumChecker") // A LuaString only caches its hash.
public enum Metamethod {
    ADD,
    SUB,
    MUL,
    DIV,
    MOD,
    POW,
    UNM,
    LEN,
    CONCAT,
    EQ,
    LT,
    LE,
    INDEX,
    NEWINDEX,
    CALL,
    TOSTRING,
    METATABLE;

    public final LuaString key = LuaString.of("__" + name().toLowerCase(Locale.ROOT));

    public static @Nullable LuaTable metatableOf(Frame frame, @Nullable Object value) {
        if (value instanceof LuaTable table) {
            return table.metatable;
        }
        if (value instanceof LuaString) {
            return frame.state.stringMetatable;
        }
        return value instanceof Userdata userdata ? userdata.metatable : null;
    }

    public @Nullable Object of(Frame frame, @Nullable Object value) {
        LuaTable metatable = metatableOf(frame, value);
        return metatable == null ? null : metatable.get(key);
    }

    public @Nullable Object ofEither(Frame frame, @Nullable Object left, @Nullable Object right) {
        Object handler = of(frame, left);
        return handler != null ? handler : of(frame, right);
    }
}
