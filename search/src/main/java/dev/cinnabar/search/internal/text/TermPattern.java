package dev.cinnabar.search.internal.text;

import dev.cinnabar.search.internal.base.Strings;

/**
 * Stands for many words or tags.
 *
 * @param text for a wildcard, with {@code *}, {@code ?} and backslashes; otherwise plain
 * @param edits the greatest distance of a fuzzy match
 */
public record TermPattern(Kind kind, String text, int edits) {
    public enum Kind {
        PREFIX,
        SUFFIX,
        INFIX,
        WILDCARD,
        FUZZY
    }

    /** Returns the pattern for a text with a star before it, after it or both. */
    public static TermPattern starred(boolean before, String text, boolean after) {
        return new TermPattern(before && after ? Kind.INFIX : before ? Kind.SUFFIX : Kind.PREFIX, text, 0);
    }

    public TermPattern lower() {
        return new TermPattern(kind, Strings.lower(text), edits);
    }

    /** Returns what every match starts with. */
    public String prefix() {
        if (kind != Kind.WILDCARD) {
            return kind == Kind.PREFIX ? text : "";
        }
        int end = 0;
        while (end < text.length() && "*?\\".indexOf(text.charAt(end)) < 0) {
            end++;
        }
        return text.substring(0, end);
    }

    public boolean matches(String term) {
        return switch (kind) {
            case PREFIX -> term.startsWith(text);
            case SUFFIX -> term.endsWith(text);
            case INFIX -> term.contains(text);
            case WILDCARD -> matchesWildcard(term);
            case FUZZY -> EditDistance.within(text, term, edits);
        };
    }

    /** On a mismatch only the last star takes one more character, so the time is at most the product of the lengths. */
    private boolean matchesWildcard(String term) {
        int at = 0;
        int afterStar = -1;
        int starEnd = 0;
        for (int i = 0; i < term.length(); ) {
            int c = at < text.length() ? text.charAt(at) : -1;
            int escape = c == '\\' && at + 1 < text.length() ? 1 : 0;
            if (c == '*') {
                afterStar = ++at;
                starEnd = i;
            } else if (c == '?') {
                at++;
                i += Character.charCount(term.codePointAt(i));
            } else if (c >= 0 && text.charAt(at + escape) == term.charAt(i)) {
                at += 1 + escape;
                i++;
            } else if (afterStar >= 0) {
                at = afterStar;
                i = ++starEnd;
            } else {
                return false;
            }
        }
        while (at < text.length() && text.charAt(at) == '*') {
            at++;
        }
        return at == text.length();
    }
}
