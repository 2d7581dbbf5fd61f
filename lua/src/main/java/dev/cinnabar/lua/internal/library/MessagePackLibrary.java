package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code cmsgpack} table, and its encoder. */
final class MessagePackLibrary extends Builtin {
    /** Tables nested more deeply are written as nil, which also ends cycles. */
    private static final int MAX_PACK_DEPTH = 16;

    private enum Op {
        PACK,
        UNPACK,
        UNPACK_ONE,
        UNPACK_LIMIT
    }

    private final Op op;

    private MessagePackLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 8);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new MessagePackLibrary(op));
        }
        library.putField("_NAME", LuaString.of("cmsgpack"));
        library.putField("_VERSION", LuaString.of("lua-cmsgpack 0.4.0"));
        return library;
    }

    @Override
    public Object call(Frame frame, @Nullable Object[] args) {
        return switch (op) {
            case PACK -> pack(frame, args);
            case UNPACK -> unpack(frame, args, 0, 0);
            case UNPACK_ONE -> unpack(frame, args, 1, integer(frame, args, 1, 0));
            case UNPACK_LIMIT -> unpack(frame, args, integer(frame, args, 1), integer(frame, args, 2, 0));
        };
    }

    private static @Nullable Object[] unpack(Frame frame, @Nullable Object[] args, int limit, int offset) {
        byte[] data = string(frame, args, 0).bytes();
        if (offset < 0 || limit < 0) {
            throw frame.error(
                    "Invalid request to unpack with offset of " + offset + " and limit of " + data.length + ".");
        }
        if (offset > data.length) {
            throw frame.error("Start offset " + offset + " greater than input length " + data.length + ".");
        }
        boolean everything = limit == 0 && offset == 0;
        MessagePackDecoder decoder = new MessagePackDecoder(frame, data, offset);
        List<@Nullable Object> values = new ArrayList<>();
        while (decoder.at < data.length && (everything || values.size() < limit)) {
            if (values.size() + args.length >= MAX_RESULTS) {
                throw frame.error(
                        "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)");
            }
            values.add(decoder.read(0));
        }
        return everything
                ? values.toArray()
                : Values.prepend(Values.integer(decoder.at == data.length ? -1 : decoder.at), values.toArray());
    }

    private static LuaString pack(Frame frame, @Nullable Object[] args) {
        if (args.length == 0) {
            throw badArgument(frame, -1, "MessagePack pack needs input.");
        }
        ByteBuilder out = new ByteBuilder(frame, 64);
        for (Object value : args) {
            write(frame, out, value, 0);
        }
        return out.build();
    }

    private static void write(Frame frame, ByteBuilder out, @Nullable Object value, int depth) {
        frame.work(1);
        if (value instanceof LuaString string) {
            int length = string.length();
            if (length < 32) {
                out.add(0xa0 | length);
            } else {
                writeSized(out, 0xd9, length, length);
            }
            out.add(string.bytes());
        } else if (value instanceof Double number) {
            writeNumber(out, number);
        } else if (value instanceof LuaTable table && depth < MAX_PACK_DEPTH) {
            writeTable(frame, out, table, depth + 1);
        } else {
            out.add(value instanceof Boolean flag ? (flag ? 0xc3 : 0xc2) : 0xc0);
        }
    }

    /** Writes the first of the tags for 1, 2, 4 and 8 bytes whose width holds {@code magnitude}, and then the value. */
    private static void writeSized(ByteBuilder out, int firstTag, long magnitude, long value) {
        int step = magnitude >>> 8 == 0 ? 0 : magnitude >>> 16 == 0 ? 1 : magnitude >>> 32 == 0 ? 2 : 3;
        out.add(firstTag + step);
        out.addBigEndian(value, 1 << step);
    }

    private static void writeNumber(ByteBuilder out, double number) {
        long whole = toLong(number);
        if ((double) whole == number) {
            if (whole >= -32 && whole < 128) {
                out.add((int) whole);
            } else if (whole > 0) {
                writeSized(out, 0xcc, whole, whole);
            } else {
                writeSized(out, 0xd0, ~whole << 1, whole);
            }
        } else if ((float) number == number) {
            out.add(0xca);
            out.addBigEndian(Float.floatToRawIntBits((float) number), 4);
        } else {
            out.add(0xcb);
            out.addBigEndian(Double.doubleToRawLongBits(number), 8);
        }
    }

    private static void writeTable(Frame frame, ByteBuilder out, LuaTable table, int depth) {
        int count = 0;
        double largest = 0;
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at), count++) {
            double index =
                    at <= Tables.array(table).length ? at : table.keyAtPosition(at) instanceof Double key ? key : 0;
            largest = index < 1 || index != Math.floor(index)
                    ? Double.POSITIVE_INFINITY
                    : index > largest ? index : largest;
        }
        boolean list = largest == count;
        if (count < 16) {
            out.add((list ? 0x90 : 0x80) | count);
        } else {
            writeSized(out, list ? 0xdb : 0xdd, Math.max(count, 256), count);
        }
        if (list) {
            for (int i = 1; i <= count; i++) {
                write(frame, out, table.get(i), depth);
            }
            return;
        }
        for (int at = table.nextPosition(0); at > 0; at = table.nextPosition(at)) {
            write(frame, out, table.keyAtPosition(at), depth);
            write(frame, out, table.valueAtPosition(at), depth);
        }
    }
}
