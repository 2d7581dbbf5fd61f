package dev.cinnabar.lua;

import dev.cinnabar.lua.internal.runtime.Table;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Lua table. These methods are the host's: they ignore metatables, the read-only flag and the memory limit. */
@SuppressWarnings("exports") // The superclass has no public member.
public final class LuaTable extends Table {
    /** Up to this size {@link #length} always searches, so that it picks the same border as Valkey among several. */
    private static final int EXACT_BORDER_SIZE = 64;

    private int lengthHint;

    /** An empty table. */
    public LuaTable() {
        super(Values.NONE);
    }

    /** An empty table with room for the keys 1 to {@code arraySize}, and for {@code hashSize} others. */
    public LuaTable(int arraySize, int hashSize) {
        super(arraySize == 0 ? Values.NONE : new Object[arraySize]);
        if (hashSize > 0) {
            allocateNodes(hashSize);
        }
    }

    private LuaTable(@Nullable Object[] items) {
        super(items);
    }

    /** A list that takes over {@code items}, which must have been made as {@code new Object[n]}. */
    public static LuaTable wrap(@Nullable Object[] items) {
        return new LuaTable(items);
    }

    /** A table with one field. */
    public static LuaTable of(LuaString key, Object value) {
        LuaTable table = new LuaTable();
        table.nodes = new Object[] {key, value};
        table.links = new int[1];
        table.freeBelow = 1;
        return table;
    }

    /** The value at an integer key, or null. */
    public @Nullable Object get(int index) {
        @Nullable Object[] items = array;
        return index > 0 && index <= items.length ? items[index - 1] : valueAt(findNumber(index));
    }

    /** The value at a string key, or null. */
    public @Nullable Object get(LuaString key) {
        return valueAt(findString(key));
    }

    /** The value at any key, or null. */
    public @Nullable Object get(@Nullable Object key) {
        if (key instanceof Double number) {
            return Tables.getNumber(this, number);
        }
        return key == null ? null : valueAt(find(key));
    }

    /** Sets or, with null, removes the value at an integer key. */
    public void put(int index, @Nullable Object value) {
        store(null, index, value);
    }

    /** Sets or, with null, removes the value at a key, which must be a Lua value other than NaN. */
    public void put(Object key, @Nullable Object value) {
        store(null, key, value);
    }

    /** Sets or removes a field. In code that runs often, keep the name as a {@link LuaString} instead. */
    public void putField(String name, @Nullable Object value) {
        store(null, LuaString.of(name), value);
    }

    /** False only if the table is a plain list, in which there is no need to look for fields. */
    public boolean hasHashPart() {
        return nodes.length > 0;
    }

    /** The metatable, or null. */
    public @Nullable LuaTable metatable() {
        return metatable;
    }

    /** Sets or removes the metatable. */
    public void setMetatable(@Nullable LuaTable metatable) {
        this.metatable = metatable;
    }

    /** Whether scripts are kept from changing this table: by assignment, rawset, setmetatable or the table library. */
    public void setReadOnly(boolean readOnly) {
        this.readOnly = readOnly;
    }

    /** Makes this table read-only, with all writable tables that its values and metatables lead to. */
    public void freeze() {
        ArrayDeque<LuaTable> pending = new ArrayDeque<>(List.of(this));
        readOnly = true;
        while (!pending.isEmpty()) {
            LuaTable table = pending.pop();
            freezeLater(table.metatable, pending);
            for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
                freezeLater(table.valueAtPosition(at), pending);
            }
        }
    }

    private static void freezeLater(@Nullable Object value, ArrayDeque<LuaTable> pending) {
        if (value instanceof LuaTable table && !table.readOnly) {
            table.readOnly = true;
            pending.push(table);
        }
    }

    /** The result of {@code #table}. */
    public int length() {
        @Nullable Object[] items = array;
        int size = items.length;
        if (size > 0 && items[size - 1] == null) {
            if (size > EXACT_BORDER_SIZE) {
                for (int guess = Math.max(1, lengthHint - 1); guess <= lengthHint + 1 && guess < size; guess++) {
                    if (items[guess] == null && items[guess - 1] != null) {
                        lengthHint = guess;
                        return guess;
                    }
                }
            }
            lengthHint = borderBetween(0, size);
            return lengthHint;
        }
        if (links.length == 0) {
            return size;
        }
        int present = size;
        int absent = size + 1;
        while (get(absent) != null) {
            if (absent > Integer.MAX_VALUE / 2) {
                int count = 0;
                while (get(count + 1) != null) {
                    count++;
                }
                return count;
            }
            present = absent;
            absent *= 2;
        }
        return borderBetween(present, absent);
    }

    private int borderBetween(int present, int absent) {
        while (absent - present > 1) {
            int middle = (present + absent) >>> 1;
            if (get(middle) == null) {
                absent = middle;
            } else {
                present = middle;
            }
        }
        return present;
    }

    /** Steps through the entries in the order of {@code pairs}: start with 0, and stop when 0 comes back. */
    public int nextPosition(int position) {
        int size = array.length;
        for (; position < size; position++) {
            if (array[position] != null) {
                return position + 1;
            }
        }
        for (int node = position - size; node < links.length; node++) {
            if (nodes[2 * node + 1] != null) {
                return size + node + 1;
            }
        }
        return 0;
    }

    /** The key of the entry that {@link #nextPosition} found. */
    public Object keyAtPosition(int position) {
        return position <= array.length ? Values.integer(position) : nodes[2 * (position - array.length) - 2];
    }

    /** The value of the entry that {@link #nextPosition} found. */
    public Object valueAtPosition(int position) {
        return position <= array.length ? array[position - 1] : nodes[2 * (position - array.length) - 1];
    }
}
