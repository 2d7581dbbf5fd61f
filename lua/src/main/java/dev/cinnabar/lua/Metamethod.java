package dev.cinnabar.lua;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The events that a metatable can handle. */
@SuppressWarnings("ImmutableEnumChecker") // A LuaString only caches its hash.
enum Metamethod {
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

    final LuaString key = LuaString.of("__" + name().toLowerCase(Locale.ROOT));

    static @Nullable LuaTable metatableOf(LuaFrame frame, @Nullable Object value) {
        if (value instanceof LuaTable table) {
            return table.metatable;
        }
        if (value instanceof LuaString) {
            return frame.state.stringMetatable;
        }
        return value instanceof LuaUserdata userdata ? userdata.metatable : null;
    }

    @Nullable
    Object of(LuaFrame frame, @Nullable Object value) {
        LuaTable metatable = metatableOf(frame, value);
        return metatable == null ? null : metatable.get(key);
    }

    @Nullable
    Object ofEither(LuaFrame frame, @Nullable Object left, @Nullable Object right) {
        Object handler = of(frame, left);
        return handler != null ? handler : of(frame, right);
    }
}
