package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.IndexTerms;
import dev.cinnabar.search.internal.text.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.TermStates;
import org.apache.lucene.queries.intervals.IntervalQuery;
import org.apache.lucene.queries.intervals.Intervals;
import org.apache.lucene.queries.intervals.IntervalsSource;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;
import org.jspecify.annotations.Nullable;

/** Builds Lucene's queries for words, phrases and patterns. A method returns null for what has only stop words. */
final class TextQueries {
    private static final int MAX_TERMS_WITH_SLOP = 1000;

    private final Criteria criteria;
    private final Searcher searcher;
    private final Expansion expansion;

    TextQueries(Criteria criteria, Searcher searcher) {
        this.criteria = criteria;
        this.searcher = searcher;
        expansion = new Expansion(criteria);
    }

    @Nullable
    Query word(Node.Word word, @Nullable Boolean phonetic) throws IOException {
        if (criteria.stopWords().contains(word.text())) {
            return null;
        }
        List<Query> parts = new ArrayList<>();
        if (Words.hasHan(word.text())) {
            for (List<String> run : expansion.runs(word.text())) {
                parts.add(phrase(word.fields(), run));
            }
            List<Query> meanings = new ArrayList<>(parts.isEmpty() ? List.of() : List.of(Queries.all(parts)));
            for (String synonym :
                    criteria.verbatim() ? Set.<String>of() : criteria.synonyms().of(word.text())) {
                meanings.add(phrase(word.fields(), Words.texts(synonym)));
            }
            return meanings.isEmpty() ? null : Queries.best(meanings);
        }
        for (Attribute field : word.fields()) {
            List<Query> present = new ArrayList<>();
            for (String text : expansion.terms(word.text(), field, phonetic)) {
                Term term = new Term(FieldNames.indexed(field), text);
                TermStates states = TermStates.build(searcher, term, true);
                if (states.docFreq() > 0) {
                    present.add(new TermQuery(term, states));
                }
            }
            if (!present.isEmpty()) {
                parts.add(Queries.boosted(Queries.best(present), field.weight()));
            }
        }
        return Queries.any(parts);
    }

    @Nullable
    Query phrase(Node.Phrase phrase) {
        if (phrase.words().isEmpty()) {
            return phrase(phrase.fields(), List.of(""));
        }
        List<String> words = expansion.withoutStopWords(phrase.words());
        return words.isEmpty() ? null : phrase(phrase.fields(), words);
    }

    private static Query phrase(List<Attribute> fields, List<String> words) {
        String[] terms = words.stream().map(IndexTerms::of).toArray(String[]::new);
        return Queries.any(fields.stream()
                .map(field -> Queries.boosted(new PhraseQuery(FieldNames.indexed(field), terms), field.weight()))
                .toList());
    }

    Query pattern(Node.Pattern pattern) {
        return Queries.any(pattern.fields().stream()
                .map(field ->
                        Queries.boosted(new PatternQuery(field, pattern.pattern(), searcher.deadline), field.weight()))
                .toList());
    }

    /**
     * Returns a query for the documents in which the words of an intersection are near each other in one field, or null if the
     * node is no intersection of words that share a field.
     */
    @Nullable
    Query near(Node node, int slop, boolean inOrder) throws IOException {
        if (!(node instanceof Node.And and)) {
            return null;
        }
        List<Node> parts = new ArrayList<>();
        flatten(and, parts);
        List<Query> fields = new ArrayList<>();
        for (Attribute field : criteria.schema().textAttributes()) {
            List<IntervalsSource> sources = new ArrayList<>();
            for (Node part : parts) {
                IntervalsSource source = positions(part, field);
                if (source != null) {
                    sources.add(source);
                }
            }
            if (sources.size() == parts.size() && sources.size() > 1) {
                IntervalsSource[] array = sources.toArray(IntervalsSource[]::new);
                IntervalsSource together = inOrder ? Intervals.ordered(array) : Intervals.unordered(array);
                fields.add(new IntervalQuery(
                        FieldNames.indexed(field), slop < 0 ? together : Intervals.maxgaps(slop, together)));
            }
        }
        return fields.isEmpty() ? null : Queries.any(fields);
    }

    /** Adds the parts of an intersection that have positions. */
    private void flatten(Node node, List<Node> parts) {
        if (node instanceof Node.And || node instanceof Node.Tuned) {
            node.parts().forEach(part -> flatten(part, parts));
        } else if (hasPositions(node)) {
            parts.add(node);
        }
    }

    private boolean hasPositions(Node node) {
        if (node instanceof Node.Word word) {
            return !criteria.stopWords().contains(word.text());
        }
        if (node instanceof Node.Phrase phrase) {
            return !expansion.withoutStopWords(phrase.words()).isEmpty();
        }
        boolean combines = node instanceof Node.Or || node instanceof Node.And || node instanceof Node.Tuned;
        return node instanceof Node.Pattern
                || (combines && node.parts().stream().allMatch(this::hasPositions));
    }

    private @Nullable IntervalsSource positions(Node node, Attribute field) throws IOException {
        if (node instanceof Node.Word word && word.fields().contains(field)) {
            return Words.hasHan(word.text())
                    ? Intervals.phrase(Words.texts(word.text()).toArray(String[]::new))
                    : anyTerm(expansion.terms(word.text(), field, null));
        }
        if (node instanceof Node.Phrase phrase && phrase.fields().contains(field)) {
            return Intervals.phrase(expansion.withoutStopWords(phrase.words()).toArray(String[]::new));
        }
        if (node instanceof Node.Pattern pattern && pattern.fields().contains(field)) {
            return anyTerm(
                    new PatternQuery(field, pattern.pattern(), searcher.deadline).expand(searcher.getIndexReader()));
        }
        List<IntervalsSource> sources = new ArrayList<>();
        for (Node part : node.parts()) {
            IntervalsSource source = positions(part, field);
            if (source != null) {
                sources.add(source);
            }
        }
        if (sources.isEmpty()) {
            return null;
        }
        return node instanceof Node.Or
                ? Intervals.or(false, sources)
                : Intervals.unordered(sources.toArray(IntervalsSource[]::new));
    }

    private static IntervalsSource anyTerm(Set<String> terms) {
        if (terms.size() > MAX_TERMS_WITH_SLOP) {
            throw Errors.of("With SLOP or INORDER, a pattern may match at most " + MAX_TERMS_WITH_SLOP + " words");
        }
        // Without "false", Lucene would multiply out the alternatives of all the words.
        return terms.isEmpty()
                ? Intervals.noIntervals("no word fits")
                : Intervals.or(false, terms.stream().map(Intervals::term).toList());
    }
}
