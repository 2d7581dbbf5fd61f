package dev.cinnabar.search.internal.text;

import dev.cinnabar.search.internal.base.Strings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Splits text into words by Redis's rules: ASCII punctuation other than the underscore separates, unless a backslash precedes it.
 *
 * <p>Each Chinese character is a word of its own, and a query looks for a run of them as a phrase. A dictionary would cut the same
 * characters differently in a document and in a query, and miss the document.
 */
public final class Words {
    /** A word in lower case, and where it is in the text. */
    public record Word(String text, int start, int end) {}

    public static final Set<String> DEFAULT_STOP_WORDS = Set.of(
            "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not",
            "of", "on", "or", "such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was",
            "will", "with");

    private static final int FIRST_CJK = 0x2E80;

    private Words() {}

    public static boolean isSeparator(int c) {
        if (c < 0x80) {
            return c != '_' && !Character.isLetterOrDigit(c);
        }
        return switch (Character.getType(c)) {
            case Character.SPACE_SEPARATOR,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR,
                    Character.CONTROL,
                    Character.DASH_PUNCTUATION,
                    Character.START_PUNCTUATION,
                    Character.END_PUNCTUATION,
                    Character.INITIAL_QUOTE_PUNCTUATION,
                    Character.FINAL_QUOTE_PUNCTUATION,
                    Character.OTHER_PUNCTUATION -> true;
            default -> c == 0xFEFF;
        };
    }

    public static boolean isHan(int c) {
        return c >= FIRST_CJK && Character.UnicodeScript.of(c) == Character.UnicodeScript.HAN;
    }

    public static boolean hasHan(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (isHan(text.codePointAt(i))) {
                return true;
            }
        }
        return false;
    }

    /** Returns the first word at or after an offset, or null. */
    public static @Nullable Word next(String text, int from) {
        int start = from;
        while (start < text.length() && !isEscape(text, start) && isSeparator(text.codePointAt(start))) {
            start += Character.charCount(text.codePointAt(start));
        }
        int end = start;
        boolean escaped = false;
        while (end < text.length()) {
            int c = text.codePointAt(end);
            if (isEscape(text, end)) {
                escaped = true;
                end += 2;
            } else if (isHan(c)) {
                end += end == start ? Character.charCount(c) : 0;
                break;
            } else if (isSeparator(c)) {
                break;
            } else {
                end += Character.charCount(c);
            }
        }
        if (end == start) {
            return null;
        }
        String word = text.substring(start, end);
        return new Word(Strings.lower(escaped ? unescape(word) : word), start, end);
    }

    /** Returns whether a backslash at this offset makes the ASCII punctuation or space after it part of a word. */
    public static boolean isEscape(String text, int offset) {
        if (text.charAt(offset) != '\\' || offset + 1 == text.length()) {
            return false;
        }
        char c = text.charAt(offset + 1);
        return c >= ' ' && c < 0x7F && !Character.isLetterOrDigit(c);
    }

    /** Removes the backslash from each escaped character. */
    public static String unescape(String text) {
        if (text.indexOf('\\') < 0) {
            return text;
        }
        StringBuilder plain = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) == '\\' && i + 1 < text.length()) {
                i++;
            }
            plain.append(text.charAt(i));
        }
        return plain.toString();
    }

    public static List<Word> split(String text) {
        List<Word> words = new ArrayList<>();
        for (Word word = next(text, 0); word != null; word = next(text, word.end())) {
            words.add(word);
        }
        return words;
    }

    public static List<String> texts(String text) {
        return split(text).stream().map(Word::text).toList();
    }
}
