package dev.cinnabar.server.internal.command.bitmap;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Arrays;
import java.util.List;

/** The operators of BITOP. The loops are the plain kind that the JIT compiler turns into vector instructions. */
enum BitOperator {
    AND,
    OR,
    XOR,
    NOT,
    /** In the first source and in no other. */
    DIFF,
    /** In some other source, but not in the first. */
    DIFF1,
    /** In the first source and in some other. */
    ANDOR,
    /** In exactly one source. */
    ONE;

    /** Small enough to stay in the first-level cache while every source is folded into it. */
    private static final int BLOCK_BYTES = 8192;

    boolean isKnownToValkey() {
        return this == AND || this == OR || this == XOR || this == NOT;
    }

    static BitOperator named(String keyword) {
        return switch (keyword) {
            case "and" -> AND;
            case "or" -> OR;
            case "xor" -> XOR;
            case "not" -> NOT;
            case "diff" -> DIFF;
            case "diff1" -> DIFF1;
            case "andor" -> ANDOR;
            case "one" -> ONE;
            default -> throw Errors.SYNTAX;
        };
    }

    /** The arrays that {@link #apply} works in. */
    static final class Scratch {
        private final byte[] block = new byte[BLOCK_BYTES];
        private final byte[] operand = new byte[BLOCK_BYTES];
        private final byte[] repeated = new byte[BLOCK_BYTES];
    }

    void checkSources(int count) {
        if (this == NOT && count != 1) {
            throw Errors.of("BITOP NOT must be called with a single source key.");
        }
        if (singlesOutFirst() && count < 2) {
            throw Errors.of("BITOP " + this + " must be called with at least two source keys.");
        }
    }

    private boolean singlesOutFirst() {
        return this == DIFF || this == DIFF1 || this == ANDOR;
    }

    /** Fills {@code result} from the sources, which count as padded with zeros. */
    void apply(List<Bytes> sources, Bytes result, Scratch scratch) {
        for (long from = 0; from < result.length(); from += BLOCK_BYTES) {
            int length = (int) Math.min(BLOCK_BYTES, result.length() - from);
            if (this == ONE) {
                findSingles(sources, (int) from, length, scratch);
            } else if (singlesOutFirst()) {
                OR.foldAll(sources.subList(1, sources.size()), (int) from, length, scratch);
                load(sources.get(0), (int) from, scratch.operand, length);
                if (this != ANDOR) {
                    invert(this == DIFF ? scratch.block : scratch.operand, length);
                }
                AND.fold(scratch.block, scratch.operand, length);
            } else {
                foldAll(sources, (int) from, length, scratch);
            }
            if (this == NOT) {
                invert(scratch.block, length);
            }
            System.arraycopy(scratch.block, 0, result.array(), result.offset() + (int) from, length);
        }
    }

    private void foldAll(List<Bytes> sources, int from, int length, Scratch scratch) {
        load(sources.get(0), from, scratch.block, length);
        for (int i = 1; i < sources.size(); i++) {
            if (this == AND || sources.get(i).length() > from) {
                load(sources.get(i), from, scratch.operand, length);
                fold(scratch.block, scratch.operand, length);
            }
        }
    }

    private static void findSingles(List<Bytes> sources, int from, int length, Scratch scratch) {
        byte[] seen = scratch.block;
        byte[] operand = scratch.operand;
        byte[] repeated = scratch.repeated;
        Arrays.fill(seen, 0, length, (byte) 0);
        Arrays.fill(repeated, 0, length, (byte) 0);
        for (Bytes source : sources) {
            if (source.length() > from) {
                load(source, from, operand, length);
                for (int i = 0; i < length; i++) {
                    repeated[i] |= (byte) (seen[i] & operand[i]);
                    seen[i] |= operand[i];
                }
            }
        }
        XOR.fold(seen, repeated, length);
    }

    private static void invert(byte[] block, int length) {
        for (int i = 0; i < length; i++) {
            block[i] ^= (byte) -1;
        }
    }

    private static void load(Bytes source, int from, byte[] block, int wanted) {
        int length = Math.max(0, Math.min(wanted, source.length() - from));
        if (length > 0) {
            System.arraycopy(source.array(), source.offset() + from, block, 0, length);
        }
        Arrays.fill(block, length, wanted, (byte) 0);
    }

    private void fold(byte[] block, byte[] operand, int length) {
        switch (this) {
            case AND -> {
                for (int i = 0; i < length; i++) {
                    block[i] &= operand[i];
                }
            }
            case OR -> {
                for (int i = 0; i < length; i++) {
                    block[i] |= operand[i];
                }
            }
            case XOR -> {
                for (int i = 0; i < length; i++) {
                    block[i] ^= operand[i];
                }
            }
            default -> throw new IllegalStateException(this + " does not fold");
        }
    }
}
