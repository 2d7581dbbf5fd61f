package dev.cinnabar.search.internal.text;

/** The Levenshtein distance, worked out only as far as a small limit needs. */
public final class EditDistance {
    private EditDistance() {}

    /** Returns whether at most {@code edits} insertions, deletions and substitutions turn one text into the other. */
    public static boolean within(String a, String b, int edits) {
        return Math.abs(a.length() - b.length()) <= edits && within(a, 0, b, 0, edits, false);
    }

    /** Returns whether a text starts with something that is within {@code edits} of a prefix. */
    public static boolean startsWithin(String prefix, String text, int edits) {
        return within(prefix, 0, text, 0, edits, true);
    }

    private static boolean within(String a, int i, String b, int j, int edits, boolean prefix) {
        while (i < a.length() && j < b.length() && a.charAt(i) == b.charAt(j)) {
            i++;
            j++;
        }
        if (i == a.length() || j == b.length()) {
            return a.length() - i + (prefix ? 0 : b.length() - j) <= edits;
        }
        return edits > 0
                && (within(a, i + 1, b, j + 1, edits - 1, prefix)
                        || within(a, i + 1, b, j, edits - 1, prefix)
                        || within(a, i, b, j + 1, edits - 1, prefix));
    }
}
