package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** Reads MessagePack as cmsgpack does, which knows neither binary nor extension types. */
final class MessagePackDecoder {
    private static final int MAX_DEPTH = 4000;

    int at;
    private final Frame frame;
    private final byte[] data;
    private final Memory.Tally tally;

    MessagePackDecoder(Frame frame, byte[] data, int offset) {
        this.frame = frame;
        this.data = data;
        this.at = offset;
        this.tally = new Memory.Tally(frame);
    }

    @Nullable
    Object read(int depth) {
        if (depth > MAX_DEPTH) {
            throw frame.error("stack overflow (MessagePack data is nested too deeply)");
        }
        return frame.state.checksAt(depth) ? frame.state.<@Nullable Object>withRoom(() -> value(depth)) : value(depth);
    }

    private @Nullable Object value(int depth) {
        frame.work(1);
        tally.add(Memory.SLOT);
        int tag = (int) unsigned(1);
        if (tag < 0x80 || tag >= 0xe0) {
            return Values.integer((byte) tag);
        }
        if (tag < 0xc0) {
            return tag >= 0xa0 ? string(tag & 31) : tag >= 0x90 ? list(tag & 15, depth + 1) : map(tag & 15, depth + 1);
        }
        return switch (tag) {
            case 0xc0 -> null;
            case 0xc2, 0xc3 -> tag == 0xc3;
            case 0xca -> (double) Float.intBitsToFloat((int) unsigned(4));
            case 0xcb -> Double.longBitsToDouble(unsigned(8));
            case 0xcc, 0xcd, 0xce, 0xcf -> (double) unsigned(1 << (tag - 0xcc));
            case 0xd0 -> (double) (byte) unsigned(1);
            case 0xd1 -> (double) (short) unsigned(2);
            case 0xd2 -> (double) (int) unsigned(4);
            case 0xd3 -> (double) unsigned(8);
            case 0xd9, 0xda, 0xdb -> string(unsigned(1 << (tag - 0xd9)));
            case 0xdc, 0xdd -> list(unsigned(2 << (tag - 0xdc)), depth + 1);
            case 0xde, 0xdf -> map(unsigned(2 << (tag - 0xde)), depth + 1);
            default -> throw frame.error("Bad data format in input.");
        };
    }

    private int take(long length) {
        if (length > data.length - at) {
            throw frame.error("Missing bytes in input.");
        }
        int first = at;
        at += (int) length;
        return first;
    }

    private long unsigned(int size) {
        long value = 0;
        for (int i = take(size); i < at; i++) {
            value = value << 8 | (data[i] & 0xff);
        }
        return value;
    }

    private LuaString string(long length) {
        int first = take(length);
        tally.add(Memory.STRING + length);
        return LuaString.copyOf(data, first, (int) length);
    }

    private LuaTable list(long count, int depth) {
        tally.add(Memory.TABLE);
        LuaTable table = new LuaTable();
        for (int i = 1; i <= count; i++) {
            table.put(i, read(depth));
        }
        return table;
    }

    private LuaTable map(long count, int depth) {
        tally.add(Memory.TABLE);
        LuaTable table = new LuaTable();
        for (long i = 0; i < count; i++) {
            Object key = read(depth);
            Object value = read(depth);
            table.put(key instanceof LuaString ? key : Operators.checkKey(frame.enterNative(Values.NONE), key), value);
        }
        return table;
    }
}
