package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.search.internal.text.Words;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A part of a query, with its parameters already put in as values. */
public sealed interface Node {
    /** Matches every document. */
    record All() implements Node {}

    /** Matches none. */
    record None() implements Node {}

    /** A word in lower case, in any of some text fields. */
    record Word(List<Attribute> fields, String text) implements Node {}

    /** Words that follow each other exactly. With no words, it is the empty text. */
    record Phrase(List<Attribute> fields, List<String> words) implements Node {}

    record Pattern(List<Attribute> fields, TermPattern pattern) implements Node {}

    record Tags(Attribute field, List<String> values, List<TermPattern> patterns) implements Node {}

    /** Numbers between two bounds, with both. */
    record Range(Attribute field, double min, double max) implements Node {}

    record Circle(Attribute field, Place center, double meters) implements Node {}

    record Shape(Attribute field, String relation, String wellKnownText) implements Node {}

    record Missing(Attribute field) implements Node {}

    record VectorRange(VectorClause vector, double radius) implements Node {}

    /** The {@code k} nearest among the matches of a filter. It is only ever the root. */
    record Nearest(Node filter, VectorClause vector, int k) implements Node {}

    record And(List<Node> children) implements Node {}

    record Or(List<Node> children) implements Node {}

    record Not(Node child) implements Node {}

    /** Raises the score of what it matches, and excludes nothing. */
    record Optional(Node child) implements Node {}

    /** A node with attributes. A slop of -1 is none, and a null {@code phonetic} leaves the choice to the field. */
    record Tuned(
            Node child,
            double weight,
            int slop,
            boolean inOrder,
            @Nullable Boolean phonetic) implements Node {}

    /** Returns the nodes directly below. */
    default List<Node> parts() {
        if (this instanceof And and) {
            return and.children();
        } else if (this instanceof Or or) {
            return or.children();
        } else if (this instanceof Not not) {
            return List.of(not.child());
        } else if (this instanceof Optional optional) {
            return List.of(optional.child());
        } else if (this instanceof Tuned tuned) {
            return List.of(tuned.child());
        }
        return this instanceof Nearest nearest ? List.of(nearest.filter()) : List.of();
    }

    /** Returns the names under which the query yields distances. */
    default Set<String> distanceNames() {
        Set<String> names = new LinkedHashSet<>();
        VectorClause vector = this instanceof Nearest nearest
                ? nearest.vector()
                : this instanceof VectorRange range ? range.vector() : null;
        String name = vector == null ? null : vector.distanceName();
        if (name != null) {
            names.add(name);
        }
        parts().forEach(part -> names.addAll(part.distanceNames()));
        return names;
    }

    /** Returns a hash of the query's form without its values. Queries of one form tend to cost about the same. */
    default int form() {
        int form = getClass().hashCode();
        if (this instanceof Nearest nearest) {
            form += nearest.k()
                    + 31 * nearest.vector().efRuntime()
                    + 961 * nearest.vector().field().position();
        } else if (this instanceof Tags tags) {
            form += tags.field().position() + 31 * tags.patterns().size();
        } else if (this instanceof Range range) {
            form += range.field().position();
        } else if (this instanceof Word word) {
            form += Words.hasHan(word.text()) ? 1 : 0;
        } else if (this instanceof Pattern pattern) {
            form += pattern.pattern().kind().hashCode();
        }
        for (Node part : parts()) {
            form = 31 * form + part.form();
        }
        return form;
    }
}
