package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Operators;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** The {@code math} table. */
final class MathLibrary extends Builtin {
    /** The generator is POSIX's {@code lrand48}, and this its state before any seeding. */
    static final long INITIAL_RANDOM_STATE = 0x1234ABCD330EL;

    private enum Op {
        ABS,
        ACOS,
        ASIN,
        ATAN,
        ATAN2,
        CEIL,
        COS,
        COSH,
        DEG,
        EXP,
        FLOOR,
        FMOD,
        FREXP,
        LDEXP,
        LOG,
        LOG10,
        MAX,
        MIN,
        MOD,
        MODF,
        POW,
        RAD,
        RANDOM,
        RANDOMSEED,
        SIN,
        SINH,
        SQRT,
        TAN,
        TANH
    }

    private final Op op;

    private MathLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 32);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new MathLibrary(op));
        }
        library.putField("pi", Math.PI);
        library.putField("huge", Double.POSITIVE_INFINITY);
        return library;
    }

    @Override
    public Object call(Frame frame, @Nullable Object[] args) {
        if (op == Op.RANDOM) {
            return random(frame, args);
        }
        double x = number(frame, args, 0);
        return op == Op.FLOOR ? (Object) Math.floor(x) : compute(frame, args, x);
    }

    private Object compute(Frame frame, @Nullable Object[] args, double x) {
        return switch (op) {
            case ABS -> Math.abs(x);
            case ACOS -> Math.acos(x);
            case ASIN -> Math.asin(x);
            case ATAN -> Math.atan(x);
            case ATAN2 -> Math.atan2(x, number(frame, args, 1));
            case CEIL -> Math.ceil(x);
            case COS -> Math.cos(x);
            case COSH -> Math.cosh(x);
            case DEG -> x / (Math.PI / 180);
            case EXP -> Math.exp(x);
            case FMOD, MOD -> x % number(frame, args, 1);
            case FREXP -> splitExponent(x);
            case LDEXP -> Math.scalb(x, integer(frame, args, 1));
            case LOG -> Math.log(x);
            case LOG10 -> Math.log10(x);
            case MAX, MIN -> extreme(frame, args, x);
            case MODF -> splitFraction(x);
            case POW -> Operators.power(x, number(frame, args, 1));
            case RAD -> x * (Math.PI / 180);
            case SIN -> Math.sin(x);
            case SINH -> Math.sinh(x);
            case SQRT -> Math.sqrt(x);
            case TAN -> Math.tan(x);
            case TANH -> Math.tanh(x);
            case RANDOMSEED -> {
                frame.state.randomState = (toLong(x) & 0xffffffffL) << 16 | 0x330E;
                yield Values.NONE;
            }
            case FLOOR, RANDOM -> throw new AssertionError(op);
        };
    }

    private double extreme(Frame frame, @Nullable Object[] args, double best) {
        for (int i = 1; i < args.length; i++) {
            double candidate = number(frame, args, i);
            if (op == Op.MAX ? candidate > best : candidate < best) {
                best = candidate;
            }
        }
        return best;
    }

    private static @Nullable Object[] splitFraction(double x) {
        double whole = x < 0 ? Math.ceil(x) : Math.floor(x);
        return pair(whole, Math.copySign(Double.isInfinite(x) ? 0 : x - whole, x));
    }

    private static @Nullable Object[] splitExponent(double x) {
        if (x == 0 || !Double.isFinite(x)) {
            return pair(x, 0.0);
        }
        int exponent = Math.abs(x) < Double.MIN_NORMAL ? Math.getExponent(x * 0x1p54) - 53 : Math.getExponent(x) + 1;
        return pair(Math.scalb(x, -exponent), (double) exponent);
    }

    private static double random(Frame frame, @Nullable Object[] args) {
        frame.state.randomState = (frame.state.randomState * 0x5DEECE66DL + 0xB) & ((1L << 48) - 1);
        double fraction = (double) ((frame.state.randomState >>> 17) % Integer.MAX_VALUE) / Integer.MAX_VALUE;
        if (args.length == 0) {
            return fraction;
        }
        if (args.length > 2) {
            throw frame.error("wrong number of arguments");
        }
        int low = args.length == 1 ? 1 : integer(frame, args, 0);
        int high = integer(frame, args, args.length - 1);
        if (low > high) {
            throw badArgument(frame, args.length - 1, "interval is empty");
        }
        return Math.floor(fraction * (high - low + 1)) + low;
    }
}
