package dev.cinnabar.search.internal.text;

import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.codec.language.DoubleMetaphone;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** The terms under which a word is indexed: itself, its stem and its sound. The last two start with a mark that no word has. */
public final class IndexTerms {
    private static final char STEM = 1;
    private static final char SOUND = 2;
    /** Lucene takes 32,766 bytes, and a character can need three. */
    private static final int LONGEST = 10_000;

    private IndexTerms() {}

    /** Returns the term for a word or a tag. The end of a very long one is replaced by a digest. */
    public static String of(String word) {
        return word.length() <= LONGEST ? word : word.substring(0, LONGEST) + DigestUtils.sha256Hex(word);
    }

    public static String ofStem(String stem) {
        return of(STEM + stem);
    }

    /** Returns the term for a word's Double Metaphone code, or null if it has none. */
    public static @Nullable String ofSound(String word) {
        String code = word.length() < 3 ? null : new DoubleMetaphone().doubleMetaphone(word);
        return code == null || code.isEmpty() ? null : SOUND + code;
    }

    /** Returns whether a term of a text field is a word as it was written. */
    public static boolean isWord(BytesRef term) {
        return term.length > 0 && term.bytes[term.offset] != STEM && term.bytes[term.offset] != SOUND;
    }
}
