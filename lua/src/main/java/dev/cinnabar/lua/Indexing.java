package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** Nodes that read, write and build tables. */
final class Indexing {
    private Indexing() {}

    /**
     * Access by a constant name. It remembers the node in which it last found the name, and checks that by identity, so
     * nothing ever has to invalidate it.
     */
    abstract static class Named extends Place {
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
            @Nullable Object[] nodes = table.nodes;
            int at = cachedAt;
            if (at < nodes.length && nodes[at] == cachedKey) {
                return at + 1;
            }
            int node = table.findString(name);
            if (node < 0) {
                return -1;
            }
            cachedAt = 2 * node;
            // Libraries and globals stay, but a decoded record has new key objects every time.
            if (table.readOnly) {
                cachedKey = nodes[2 * node];
            }
            return 2 * node + 1;
        }

        /** The value if it is where the name was last found, else null. */
        final @Nullable Object readRemembered(@Nullable Object target) {
            int at = cachedAt;
            return target instanceof LuaTable table && at < table.nodes.length && table.nodes[at] == cachedKey
                    ? table.nodes[at + 1]
                    : null;
        }

        private @Nullable Object readRaw(LuaTable table) {
            int at = find(table);
            return at < 0 ? null : table.nodes[at];
        }

        final @Nullable Object read(LuaFrame frame, @Nullable Object target) {
            Object holder = target instanceof LuaString ? frame.state.stringLibrary : target;
            if (holder instanceof LuaTable table) {
                Object value = readRaw(table);
                if (value != null || table.metatable == null) {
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
        final void assign(LuaFrame frame, @Nullable Object target, @Nullable Object value) {
            if (target instanceof LuaTable table && !table.readOnly) {
                int at = find(table);
                if (at >= 0 && table.nodes[at] != null) {
                    table.nodes[at] = value;
                    return;
                }
            }
            Operators.assign(frame.at(site), target, name, value, site);
        }

        @Override
        final void assignFrom(LuaFrame frame, Expr source) {
            assign(frame, locate(frame), source.value(frame));
        }
    }

    static final class Global extends Named {
        Global(LuaString name, Site site) {
            super(name, site);
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return read(frame, locate(frame));
        }

        @Override
        Object locate(LuaFrame frame) {
            return Variables.environment(frame);
        }
    }

    static final class Field extends Named {
        final Expr target;

        Field(Expr target, LuaString name, Site site) {
            super(name, site);
            this.target = target;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            return read(frame, locate(frame));
        }

        @Override
        @Nullable
        Object locate(LuaFrame frame) {
            return target instanceof Global global ? global.evaluate(frame) : target.value(frame);
        }
    }

    static final class Element extends Place {
        final Expr target;
        final Expr key;
        private final Site site;

        Element(Expr target, Expr key, Site site) {
            this.target = target;
            this.key = key;
            this.site = site;
        }

        @Override
        @Nullable
        Object evaluate(LuaFrame frame) {
            Object container = target instanceof Global global ? global.evaluate(frame) : target.value(frame);
            return read(frame, container, key.number(frame));
        }

        @Nullable
        Object read(LuaFrame frame, @Nullable Object container, double number) {
            int index = (int) number;
            if (index == number && container instanceof LuaTable table) {
                Object value = table.get(index);
                if (value != null || table.metatable == null) {
                    return value;
                }
            }
            Object boxed = frame.rebox(number);
            return boxed instanceof LuaString name && container instanceof LuaTable table && table.metatable == null
                    ? table.get(name)
                    : Operators.index(frame.at(site), container, boxed, site);
        }

        @Override
        double evaluateNumber(LuaFrame frame) {
            return frame.unbox(evaluate(frame));
        }

        @Override
        void assignFrom(LuaFrame frame, Expr source) {
            Object container = target.value(frame);
            double number = key.number(frame);
            write(frame, container, number, frame.setAside(number), source.value(frame));
        }

        void write(
                LuaFrame frame,
                @Nullable Object container,
                double number,
                @Nullable Object aside,
                @Nullable Object value) {
            int index = (int) number;
            if (container instanceof LuaTable table && table.metatable == null && !table.readOnly) {
                if (index == number && index != 0) {
                    table.store(frame, index, value);
                    return;
                }
                if (aside instanceof LuaString) {
                    table.store(frame.at(site), aside, value);
                    return;
                }
            }
            Operators.assign(frame.at(site), container, LuaFrame.takeBack(number, aside), value, site);
        }

        @Override
        Object locate(LuaFrame frame) {
            return new Object[] {target.value(frame), key.value(frame)};
        }

        @Override
        void assign(LuaFrame frame, @Nullable Object location, @Nullable Object value) {
            @Nullable Object[] pair = LuaValues.all(location);
            Operators.assign(frame.at(site), pair[0], pair[1], value, site);
        }
    }

    static final class Constructor extends Expr {
        /** Lua stores list items in batches of this size, so they win over keyed fields in the same batch. */
        private static final int BATCH = 50;
        /** Null where the field is a list item. */
        private final @Nullable Expr[] keys;

        private final Expr[] values;
        private final Site site;
        private final boolean open;
        private final int arraySize;
        private final int hashSize;

        Constructor(@Nullable Expr[] keys, Expr[] values, Site site) {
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
        Object evaluate(LuaFrame frame) {
            frame.allocate(Memory.TABLE + Memory.SLOT * (arraySize + 2L * hashSize));
            LuaTable table = new LuaTable(arraySize, hashSize);
            int count = 0;
            int fixed = open ? values.length - 1 : values.length;
            for (int i = 0; i < fixed; i++) {
                Expr keyExpr = keys[i];
                if (keyExpr == null) {
                    table.store(frame, ++count, values[i].value(frame));
                    continue;
                }
                Object key = keyExpr.value(frame);
                Object value = values[i].value(frame);
                if (!(key instanceof Double index
                        && index <= count
                        && index > count - count % BATCH
                        && index == Math.rint(index))) {
                    table.store(frame, Operators.checkKey(frame.at(site), key), value);
                }
            }
            if (open) {
                @Nullable Object[] rest = LuaValues.all(values[fixed].results(frame));
                table.growArray(frame, count + rest.length);
                LuaValues.copy(rest, table.array, count);
            }
            return table;
        }
    }
}
