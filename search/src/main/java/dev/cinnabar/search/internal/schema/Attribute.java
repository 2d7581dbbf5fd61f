package dev.cinnabar.search.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.base.Strings;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One field of an index.
 *
 * @param position its place in the schema
 * @param identifier the name of a hash's field, or a JSON path
 * @param name what queries call it
 * @param separator what divides tags, or 0
 */
public record Attribute(
        int position,
        String identifier,
        String name,
        Type type,
        Set<Option> options,
        double weight,
        char separator,
        @Nullable VectorSpec vectorSpec) {
    public enum Type {
        TEXT,
        TAG,
        NUMERIC,
        GEO,
        GEOSHAPE,
        VECTOR
    }

    /** The keywords that can follow a type. */
    public enum Option {
        SORTABLE,
        UNF,
        NOSTEM,
        NOINDEX,
        CASESENSITIVE,
        WITHSUFFIXTRIE,
        INDEXEMPTY,
        INDEXMISSING,
        PHONETIC,
        FLAT,
        SPHERICAL
    }

    public boolean has(Option option) {
        return options.contains(option);
    }

    public VectorSpec vector() {
        return requireNonNull(vectorSpec);
    }

    /** Returns a tag as it is indexed. */
    public String foldTag(String tag) {
        return has(Option.CASESENSITIVE) ? tag : Strings.lower(tag);
    }

    /** Returns whether sorting and grouping see the value in lower case. */
    public boolean sortsInLowerCase() {
        return (type == Type.TEXT || type == Type.TAG)
                && has(Option.SORTABLE)
                && !has(Option.UNF)
                && !has(Option.CASESENSITIVE);
    }
}
