package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** The {@code table} table. */
final class TableLibrary extends Builtin {
    private enum Op {
        CONCAT,
        FOREACH,
        FOREACHI,
        GETN,
        INSERT,
        MAXN,
        REMOVE,
        SETN,
        SORT
    }

    private final Op op;

    private TableLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 16);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new TableLibrary(op));
        }
        return library;
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        LuaTable table = table(frame, args, 0);
        return switch (op) {
            case INSERT -> insert(frame, table, args);
            case REMOVE -> remove(frame, table, args);
            case CONCAT -> concat(frame, table, args);
            case GETN -> Values.integer(table.length());
            case MAXN -> largestKey(frame, table);
            case FOREACH -> forEachEntry(frame, table, function(frame, args, 1));
            case FOREACHI -> forEachItem(frame, table, function(frame, args, 1));
            case SETN -> throw frame.error("'setn' is obsolete");
            case SORT -> {
                new Sorter(frame, table, has(args, 1) ? function(frame, args, 1) : null).sort();
                yield Values.NONE;
            }
        };
    }

    private static @Nullable Object[] insert(Frame frame, LuaTable table, @Nullable Object[] args) {
        if (args.length != 2 && args.length != 3) {
            throw frame.error("wrong number of arguments to 'insert'");
        }
        int end = table.length() + 1;
        int position = args.length == 2 ? end : integer(frame, args, 1);
        writable(frame, table);
        for (int i = end; i > position; i--) {
            if (position > 0 && i <= Tables.array(table).length) {
                System.arraycopy(Tables.array(table), position - 1, Tables.array(table), position, i - position);
                frame.work((i - position) >> 4);
                break;
            }
            Tables.store(table, frame, i, table.get(i - 1));
            frame.work(1);
        }
        Tables.store(table, frame, position, args[args.length - 1]);
        return Values.NONE;
    }

    private static @Nullable Object remove(Frame frame, LuaTable table, @Nullable Object[] args) {
        int end = table.length();
        int position = integer(frame, args, 1, end);
        if (position < 1 || position > end) {
            return Values.NONE;
        }
        Object removed = writable(frame, table).get(position);
        if (end > Tables.array(table).length) {
            for (int i = position; i < end; i++) {
                Tables.store(table, frame, i, table.get(i + 1));
                frame.work(1);
            }
        } else if (position < end) {
            System.arraycopy(Tables.array(table), position, Tables.array(table), position - 1, end - position);
            frame.work((end - position) >> 4);
        }
        Tables.store(table, frame, end, null);
        return removed;
    }

    private static LuaString concat(Frame frame, LuaTable table, @Nullable Object[] args) {
        byte[] separator = has(args, 1) ? string(frame, args, 1).bytes() : Values.EMPTY_STRING.bytes();
        int first = integer(frame, args, 2, 1);
        int last = integer(frame, args, 3, table.length());
        ByteBuilder out = new ByteBuilder(frame, 64);
        for (long i = first; i <= last; i++) {
            Object item = table.get((int) i);
            LuaString text = LuaValues.toLuaString(item);
            if (text == null) {
                throw frame.error(
                        "invalid value (" + LuaValues.typeName(item) + ") at index " + i + " in table for 'concat'");
            }
            out.add(text.bytes());
            if (i < last) {
                out.add(separator);
            }
            frame.work(1);
        }
        return out.build();
    }

    private static double largestKey(Frame frame, LuaTable table) {
        double largest = 0;
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            if (table.keyAtPosition(at) instanceof Double key && key > largest) {
                largest = key;
            }
        }
        frame.work(Tables.capacity(table));
        return largest;
    }

    private static Object forEachEntry(Frame frame, LuaTable table, AbstractFunction action) {
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            Object result = frame.call(action, table.keyAtPosition(at), table.valueAtPosition(at));
            if (result != null) {
                return result;
            }
        }
        return Values.NONE;
    }

    private static Object forEachItem(Frame frame, LuaTable table, AbstractFunction action) {
        for (int i = 1, length = table.length(); i <= length; i++) {
            Object result = frame.call(action, Values.integer(i), table.get(i));
            if (result != null) {
                return result;
            }
        }
        return Values.NONE;
    }
}
