package dev.cinnabar.server.internal.base.bytes;

import java.util.Locale;

/**
 * Redis's glob patterns: {@code *}, {@code ?}, {@code [a-c]}, {@code [^a]} and {@code \} over bytes. Only the last
 * star is ever retried, so a match takes no stack, and at most the product of the two lengths. That is capped in turn, in
 * a way that only a pattern of over {@value #STEPS_PER_BYTE} bytes can notice.
 *
 * <p>Matching a pattern of over 256 bytes may take 4,096 steps, and 256 more for each byte of the name.
 */
public final class Glob {
    private static final int NO_STAR = -1;

    /** As in Valkey, a pattern with more separate stars than this matches nothing. */
    private static final int MAX_STARS = 1000;

    private static final int STEPS_PER_BYTE = 256;
    private static final int FREE_STEPS = 4096;

    private enum Outcome {
        MATCH,
        NO_MATCH,
        TOO_COMPLEX
    }

    private Glob() {}

    /** A match that would take too long counts as none. */
    public static boolean matches(Bytes pattern, Bytes text) {
        return match(pattern, text) == Outcome.MATCH;
    }

    /** Throws {@code tooComplex} if the match would take too long. */
    public static boolean matches(Bytes pattern, Bytes text, RuntimeException tooComplex) {
        Outcome outcome = match(pattern, text);
        if (outcome == Outcome.TOO_COMPLEX) {
            throw tooComplex;
        }
        return outcome == Outcome.MATCH;
    }

    /** What every text that matches must begin with. */
    public static Bytes literalPrefix(Bytes pattern) {
        int length = 0;
        while (length < pattern.length() && "*?[\\".indexOf(pattern.at(length)) < 0) {
            length++;
        }
        return pattern.slice(0, length);
    }

    private static Outcome match(Bytes pattern, Bytes text) {
        long steps = FREE_STEPS + (long) STEPS_PER_BYTE * text.length();
        int p = 0;
        int t = 0;
        int afterStar = NO_STAR;
        int starEnd = 0;
        int stars = 0;
        while (t < text.length()) {
            if (--steps < 0) {
                return Outcome.TOO_COMPLEX;
            }
            if (p < pattern.length() && pattern.at(p) == '*') {
                afterStar = ++p;
                starEnd = t;
                if (p == pattern.length()) {
                    return Outcome.MATCH;
                }
                if (pattern.at(p) != '*' && ++stars > MAX_STARS) {
                    return Outcome.NO_MATCH;
                }
                continue;
            }
            int next = p < pattern.length() ? matchOne(pattern, p, text.at(t++)) : ~p;
            steps -= Math.max(0, (next < 0 ? ~next : next) - p - 1);
            p = next;
            if (p < 0) {
                if (afterStar == NO_STAR) {
                    return Outcome.NO_MATCH;
                }
                p = afterStar;
                t = ++starEnd;
            }
        }
        for (; p < pattern.length() && pattern.at(p) == '*'; p++) {
            if (--steps < 0) {
                return Outcome.TOO_COMPLEX;
            }
        }
        return p == pattern.length() ? Outcome.MATCH : Outcome.NO_MATCH;
    }

    /** Matches names such as those of settings and commands, where letter case does not count. */
    public static boolean matchesName(String pattern, String name) {
        return matches(Bytes.of(pattern.toLowerCase(Locale.ROOT)), Bytes.of(name.toLowerCase(Locale.ROOT)));
    }

    /** Returns the position after the pattern's element at {@code p}, or its complement unless that takes {@code c}. */
    private static int matchOne(Bytes pattern, int p, byte c) {
        byte element = pattern.at(p);
        if (element == '[') {
            return matchClass(pattern, p + 1, c);
        }
        if (element == '\\' && p + 1 < pattern.length()) {
            return pattern.at(p + 1) == c ? p + 2 : ~(p + 2);
        }
        return element == '?' || element == c ? p + 1 : ~(p + 1);
    }

    private static int matchClass(Bytes pattern, int start, byte c) {
        int end = pattern.length();
        boolean negated = start < end && pattern.at(start) == '^';
        boolean found = false;
        int p = negated ? start + 1 : start;
        while (p < end && pattern.at(p) != ']') {
            byte first = pattern.at(p);
            if (first == '\\' && p + 1 < end) {
                found |= pattern.at(p + 1) == c;
                p += 2;
            } else if (p + 2 < end && pattern.at(p + 1) == '-') {
                int from = first & 0xFF;
                int to = pattern.at(p + 2) & 0xFF;
                found |= (c & 0xFF) >= Math.min(from, to) && (c & 0xFF) <= Math.max(from, to);
                p += 3;
            } else {
                found |= first == c;
                p++;
            }
        }
        int after = Math.min(p + 1, end);
        return found != negated ? after : ~after;
    }
}
