package dev.cinnabar.server.internal.bytes;

import java.util.Locale;

/**
 * Redis's glob patterns: {@code *}, {@code ?}, {@code [a-c]}, {@code [^a]} and {@code \} over bytes. Only the last
 * star is ever retried, so a match takes at most the product of the two lengths, and no stack.
 */
public final class Glob {
    private static final int MISMATCH = -1;

    /** As in Valkey, a pattern with more separate stars than this matches nothing. */
    private static final int MAX_STARS = 1000;

    private Glob() {}

    public static boolean matches(Bytes pattern, Bytes text) {
        int p = 0;
        int t = 0;
        int afterStar = MISMATCH;
        int starEnd = 0;
        int stars = 0;
        while (t < text.length()) {
            if (p < pattern.length() && pattern.at(p) == '*') {
                afterStar = ++p;
                starEnd = t;
                if (p == pattern.length()) {
                    return true;
                }
                if (pattern.at(p) != '*' && ++stars > MAX_STARS) {
                    return false;
                }
                continue;
            }
            p = p < pattern.length() ? matchOne(pattern, p, text.at(t++)) : MISMATCH;
            if (p == MISMATCH) {
                if (afterStar == MISMATCH) {
                    return false;
                }
                p = afterStar;
                t = ++starEnd;
            }
        }
        while (p < pattern.length() && pattern.at(p) == '*') {
            p++;
        }
        return p == pattern.length();
    }

    /** Matches names such as those of settings and commands, where letter case does not count. */
    public static boolean matchesName(String pattern, String name) {
        return matches(Bytes.of(pattern.toLowerCase(Locale.ROOT)), Bytes.of(name.toLowerCase(Locale.ROOT)));
    }

    /** Returns the position after the pattern's element at {@code p} if it takes {@code c}. */
    private static int matchOne(Bytes pattern, int p, byte c) {
        byte element = pattern.at(p);
        if (element == '[') {
            return matchClass(pattern, p + 1, c);
        }
        if (element == '\\' && p + 1 < pattern.length()) {
            return pattern.at(p + 1) == c ? p + 2 : MISMATCH;
        }
        return element == '?' || element == c ? p + 1 : MISMATCH;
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
        return found != negated ? Math.min(p + 1, end) : MISMATCH;
    }
}
