package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.lua.internal.compiler.Compiler;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Chunk;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Tables;
import dev.cinnabar.lua.internal.runtime.Type;
import dev.cinnabar.lua.internal.runtime.Userdata;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.text.Ascii;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The global functions, and {@code os.clock}. */
final class BaseLibrary extends Builtin {
    private enum Op {
        ASSERT,
        COLLECTGARBAGE,
        ERROR,
        GCINFO,
        GETFENV,
        GETMETATABLE,
        IPAIRS,
        LOAD,
        LOADSTRING,
        NEWPROXY,
        NEXT,
        PAIRS,
        PCALL,
        RAWEQUAL,
        RAWGET,
        RAWSET,
        SELECT,
        SETFENV,
        SETMETATABLE,
        TONUMBER,
        TOSTRING,
        TYPE,
        UNPACK,
        XPCALL,
        NEXT_ITEM,
        CLOCK
    }

    private static final BaseLibrary ENTRY_ITERATOR = new BaseLibrary(Op.NEXT);
    private static final BaseLibrary ITEM_ITERATOR = new BaseLibrary(Op.NEXT_ITEM);

    private final Op op;

    private BaseLibrary(Op op) {
        this.op = op;
    }

    @Override
    public @Nullable Walk walk() {
        return op == Op.NEXT ? Walk.ENTRIES : op == Op.NEXT_ITEM ? Walk.ITEMS : null;
    }

    static void install(LuaTable globals) {
        for (Op op : Op.values()) {
            if (op != Op.NEXT_ITEM && op != Op.CLOCK) {
                globals.putField(nameOf(op), new BaseLibrary(op));
            }
        }
        LuaTable os = new LuaTable();
        os.putField("clock", new BaseLibrary(Op.CLOCK));
        globals.putField("os", os);
        globals.putField("_G", globals);
        globals.putField("_VERSION", LuaString.of("Lua 5.1"));
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        return switch (op) {
            case TONUMBER -> args.length == 1 ? LuaValues.toNumber(args[0]) : toNumber(frame, args);
            case TYPE -> Type.of(any(frame, args, 0)).luaLabel;
            case TOSTRING -> toText(frame, any(frame, args, 0));
            case PAIRS -> new Object[] {ENTRY_ITERATOR, table(frame, args, 0), null};
            case IPAIRS -> new Object[] {ITEM_ITERATOR, table(frame, args, 0), Values.integer(0)};
            case NEXT -> next(frame, table(frame, args, 0), Values.at(args, 1));
            case NEXT_ITEM -> nextItem(integer(frame, args, 1) + 1, table(frame, args, 0));
            case UNPACK -> unpack(frame, args);
            case SELECT -> select(frame, args);
            case PCALL -> protectedCall(frame, any(frame, args, 0), Values.skip(args, 1), false, null);
            case XPCALL -> protectedCall(frame, Values.at(args, 0), Values.NONE, true, any(frame, args, 1));
            case ERROR -> throw error(frame, args);
            case ASSERT -> check(frame, args);
            case RAWEQUAL -> Operators.rawEquals(any(frame, args, 0), any(frame, args, 1));
            case RAWGET -> table(frame, args, 0).get(any(frame, args, 1));
            case RAWSET -> rawSet(frame, table(frame, args, 0), any(frame, args, 1), any(frame, args, 2));
            case GETMETATABLE -> getMetatable(frame, any(frame, args, 0));
            case SETMETATABLE -> setMetatable(frame, args);
            case LOADSTRING ->
                load(
                        frame,
                        string(frame, args, 0),
                        string(frame, args, has(args, 1) ? 1 : 0).toString());
            case LOAD -> loadPieces(frame, args);
            case GETFENV ->
                environmentOwner(frame, args) instanceof Closure closure ? closure.environment : frame.globals();
            case SETFENV -> setEnvironment(frame, args);
            case NEWPROXY -> newProxy(frame, Values.at(args, 0));
            case COLLECTGARBAGE -> collectGarbage(frame, args);
            case GCINFO -> Values.integer(frame.state.memory.estimate() / 1024);
            case CLOCK -> (System.nanoTime() - frame.state.startNanos) / 1e9;
        };
    }

    private static @Nullable Object toNumber(Frame frame, @Nullable Object[] args) {
        int base = integer(frame, args, 1, 10);
        if (base == 10) {
            return LuaValues.toNumber(any(frame, args, 0));
        }
        byte[] text = string(frame, args, 0).bytes();
        if (base < 2 || base > 36) {
            throw badArgument(frame, 1, "base out of range");
        }
        int at = Ascii.skipSpaces(text, 0);
        boolean negative = Ascii.at(text, at) == '-';
        at += negative || Ascii.at(text, at) == '+' ? 1 : 0;
        at += base == 16 && Ascii.at(text, at) == '0' && (Ascii.at(text, at + 1) | 32) == 'x' ? 2 : 0;
        int first = at;
        long value = 0;
        boolean overflow = false;
        for (int digit; (digit = Ascii.digitValue(Ascii.at(text, at))) < base; at++) {
            overflow |= value >>> 58 != 0 && Long.compareUnsigned(value, Long.divideUnsigned(-1L - digit, base)) > 0;
            value = value * base + digit;
        }
        if (at == first || Ascii.at(text, Ascii.skipSpaces(text, at)) != 0) {
            return null;
        }
        return unsignedToDouble(overflow ? -1 : negative ? -value : value);
    }

    static double unsignedToDouble(long value) {
        return value >= 0 ? (double) value : 2.0 * (double) (value >>> 1 | (value & 1));
    }

    private static @Nullable Object toText(Frame frame, @Nullable Object value) {
        if (value instanceof LuaString) {
            return value;
        }
        Object handler = Metamethod.TOSTRING.of(frame, value);
        frame.allocate(Memory.STRING);
        return handler == null ? Values.display(value) : frame.call(handler, value);
    }

    private static @Nullable Object next(Frame frame, LuaTable table, @Nullable Object key) {
        int position = key == null ? 0 : Tables.positionOf(table, key);
        if (position < 0) {
            throw frame.raise(LuaString.of("invalid key to 'next'"));
        }
        int next = table.nextPosition(position);
        frame.work(((next == 0 ? Tables.capacity(table) : next) - position) >> 4);
        return next == 0 ? null : pair(table.keyAtPosition(next), table.valueAtPosition(next));
    }

    private static @Nullable Object[] nextItem(int index, LuaTable table) {
        Object item = table.get(index);
        return item == null ? Values.NONE : pair(Values.integer(index), item);
    }

    private static @Nullable Object[] unpack(Frame frame, @Nullable Object[] args) {
        LuaTable table = table(frame, args, 0);
        int first = integer(frame, args, 1, 1);
        long count = (has(args, 2) ? integer(frame, args, 2) : table.length()) - (long) first + 1;
        if (count + args.length > MAX_RESULTS) {
            throw frame.error("too many results to unpack");
        }
        @Nullable Object[] items = new Object[(int) Math.max(count, 0)];
        for (int i = 0; i < items.length; i++) {
            items[i] = table.get(first + i);
        }
        frame.work(items.length >> 2);
        return items;
    }

    private static Object select(Frame frame, @Nullable Object[] args) {
        if (Values.at(args, 0) instanceof LuaString text && Ascii.at(text.bytes(), 0) == '#') {
            return Values.integer(args.length - 1L);
        }
        int index = integer(frame, args, 0);
        int from = index < 0 ? args.length + index : index;
        if (from < 1) {
            throw badArgument(frame, 0, "index out of range");
        }
        return Values.skip(args, from);
    }

    private static @Nullable Object[] protectedCall(
            Frame frame, @Nullable Object callee, @Nullable Object[] args, boolean handled, @Nullable Object handler) {
        Frame guard = frame.enterNative(args);
        Object problem;
        try {
            return Values.prepend(true, Operators.call(guard, callee, args));
        } catch (LuaError | StackOverflowError | OutOfMemoryError e) {
            problem = frame.caught(e);
        }
        if (!handled) {
            UnaryOperator<Object> filter = frame.state.pcallErrorFilter;
            return pair(false, filter == null || problem == null ? problem : filter.apply(problem));
        }
        try {
            return pair(false, guard.call(handler, problem));
        } catch (LuaError e) {
            frame.caught(e);
            return pair(false, LuaString.of("error in error handling"));
        }
    }

    private static LuaError error(Frame frame, @Nullable Object[] args) {
        Object value = Values.at(args, 0);
        int level = integer(frame, args, 1, 1);
        return frame.raise(level > 0 ? withPosition(frame, frame.level(level), value) : value);
    }

    static @Nullable Object withPosition(Frame frame, @Nullable Frame blamed, @Nullable Object value) {
        LuaString text = LuaValues.toLuaString(value);
        if (text == null) {
            return value;
        }
        frame.allocate(Memory.STRING + text.length());
        return blamed == null ? text : LuaString.of(blamed.position() + text);
    }

    private static @Nullable Object[] check(Frame frame, @Nullable Object[] args) {
        if (!LuaValues.isTrue(any(frame, args, 0))) {
            throw frame.error(has(args, 1) ? string(frame, args, 1).toString() : "assertion failed!");
        }
        return args;
    }

    private static LuaTable rawSet(Frame frame, LuaTable table, @Nullable Object key, @Nullable Object value) {
        Tables.store(writable(frame, table), frame, Operators.checkKey(frame.enterNative(Values.NONE), key), value);
        return table;
    }

    private static @Nullable Object getMetatable(Frame frame, @Nullable Object value) {
        Object substitute = Metamethod.METATABLE.of(frame, value);
        return substitute != null ? substitute : Metamethod.metatableOf(frame, value);
    }

    private static LuaTable setMetatable(Frame frame, @Nullable Object[] args) {
        LuaTable table = table(frame, args, 0);
        if (args.length < 2 || (args[1] != null && !(args[1] instanceof LuaTable))) {
            throw badArgument(frame, 1, "nil or table expected");
        }
        if (Metamethod.METATABLE.of(frame, table) != null) {
            throw frame.error("cannot change a protected metatable");
        }
        writable(frame, table).setMetatable((LuaTable) args[1]);
        return table;
    }

    private static Object load(Frame frame, LuaString source, String name) {
        try {
            return Compiler.compile(frame, source.bytes(), new Chunk(name, frame.globals()));
        } catch (LuaError e) {
            return pair(null, frame.caught(e));
        }
    }

    private static Object loadPieces(Frame frame, @Nullable Object[] args) {
        String name = has(args, 1) ? string(frame, args, 1).toString() : "=(load)";
        AbstractFunction reader = function(frame, args, 0);
        ByteBuilder source = new ByteBuilder(frame, 64);
        try {
            for (Object piece = frame.call(reader);
                    piece != null && !Values.EMPTY_STRING.equals(piece);
                    piece = frame.call(reader)) {
                LuaString text = LuaValues.toLuaString(piece);
                if (text == null) {
                    throw frame.error("reader function must return a string");
                }
                source.add(text.bytes());
            }
        } catch (LuaError e) {
            return pair(null, frame.caught(e));
        }
        return load(frame, source.build(), name);
    }

    /** The function that the first argument means, itself or by its level. */
    private static @Nullable AbstractFunction environmentOwner(Frame frame, @Nullable Object[] args) {
        if (Values.at(args, 0) instanceof AbstractFunction function) {
            return function;
        }
        int level = integer(frame, args, 0, 1);
        if (level < 0) {
            throw badArgument(frame, 0, "level must be non-negative");
        }
        Frame found = level == 0 ? null : frame.level(level);
        if (found == null && level > 0) {
            throw badArgument(frame, 0, "invalid level");
        }
        return found == null ? null : found.closure;
    }

    private static Closure setEnvironment(Frame frame, @Nullable Object[] args) {
        LuaTable environment = table(frame, args, 1);
        if (!(environmentOwner(frame, args) instanceof Closure closure)) {
            throw frame.error("'setfenv' cannot change environment of given object");
        }
        closure.environment = environment;
        return closure;
    }

    private static Userdata newProxy(Frame frame, @Nullable Object model) {
        frame.allocate(Memory.TABLE);
        if (!LuaValues.isTrue(model)) {
            return new Userdata(null);
        }
        if (model instanceof Boolean) {
            return new Userdata(new LuaTable());
        }
        if (model instanceof Userdata proxy && proxy.metatable != null) {
            return new Userdata(proxy.metatable);
        }
        throw badArgument(frame, 0, "boolean or proxy expected");
    }

    /** The JVM collects the garbage; a collection here only brings the estimate up to date. */
    private static Object collectGarbage(Frame frame, @Nullable Object[] args) {
        String option = has(args, 0) ? string(frame, args, 0).toString() : "collect";
        return switch (option) {
            case "count" -> frame.state.memory.estimate() / 1024.0;
            case "collect" -> {
                frame.state.memory.makeRoom(frame, 0);
                yield 0.0;
            }
            case "step" -> true;
            case "stop", "restart" -> 0.0;
            case "setpause", "setstepmul" -> 200.0;
            default -> throw badArgument(frame, 0, "invalid option '" + option + "'");
        };
    }
}
