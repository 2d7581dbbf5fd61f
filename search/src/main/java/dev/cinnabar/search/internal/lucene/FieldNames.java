package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.IndexTerms;
import org.apache.lucene.index.Term;

/** The names of Lucene's fields. They go by an attribute's position, so that no user's name can clash with them. */
public final class FieldNames {
    /** The key, as a term and as a value. */
    public static final String KEY = "key";
    /** The document's own score, if the schema has a SCORE_FIELD. */
    public static final String SCORE = "score";
    /** The {@link #indexed} names of the attributes that the document lacks. */
    public static final String MISSING = "missing";

    private FieldNames() {}

    /** Terms, points or the graph. */
    public static String indexed(Attribute attribute) {
        return "i" + attribute.position();
    }

    public static String sorted(Attribute attribute) {
        return "s" + attribute.position();
    }

    /** Shapes, and the vectors that are in no graph. */
    public static String packed(Attribute attribute) {
        return "p" + attribute.position();
    }

    public static Term key(String key) {
        return new Term(KEY, IndexTerms.of(key));
    }
}
