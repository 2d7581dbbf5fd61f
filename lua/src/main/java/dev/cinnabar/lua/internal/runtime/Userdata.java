package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaUserdata;
import org.jspecify.annotations.Nullable;

/** An opaque value, with the metatable that {@code newproxy} gave it. */
public final class Userdata extends LuaUserdata {
    public static final Userdata JSON_NULL = new Userdata(null);
    public final @Nullable LuaTable metatable;

    public Userdata(@Nullable LuaTable metatable) {
        this.metatable = metatable;
    }
}
