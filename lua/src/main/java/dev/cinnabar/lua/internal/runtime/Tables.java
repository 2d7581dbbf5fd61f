package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import org.jspecify.annotations.Nullable;

/** The interpreter's access to what a {@link LuaTable} does not show its host. */
public final class Tables {
    private Tables() {}

    public static @Nullable Object[] array(LuaTable table) {
        return table.array;
    }

    public static @Nullable Object[] nodes(LuaTable table) {
        return table.nodes;
    }

    public static boolean isReadOnly(LuaTable table) {
        return table.readOnly;
    }

    public static int findString(LuaTable table, LuaString key) {
        return table.findString(key);
    }

    public static @Nullable Object getNumber(LuaTable table, double key) {
        int index = (int) key;
        return index == key ? table.get(index) : table.valueAt(table.findNumber(key));
    }

    public static int positionOf(LuaTable table, Object key) {
        return table.positionOf(key);
    }

    public static int capacity(LuaTable table) {
        return table.capacity();
    }

    public static void store(LuaTable table, Frame frame, int index, @Nullable Object value) {
        table.store(frame, index, value);
    }

    public static void store(LuaTable table, Frame frame, Object key, @Nullable Object value) {
        table.store(frame, key, value);
    }

    public static void growArray(LuaTable table, Frame frame, int size) {
        table.growArray(frame, size);
    }
}
