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
    NOT;

    /** Small enough to stay in the first-level cache while every source is folded into it. */
    static final int BLOCK_BYTES = 8192;

    static BitOperator named(String keyword) {
        return switch (keyword) {
            case "and" -> AND;
            case "or" -> OR;
            case "xor" -> XOR;
            case "not" -> NOT;
            default -> throw Errors.SYNTAX;
        };
    }

    /** Fills {@code result} from the sources, which count as padded with zeros. The arrays are scratch space. */
    void apply(List<Bytes> sources, Bytes result, byte[] block, byte[] operand) {
        for (long from = 0; from < result.length(); from += BLOCK_BYTES) {
            int length = (int) Math.min(BLOCK_BYTES, result.length() - from);
            load(sources.get(0), (int) from, block, length);
            if (this == NOT) {
                fold(block, operand, length);
            }
            for (int i = 1; i < sources.size(); i++) {
                if (this == AND || sources.get(i).length() > from) {
                    load(sources.get(i), (int) from, operand, length);
                    fold(block, operand, length);
                }
            }
            System.arraycopy(block, 0, result.array(), result.offset() + (int) from, length);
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
            case NOT -> {
                for (int i = 0; i < length; i++) {
                    block[i] ^= (byte) -1;
                }
            }
            case XOR -> {
                for (int i = 0; i < length; i++) {
                    block[i] ^= operand[i];
                }
            }
        }
    }
}
