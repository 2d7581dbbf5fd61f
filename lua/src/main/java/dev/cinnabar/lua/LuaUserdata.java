package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** An opaque value: {@code cjson.null}, or the result of {@code newproxy}. */
public final class LuaUserdata {
    static final LuaUserdata JSON_NULL = new LuaUserdata(null);
    final @Nullable LuaTable metatable;

    LuaUserdata(@Nullable LuaTable metatable) {
        this.metatable = metatable;
    }
}
