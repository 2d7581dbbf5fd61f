package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;

/** A range of a sorted set as a command gives it, which becomes a span of ranks once the set is known. */
interface SortedRange {
    /** What the bounds are. */
    enum By {
        RANK,
        SCORE,
        LEX
    }

    /** The ranks, counted from the lowest score. */
    Span in(SortedSetValue set);

    /** In a {@code reversed} range the high bound comes first, and ranks count from the highest score. */
    static SortedRange parse(Session client, boolean writes, By by, Bytes first, Bytes second, boolean reversed) {
        Bytes min = reversed ? second : first;
        Bytes max = reversed ? first : second;
        return switch (by) {
            case RANK ->
                new Ranks(
                        Numbers.parse(first, Errors.NOT_AN_INTEGER),
                        Numbers.parse(second, Errors.NOT_AN_INTEGER),
                        reversed);
            case SCORE ->
                new ScoreBounds(score(client, min, writes), isOpen(min), score(client, max, writes), isOpen(max));
            case LEX -> new Names(name(min), name(max));
        };
    }

    private static boolean isOpen(Bytes bound) {
        return bound.length() > 0 && bound.at(0) == '(';
    }

    private static double score(Session client, Bytes bound, boolean writes) {
        Bytes number = isOpen(bound) ? bound.slice(1, bound.length()) : bound;
        double score = number.length() == 0 ? 0 : Doubles.parseClamped(number);
        score = Double.isNaN(score) ? Scores.hexadecimal(client, number, writes) : score;
        if (Double.isNaN(score)) {
            throw Errors.of("min or max is not a float");
        }
        return score;
    }

    private static Bytes name(Bytes bound) {
        if (!bound.is("+") && !bound.is("-") && (bound.length() == 0 || (bound.at(0) != '(' && bound.at(0) != '['))) {
            throw Errors.of("min or max not valid string range item");
        }
        return bound;
    }

    /** Bounds by rank. */
    record Ranks(long start, long stop, boolean reversed) implements SortedRange {
        @Override
        public Span in(SortedSetValue set) {
            Span span = Span.of(start, stop, set.size());
            return reversed ? Span.between(set.size() - span.to(), set.size() - span.from()) : span;
        }
    }

    /** Bounds by score. */
    record ScoreBounds(double min, boolean minOpen, double max, boolean maxOpen) implements SortedRange {
        @Override
        public Span in(SortedSetValue set) {
            return Span.between(set.countBelow(min, minOpen), set.countBelow(max, !maxOpen));
        }
    }

    /** Bounds by member, each with its leading sign. */
    record Names(Bytes min, Bytes max) implements SortedRange {
        @Override
        public Span in(SortedSetValue set) {
            return Span.between(rank(set, min, isOpen(min)), rank(set, max, !isOpen(max)));
        }

        private static int rank(SortedSetValue set, Bytes bound, boolean after) {
            return bound.is("-")
                    ? 0
                    : bound.is("+") ? set.size() : set.countBelow(bound.slice(1, bound.length()), after);
        }
    }
}
