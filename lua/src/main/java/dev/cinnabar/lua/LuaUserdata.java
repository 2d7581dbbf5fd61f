package dev.cinnabar.lua;

/** An opaque value: {@code cjson.null}, or the result of {@code newproxy}. */
public abstract class LuaUserdata {
    /** Only the interpreter makes such values. */
    protected LuaUserdata() {}
}
