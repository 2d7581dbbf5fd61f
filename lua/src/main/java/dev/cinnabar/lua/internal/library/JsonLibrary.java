package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Userdata;
import dev.cinnabar.lua.internal.text.NumberPrinter;
import org.jspecify.annotations.Nullable;

/** The {@code cjson} table. */
final class JsonLibrary extends Builtin {
    /** Bounds the Java stack, whatever depth a script configures. */
    static final int MAX_DEPTH = 10_000;

    /** A table whose metatable has this field is encoded as an array, even when it is empty. */
    static final LuaString ARRAY_MARK = LuaString.of("__is_cjson_array");

    private enum Op {
        ENCODE,
        DECODE,
        ENCODE_SPARSE_ARRAY,
        ENCODE_MAX_DEPTH,
        DECODE_MAX_DEPTH,
        ENCODE_NUMBER_PRECISION,
        ENCODE_KEEP_BUFFER,
        ENCODE_INVALID_NUMBERS,
        DECODE_INVALID_NUMBERS,
        DECODE_ARRAY_WITH_ARRAY_MT,
        NEW
    }

    enum Switch {
        OFF,
        ON,
        NULL
    }

    /** Shared by the functions of one table, and kept from one run to the next. */
    static final class Settings {
        Switch sparseAsObject = Switch.OFF;
        int sparseRatio = 2;
        int sparseSafe = 10;
        int encodeDepth = 1000;
        int decodeDepth = 1000;
        int precision = NumberPrinter.LUA_PRECISION;
        Switch keepBuffer = Switch.ON;
        Switch encodeInvalid = Switch.OFF;
        Switch decodeInvalid = Switch.ON;
        /** Whether decoded arrays get a metatable with {@link #ARRAY_MARK}. */
        Switch markArrays = Switch.OFF;
    }

    private final Op op;
    private final Settings settings;

    private JsonLibrary(Op op, Settings settings) {
        this.op = op;
        this.settings = settings;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 16);
        Settings settings = new Settings();
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new JsonLibrary(op, settings));
        }
        library.putField("null", Userdata.JSON_NULL);
        library.putField("_NAME", LuaString.of("cjson"));
        library.putField("_VERSION", LuaString.of("2.1.0"));
        return library;
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        if (op == Op.ENCODE || op == Op.DECODE) {
            if (args.length != 1) {
                throw badArgument(frame, 0, "expected 1 argument");
            }
            return op == Op.ENCODE
                    ? new JsonEncoder(frame, settings).encode(args[0])
                    : new JsonDecoder(frame, settings, string(frame, args, 0).bytes()).decode();
        }
        if (op == Op.NEW) {
            frame.allocate(20 * Memory.TABLE);
            return create();
        }
        int most = op == Op.ENCODE_SPARSE_ARRAY ? 3 : 1;
        if (args.length > most) {
            throw badArgument(frame, most, "found too many arguments");
        }
        return configure(frame, args);
    }

    private Object configure(Frame frame, @Nullable Object[] args) {
        switch (op) {
            case ENCODE_SPARSE_ARRAY -> {
                settings.sparseAsObject = choice(frame, args, settings.sparseAsObject);
                settings.sparseRatio = bounded(frame, args, 1, settings.sparseRatio);
                settings.sparseSafe = bounded(frame, args, 2, settings.sparseSafe);
                return new Object[] {
                    show(settings.sparseAsObject), (double) settings.sparseRatio, (double) settings.sparseSafe
                };
            }
            case ENCODE_MAX_DEPTH -> {
                settings.encodeDepth = bounded(frame, args, 0, settings.encodeDepth);
                return (double) settings.encodeDepth;
            }
            case DECODE_MAX_DEPTH -> {
                settings.decodeDepth = bounded(frame, args, 0, settings.decodeDepth);
                return (double) settings.decodeDepth;
            }
            case ENCODE_NUMBER_PRECISION -> {
                settings.precision = bounded(frame, args, 0, settings.precision);
                return (double) settings.precision;
            }
            case ENCODE_KEEP_BUFFER -> {
                settings.keepBuffer = choice(frame, args, settings.keepBuffer);
                return show(settings.keepBuffer);
            }
            case ENCODE_INVALID_NUMBERS -> {
                settings.encodeInvalid = choice(frame, args, settings.encodeInvalid);
                return show(settings.encodeInvalid);
            }
            case DECODE_ARRAY_WITH_ARRAY_MT -> {
                settings.markArrays = choice(frame, args, settings.markArrays);
                return show(settings.markArrays);
            }
            default -> {
                settings.decodeInvalid = choice(frame, args, settings.decodeInvalid);
                return show(settings.decodeInvalid);
            }
        }
    }

    private int bounded(Frame frame, @Nullable Object[] args, int index, int current) {
        int least = op == Op.ENCODE_SPARSE_ARRAY ? 0 : 1;
        int most = op == Op.ENCODE_NUMBER_PRECISION ? NumberPrinter.LUA_PRECISION : Integer.MAX_VALUE;
        int value = integer(frame, args, index, current);
        if (value < least || value > most) {
            throw badArgument(frame, 0, "expected integer between " + least + " and " + most);
        }
        return value;
    }

    private Switch choice(Frame frame, @Nullable Object[] args, Switch current) {
        if (!has(args, 0)) {
            return current;
        }
        if (args[0] instanceof Boolean flag) {
            return flag ? Switch.ON : Switch.OFF;
        }
        String word = string(frame, args, 0).toString();
        for (Switch option : Switch.values()) {
            if (nameOf(option).equals(word) && (option != Switch.NULL || op == Op.ENCODE_INVALID_NUMBERS)) {
                return option;
            }
        }
        throw badArgument(frame, 0, "invalid option '" + word + "'");
    }

    private static Object show(Switch value) {
        return value == Switch.NULL ? LuaString.of("null") : (Object) (value == Switch.ON);
    }
}
