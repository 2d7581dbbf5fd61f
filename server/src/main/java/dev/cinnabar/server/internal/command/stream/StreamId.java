package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import org.jspecify.annotations.Nullable;

/** An entry's ID: two unsigned numbers, usually a Unix millisecond and a count within it. */
record StreamId(long millis, long sequence) implements Comparable<StreamId> {
    /** The largest unsigned number. */
    static final long HIGHEST = -1;

    static final int MAX_TEXT_LENGTH = 2 * Numbers.MAX_LENGTH + 1;
    static final StreamId MIN = new StreamId(0, 0);
    static final StreamId MAX = new StreamId(HIGHEST, HIGHEST);
    static final CommandException INVALID = Errors.of("Invalid stream ID specified as stream command argument");

    static final String LIST_USAGE = "IDS (<numids:int> <id> ...)";

    private static final int LONGEST_ARGUMENT = 127;
    private static final int SAFE_DIGITS = 18;

    /** The IDs from {@code first} to {@code last}, both included. */
    record Range(StreamId first, StreamId last) {
        static final Range ALL = new Range(MIN, MAX);

        static Range parse(Bytes start, Bytes end) {
            return new Range(parseStart(start), parseEnd(end));
        }
    }

    /** Parses {@code millis-sequence}, or {@code millis} alone. */
    static StreamId parse(Bytes text) {
        return parse(text, 0);
    }

    /** As {@link #parse(Bytes)}, and also takes {@code -} and {@code +} for the smallest and the largest ID. */
    static StreamId parseBound(Bytes text, long missingSequence) {
        return text.is("-") ? MIN : text.is("+") ? MAX : parse(text, missingSequence);
    }

    /** The first ID of a range. An opening parenthesis excludes the ID that follows it. */
    static StreamId parseStart(Bytes text) {
        if (!isExclusive(text)) {
            return parseBound(text, 0);
        }
        StreamId excluded = parse(text.slice(1, text.length()), 0);
        if (excluded.equals(MAX)) {
            throw Errors.of("invalid start ID for the interval");
        }
        return excluded.next();
    }

    private static StreamId parseEnd(Bytes text) {
        if (!isExclusive(text)) {
            return parseBound(text, HIGHEST);
        }
        StreamId excluded = parse(text.slice(1, text.length()), HIGHEST);
        if (excluded.equals(MIN)) {
            throw Errors.of("invalid end ID for the interval");
        }
        return excluded.previous();
    }

    /** Parses the arguments from {@code first} up to {@code end}, so that a bad one is found before anything changes. */
    static StreamId[] parseAll(Args args, int first, int end) {
        StreamId[] ids = new StreamId[end - first];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = parse(args.at(first + i));
        }
        return ids;
    }

    static @Nullable StreamId parseOrNull(Bytes text) {
        try {
            return parse(text);
        } catch (CommandException notAnId) {
            return null;
        }
    }

    private static boolean isExclusive(Bytes text) {
        return text.length() > 1 && text.at(0) == '(';
    }

    private static StreamId parse(Bytes text, long missingSequence) {
        if (text.length() > LONGEST_ARGUMENT) {
            throw INVALID;
        }
        int dash = 0;
        while (dash < text.length() && text.at(dash) != '-') {
            dash++;
        }
        return new StreamId(
                unsigned(text, 0, dash),
                dash == text.length() ? missingSequence : unsigned(text, dash + 1, text.length()));
    }

    private static long unsigned(Bytes text, int from, int to) {
        long value = 0;
        int at = from;
        for (; at < to && text.at(at) >= '0' && text.at(at) <= '9'; at++) {
            value = value * 10 + (text.at(at) - '0');
        }
        if (at == to && at > from && at - from <= SAFE_DIGITS) {
            return value;
        }
        String digits = text.slice(from, to).toString().stripLeading();
        try {
            if (digits.chars().allMatch(letter -> letter <= '9')) { // Java also knows the digits of other scripts
                return Long.parseUnsignedLong(digits);
            }
        } catch (NumberFormatException e) {
            throw INVALID;
        }
        throw INVALID;
    }

    static int compare(long millis, long sequence, StreamId other) {
        return millis != other.millis
                ? Long.compareUnsigned(millis, other.millis)
                : Long.compareUnsigned(sequence, other.sequence);
    }

    /** Writes an unsigned number in decimal, and returns the position after it. */
    static int writeUnsigned(long value, byte[] target, int at) {
        return value >= 0
                ? Numbers.write(value, target, at)
                : Bytes.of(Long.toUnsignedString(value)).copyTo(target, at);
    }

    @Override
    public int compareTo(StreamId other) {
        return compare(millis, sequence, other);
    }

    boolean isAfter(StreamId other) {
        return compareTo(other) > 0;
    }

    /** The smallest ID after this one, which is not {@link #MAX}. */
    StreamId next() {
        return new StreamId(sequence == HIGHEST ? millis + 1 : millis, sequence + 1);
    }

    /** The largest ID before this one, which is not {@link #MIN}. */
    StreamId previous() {
        return new StreamId(sequence == 0 ? millis - 1 : millis, sequence - 1);
    }

    Bytes text() {
        byte[] text = new byte[MAX_TEXT_LENGTH];
        int dash = writeUnsigned(millis, text, 0);
        text[dash] = '-';
        return new Bytes(text, 0, writeUnsigned(sequence, text, dash + 1));
    }

    // Written by hand, because a record's generated equals takes tens of milliseconds to link in a cold JVM.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StreamId that && millis == that.millis && sequence == that.sequence;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(millis * 31 + sequence);
    }
}
