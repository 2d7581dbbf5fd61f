package dev.cinnabar.server.internal.command.array;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;

/** Parses an array's indexes, which are unsigned, as C's {@code strtoull} does. */
final class Indexes {
    private static final CommandException INVALID = Errors.of("invalid array index");

    private static final long LARGEST_TENTH = Long.divideUnsigned(-1, 10);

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
        int at = 0;
        while (at < text.length() && Character.isWhitespace(text.at(at))) {
            at++;
        }
        boolean negative = at < text.length() && text.at(at) == '-';
        at += negative || (at < text.length() && text.at(at) == '+') ? 1 : 0;
        if (at == text.length()) {
            throw INVALID;
        }
        long index = 0;
        for (; at < text.length(); at++) {
            int digit = text.at(at) - '0';
            long longer = index * 10 + digit;
            if (digit < 0
                    || digit > 9
                    || Long.compareUnsigned(index, LARGEST_TENTH) > 0
                    || Long.compareUnsigned(longer, index) < 0) {
                throw INVALID;
            }
            index = longer;
        }
        if (negative && index != 0) {
            throw INVALID;
        }
        return index;
    }

    static long min(long a, long b) {
        return Long.compareUnsigned(a, b) <= 0 ? a : b;
    }

    static long max(long a, long b) {
        return Long.compareUnsigned(a, b) <= 0 ? b : a;
    }
}
