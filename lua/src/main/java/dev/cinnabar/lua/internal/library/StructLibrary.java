package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.Ascii;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@code struct} table, for a little-endian machine with 64-bit longs. */
final class StructLibrary extends Builtin {
    private enum Op {
        PACK,
        UNPACK,
        SIZE
    }

    private final Op op;

    private StructLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 4);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new StructLibrary(op));
        }
        return library;
    }

    @Override
    public Object call(Frame frame, @Nullable Object[] args) {
        Layout layout = new Layout(frame, string(frame, args, 0).bytes());
        return switch (op) {
            case PACK -> pack(frame, layout, args);
            case UNPACK -> unpack(frame, layout, args);
            case SIZE -> size(frame, layout);
        };
    }

    private static LuaString pack(Frame frame, Layout layout, @Nullable Object[] args) {
        // The reference implementation reads a missing argument as nil, not as "no value".
        @Nullable Object[] padded = Arrays.copyOf(args, args.length + 1);
        ByteBuilder out = new ByteBuilder(frame, 32);
        int argument = 1;
        while (layout.next()) {
            out.repeat(0, layout.padding(out.length()));
            switch (layout.option) {
                case 'x' -> out.add(0);
                case 'f' -> layout.write(out, Float.floatToRawIntBits((float) number(frame, padded, argument++)));
                case 'd' -> layout.write(out, Double.doubleToRawLongBits(number(frame, padded, argument++)));
                case 'c', 's' -> {
                    byte[] text = string(frame, padded, argument++).bytes();
                    if (text.length < layout.size) {
                        throw badArgument(frame, argument, "string too short");
                    }
                    out.add(text, 0, layout.size == 0 ? text.length : layout.size);
                    out.repeat(0, layout.option == 's' ? 1 : 0);
                }
                default -> layout.write(out, toUnsignedLong(number(frame, padded, argument++)));
            }
        }
        return out.build();
    }

    private static @Nullable Object[] unpack(Frame frame, Layout layout, @Nullable Object[] args) {
        LuaString data = string(frame, args, 1);
        long at = longInteger(frame, args, 2, 1) - 1;
        if (at == -1) {
            throw badArgument(frame, 2, "offset must be 1 or greater");
        }
        // The last value is the next offset.
        @Nullable Object[] values = new Object[Math.min(layout.mostFields(), MAX_RESULTS) + 1];
        int count = 0;
        while (layout.next()) {
            at += layout.padding(at);
            long size = layout.size;
            requireData(frame, data, at, size);
            if (count + args.length + 2 > MAX_RESULTS) {
                throw frame.error("stack overflow (too many results)");
            }
            int from = (int) at;
            switch (layout.option) {
                case 'x' -> {}
                case 'f' -> values[count++] = (double) Float.intBitsToFloat((int) layout.read(data.bytes(), from));
                case 'd' -> values[count++] = Double.longBitsToDouble(layout.read(data.bytes(), from));
                case 'c' -> {
                    size = size == 0 ? previousAsSize(frame, count == 0 ? null : values[--count]) : size;
                    requireData(frame, data, at, size);
                    values[count++] = Values.slice(frame, data, from, from + (int) size);
                }
                case 's' -> {
                    int end = from;
                    while (Ascii.at(data.bytes(), end) != 0) {
                        end++;
                    }
                    if (end == data.length()) {
                        throw frame.error("unfinished string in data");
                    }
                    values[count++] = Values.slice(frame, data, from, end);
                    size = end - from + 1L;
                }
                default -> values[count++] = layout.readInteger(data.bytes(), from);
            }
            at += size;
        }
        values[count++] = Values.integer(at + 1);
        return count == values.length ? values : Arrays.copyOf(values, count);
    }

    private static void requireData(Frame frame, LuaString data, long at, long size) {
        if (at < 0 || size < 0 || size > data.length() - at) {
            throw badArgument(frame, 1, "data string too short");
        }
    }

    private static long previousAsSize(Frame frame, @Nullable Object previous) {
        Double size = LuaValues.toNumber(previous);
        if (size == null) {
            throw frame.error("format 'c0' needs a previous size");
        }
        return toLong(size);
    }

    private static double size(Frame frame, Layout layout) {
        long total = 0;
        while (layout.next()) {
            if (layout.option == 's' || (layout.option == 'c' && layout.size == 0)) {
                throw badArgument(frame, 0, "option '" + (layout.option == 's' ? "s" : "c0") + "' has no fixed size");
            }
            total += layout.padding(total) + (long) layout.size;
        }
        return (double) total;
    }

    /** A cursor over a format string. */
    private static final class Layout {
        private static final int MAX_INTEGER_SIZE = 32;
        int option;
        int size;
        // Not final, because on ARM that costs a memory fence for each new cursor.
        private Frame frame;
        private byte[] format;
        private int at;
        private boolean bigEndian;
        private int alignment = 1;

        Layout(Frame frame, byte[] format) {
            this.frame = frame;
            this.format = format;
        }

        /** At least the number of fields. */
        int mostFields() {
            int first = Ascii.at(format, 0);
            return first == '<' || first == '>' ? format.length - 1 : format.length;
        }

        /** Moves to the next field, past options that only change the byte order or alignment. */
        boolean next() {
            while ((option = Ascii.at(format, at++)) != 0) {
                frame.work(1);
                switch (option) {
                    case ' ' -> {}
                    case '<', '>' -> bigEndian = option == '>';
                    case '!' -> {
                        alignment = count(8);
                        if (Integer.bitCount(alignment) != 1) {
                            throw frame.error("alignment " + alignment + " is not a power of 2");
                        }
                    }
                    default -> {
                        size = fieldSize();
                        return true;
                    }
                }
            }
            return false;
        }

        private int fieldSize() {
            return switch (option) {
                case 'b', 'B', 'x' -> 1;
                case 'h', 'H' -> 2;
                case 'f' -> 4;
                case 'l', 'L', 'T', 'd' -> 8;
                case 's' -> 0;
                case 'c' -> count(1);
                case 'i', 'I' -> {
                    int bytes = count(4);
                    if (bytes > MAX_INTEGER_SIZE) {
                        throw frame.error("integral size " + bytes + " is larger than limit of " + MAX_INTEGER_SIZE);
                    }
                    yield bytes;
                }
                default -> throw badArgument(frame, 0, "invalid format option '" + (char) option + "'");
            };
        }

        private int count(int absent) {
            long value = Ascii.isDigit(Ascii.at(format, at)) ? 0 : absent;
            while (Ascii.isDigit(Ascii.at(format, at))) {
                value = value * 10 + format[at++] - '0';
                if (value > Integer.MAX_VALUE) {
                    throw frame.error("integral size overflow");
                }
            }
            return (int) value;
        }

        int padding(long offset) {
            int unit = Math.min(size, alignment);
            return unit == 0 || option == 'c' ? 0 : (int) ((unit - (offset & (unit - 1))) & (unit - 1));
        }

        void write(ByteBuilder out, long value) {
            if (size == Long.BYTES) {
                out.addBigEndian(bigEndian ? value : Long.reverseBytes(value), size);
                return;
            }
            for (int i = 0; i < size; i++) {
                int significance = bigEndian ? size - 1 - i : i;
                out.add(significance < 8 ? (int) (value >>> (8 * significance)) : 0);
            }
        }

        long read(byte[] data, int from) {
            if (size == Long.BYTES) {
                long whole = (long) ByteBuilder.BIG_ENDIAN.get(data, from);
                return bigEndian ? whole : Long.reverseBytes(whole);
            }
            long value = 0;
            for (int i = 0; i < size; i++) {
                value = value << 8 | (data[from + (bigEndian ? i : size - 1 - i)] & 0xff);
            }
            return value;
        }

        double readInteger(byte[] data, int from) {
            long value = read(data, from);
            int unused = size < 8 ? 64 - 8 * size : 0;
            return Ascii.isLower(option) ? (double) (value << unused >> unused) : BaseLibrary.unsignedToDouble(value);
        }
    }
}
