package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.ByteBuilder;
import dev.cinnabar.lua.internal.runtime.Frame;
import org.jspecify.annotations.Nullable;

/** The {@code bit} table: operations on 32-bit integers. */
final class BitLibrary extends Builtin {
    private enum Op {
        ARSHIFT,
        BAND,
        BNOT,
        BOR,
        BSWAP,
        BXOR,
        LSHIFT,
        ROL,
        ROR,
        RSHIFT,
        TOBIT,
        TOHEX
    }

    private final Op op;

    private BitLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable(0, 16);
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new BitLibrary(op));
        }
        return library;
    }

    /** Adding 2^52 + 2^51 rounds the number and leaves it, modulo 2^32, in the low bits. */
    private static int bits(Frame frame, @Nullable Object[] args, int index) {
        return (int) Double.doubleToRawLongBits(number(frame, args, index) + 0x1.8p52);
    }

    @Override
    public Object call(Frame frame, @Nullable Object[] args) {
        int x = bits(frame, args, 0);
        if (op == Op.TOHEX) {
            return toHex(frame, x, args.length > 1 ? bits(frame, args, 1) : 8);
        }
        return (double)
                switch (op) {
                    case BAND, BOR, BXOR -> combine(frame, args, x);
                    case ARSHIFT -> x >> bits(frame, args, 1);
                    case RSHIFT -> x >>> bits(frame, args, 1);
                    case LSHIFT -> x << bits(frame, args, 1);
                    case ROL -> Integer.rotateLeft(x, bits(frame, args, 1));
                    case ROR -> Integer.rotateRight(x, bits(frame, args, 1));
                    case BNOT -> ~x;
                    case BSWAP -> Integer.reverseBytes(x);
                    case TOBIT, TOHEX -> x;
                };
    }

    private int combine(Frame frame, @Nullable Object[] args, int result) {
        for (int i = args.length - 1; i > 0; i--) {
            int next = bits(frame, args, i);
            result = op == Op.BAND ? result & next : op == Op.BOR ? result | next : result ^ next;
        }
        return result;
    }

    private static LuaString toHex(Frame frame, int value, int width) {
        String digits = width < 0 ? "0123456789ABCDEF" : "0123456789abcdef";
        byte[] text = ByteBuilder.newBytes(frame, Math.min(8, Math.abs((long) width)));
        for (int i = text.length - 1; i >= 0; i--, value >>>= 4) {
            text[i] = (byte) digits.charAt(value & 15);
        }
        return LuaString.wrap(text);
    }
}
