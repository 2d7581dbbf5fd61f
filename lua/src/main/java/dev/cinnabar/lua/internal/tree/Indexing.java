package dev.cinnabar.lua.internal.tree;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** Nodes that read, write and build tables. */
public final class Indexing {
    private Indexing() {}

    /**
     * Access by a constant name. It remembers the node in which it last found the name, and checks that by identity, so
     * nothing ever has to invalidate it.
     */
    public abstract static class Named extends Place {
        private final LuaString name;
        private final Site site;
        private Object cachedKey;
        private int cachedAt;

        Named(LuaString name, Site site) {
            this.name = name;
            this.site = site;
            this.cachedKey = name;
        }

        /** The index of the name's value in the table's nodes, or -1. */
        private int find(LuaTable table) {
            @Nullable Object[] nodes = Tables.nodes(table);
            int at = cachedAt;
            if (at < nodes.length && nodes[at] == cachedKey) {
                return at + 1;
            }
            int node = Tables.findString(table, name);
            if (node < 0) {
                return -1;
            }
            cachedAt = 2 * node;
            // Libraries and globals stay, but a decoded record has new key objects every time.
            if (Tables.isReadOnly(table)) {
                cachedKey = nodes[2 * node];
            }
            return 2 * node + 1;
        }

        /** The value if it is where the name was last found, else null. */
        public final @Nullable Object readRemembered(@Nullable Object target) {
            int at = cachedAt;
            return target instanceof LuaTable table
                            && at < Tables.nodes(table).length
                            && Tables.nodes(table)[at] == cachedKey
                    ? Tables.nodes(table)[at + 1]
                    : null;
        }

        private @Nullable Object readRaw(LuaTable table) {
            int at = find(table);
            return at < 0 ? null : Tables.nodes(table)[at];
        }

        public final @Nullable Object read(Frame frame, @Nullable Object target) {
            Object holder = target instanceof LuaString ? frame.state.stringLibrary : target;
            if (holder instanceof LuaTable table) {
                Object value = readRaw(table);
                if (value != null || table.metatable() == null) {
                    return value;
                }
                // Most often it is a method in the object's class.
                value = Metamethod.INDEX.of(frame, table) instanceof LuaTable parent ? readRaw(parent) : null;
                if (value != null) {
                    return value;
                }
            }
            return Operators.index(frame.at(site), target, name, site);
        }

        @Override
        public final void assign(Frame frame, @Nullable Object target, @Nullable Object value) {
            if (target instanceof LuaTable table && !Tables.isReadOnly(table)) {
                int at = find(table);
                if (at >= 0 && Tables.nodes(table)[at] != null) {
                    Tables.nodes(table)[at] = value;
                    return;
                }
            }
            Operators.assign(frame.at(site), target, name, value, site);
        }

        @Override
        final void assignFrom(Frame frame, Expr source) {
            assign(frame, locate(frame), source.value(frame));
        }
    }

    public static final class Global extends Named {
        public Global(LuaString name, Site site) {
            super(name, site);
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return read(frame, locate(frame));
        }

        @Override
        public Object locate(Frame frame) {
            return Variables.environment(frame);
        }
    }

    public static final class Field extends Named {
        public final Expr target;

        public Field(Expr target, LuaString name, Site site) {
            super(name, site);
            this.target = target;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            return read(frame, locate(frame));
        }

        @Override
        public @Nullable Object locate(Frame frame) {
            return target instanceof Global global ? global.evaluate(frame) : target.value(frame);
        }
    }

    public static final class Element extends Place {
        public final Expr target;
        public final Expr key;
        private final Site site;

        public Element(Expr target, Expr key, Site site) {
            this.target = target;
            this.key = key;
            this.site = site;
        }

        @Override
        public @Nullable Object evaluate(Frame frame) {
            Object container = target instanceof Global global ? global.evaluate(frame) : target.value(frame);
            return read(frame, container, key.number(frame));
        }

        public @Nullable Object read(Frame frame, @Nullable Object container, double number) {
            int index = (int) number;
            if (index == number && container instanceof LuaTable table) {
                Object value = table.get(index);
                if (value != null || table.metatable() == null) {
                    return value;
                }
            }
            Object boxed = frame.rebox(number);
            return boxed instanceof LuaString name && container instanceof LuaTable table && table.metatable() == null
                    ? table.get(name)
                    : Operators.index(frame.at(site), container, boxed, site);
        }

        @Override
        public double evaluateNumber(Frame frame) {
            return frame.unbox(evaluate(frame));
        }

        @Override
        void assignFrom(Frame frame, Expr source) {
            Object container = target.value(frame);
            double number = key.number(frame);
            write(frame, container, number, frame.setAside(number), source.value(frame));
        }

        public void write(
                Frame frame,
                @Nullable Object container,
                double number,
                @Nullable Object aside,
                @Nullable Object value) {
            int index = (int) number;
            if (container instanceof LuaTable table && table.metatable() == null && !Tables.isReadOnly(table)) {
                if (index == number && index != 0) {
                    Tables.store(table, frame, index, value);
                    return;
                }
                if (aside instanceof LuaString) {
                    Tables.store(table, frame.at(site), aside, value);
                    return;
                }
            }
            Operators.assign(frame.at(site), container, Frame.takeBack(number, aside), value, site);
        }

        @Override
        public Object locate(Frame frame) {
            return new Object[] {target.value(frame), key.value(frame)};
        }

        @Override
        public void assign(Frame frame, @Nullable Object location, @Nullable Object value) {
            @Nullable Object[] pair = Values.all(location);
            Operators.assign(frame.at(site), pair[0], pair[1], value, site);
        }
    }

    public static final class Constructor extends Expr {
        /** Lua stores list items in batches of this size, so they win over keyed fields in the same batch. */
        private static final int BATCH = 50;
        /** Null where the field is a list item. */
        private final @Nullable Expr[] keys;

        private final Expr[] values;
        private final Site site;
        private final boolean open;
        private final int arraySize;
        private final int hashSize;

        public Constructor(@Nullable Expr[] keys, Expr[] values, Site site) {
            this.keys = keys;
            this.values = values;
            this.site = site;
            open = endsOpen(values) && keys[keys.length - 1] == null;
            int items = 0;
            for (Expr key : keys) {
                items += key == null ? 1 : 0;
            }
            arraySize = roundSize(open ? items - 1 : items);
            hashSize = roundSize(keys.length - items);
        }

        /** Rounds up to four significant bits, as Lua's byte code does. It shows in the order of traversal. */
        private static int roundSize(int size) {
            int shift = Math.max(0, 28 - Integer.numberOfLeadingZeros(size));
            return ((size + (1 << shift) - 1) >> shift) << shift;
        }

        @Override
        public Object evaluate(Frame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * (arraySize + 2L * hashSize));
            LuaTable table = new LuaTable(arraySize, hashSize);
            int count = 0;
            int fixed = open ? values.length - 1 : values.length;
            for (int i = 0; i < fixed; i++) {
                Expr keyExpr = keys[i];
                if (keyExpr == null) {
                    Tables.store(table, frame, ++count, values[i].value(frame));
                    continue;
                }
                Object key = keyExpr.value(frame);
                Object value = values[i].value(frame);
                if (!(key instanceof Double index
                        && index <= count
                        && index > count - count % BATCH
                        && index == Math.rint(index))) {
                    Tables.store(table, frame, Operators.checkKey(frame.at(site), key), value);
                }
            }
            if (open) {
                @Nullable Object[] rest = Values.all(values[fixed].results(frame));
                Tables.growArray(table, frame, count + rest.length);
                Values.copy(rest, Tables.array(table), count);
            }
            return table;
        }
    }
}
