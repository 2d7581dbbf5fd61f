package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;

/** Parses an array's indexes, which are unsigned. */
final class Indexes {
    private static final CommandException INVALID = Errors.of("invalid array index");

    private Indexes() {}

    static long at(Args args, int position) {
        long index = cursorAt(args, position);
        if (index == ArrayValue.EXHAUSTED) {
            throw INVALID;
        }
        return index;
    }

    /** Parses every {@code step}th argument from {@code first} on, so that a bad one is found before anything changes. */
    static long[] all(Args args, int first, int step) {
        long[] indexes = new long[(args.count() - first) / step];
        for (int i = 0; i < indexes.length; i++) {
            indexes[i] = at(args, first + i * step);
        }
        return indexes;
    }

    /** As {@link #at}, and also takes the number after the largest index. */
    static long cursorAt(Args args, int position) {
        Bytes text = args.at(position);
        long plain = Element.numberOf(text);
        if (plain >= 0) {
            return plain;
        }
        String digits = text.toString().stripLeading();
        if (!digits.matches("\\+?\\d+|-0+")) {
            throw INVALID;
        }
        try {
            return digits.startsWith("-") ? 0 : Long.parseUnsignedLong(digits);
        } catch (NumberFormatException tooLarge) {
            throw INVALID;
        }
    }

    static long min(long a, long b) {
        return Long.compareUnsigned(a, b) <= 0 ? a : b;
    }

    static long max(long a, long b) {
        return Long.compareUnsigned(a, b) <= 0 ? b : a;
    }
}
