package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.text.ChineseWords;
import dev.cinnabar.search.internal.text.Highlighter;
import dev.cinnabar.search.internal.text.IndexTerms;
import dev.cinnabar.search.internal.text.Language;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.search.internal.text.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Works out what a query's word stands for: its stem, sound and synonyms, or the Chinese words in it. For one thread. */
public final class Expansion {
    private final Criteria criteria;
    private final UnaryOperator<String> stemmer;

    public Expansion(Criteria criteria) {
        this.criteria = criteria;
        stemmer = criteria.language().stemmer();
    }

    /** Returns the terms, any of which makes a document match a word in a field. */
    Set<String> terms(String word, Attribute field, @Nullable Boolean phonetic) {
        if (Boolean.TRUE.equals(phonetic) && !field.has(Option.PHONETIC)) {
            throw Errors.of("field does not support phonetics");
        }
        Set<String> terms = new LinkedHashSet<>(4);
        terms.add(IndexTerms.of(word));
        if (criteria.verbatim()) {
            return terms;
        }
        if (!field.has(Option.NOSTEM)) {
            String stem = stemmer.apply(word);
            terms.add(IndexTerms.of(stem));
            terms.add(IndexTerms.ofStem(stem));
        }
        String sound = field.has(Option.PHONETIC) && !Boolean.FALSE.equals(phonetic) ? IndexTerms.ofSound(word) : null;
        if (sound != null) {
            terms.add(sound);
        }
        criteria.synonyms().of(word).forEach(synonym -> terms.add(IndexTerms.of(synonym)));
        return terms;
    }

    /** Returns the runs of characters that a word with Chinese characters asks for, each as a phrase. */
    List<List<String>> runs(String word) throws IOException {
        List<String> parts = criteria.language() == Language.CHINESE && !criteria.verbatim()
                ? ChineseWords.split(word)
                : List.of(word);
        return parts.stream()
                .map(part -> withoutStopWords(Words.texts(part)))
                .filter(run -> !run.isEmpty())
                .toList();
    }

    List<String> withoutStopWords(List<String> words) {
        return words.stream()
                .filter(word -> !criteria.stopWords().contains(word))
                .toList();
    }

    /** Returns a highlighter for each text of a field. */
    public Function<String, Highlighter> highlighter(
            Attribute field, Highlighter.@Nullable Tags tags, Deadline deadline) throws IOException {
        Set<String> terms = new HashSet<>();
        List<TermPattern> patterns = new ArrayList<>();
        List<List<String>> phrases = new ArrayList<>();
        for (Node node : wanted(criteria.root(), new ArrayList<>())) {
            if (node instanceof Node.Word word && word.fields().contains(field)) {
                if (Words.hasHan(word.text())) {
                    phrases.addAll(runs(word.text()));
                } else {
                    terms.addAll(terms(word.text(), field, null));
                }
            } else if (node instanceof Node.Phrase phrase && phrase.fields().contains(field)) {
                if (phrase.words().stream().anyMatch(Words::hasHan)) {
                    phrases.add(phrase.words());
                } else {
                    terms.addAll(phrase.words());
                }
            } else if (node instanceof Node.Pattern pattern && pattern.fields().contains(field)) {
                patterns.add(pattern.pattern());
            }
        }
        Predicate<String> matches = word -> !criteria.stopWords().contains(word)
                && (terms.contains(word)
                        || terms.contains(IndexTerms.ofStem(stemmer.apply(word)))
                        || (field.has(Option.PHONETIC) && terms.contains(IndexTerms.ofSound(word)))
                        || patterns.stream().anyMatch(pattern -> pattern.matches(word)));
        return text -> new Highlighter(text, phrases, matches, tags, deadline);
    }

    /** Adds the nodes that are not negated to a list. */
    public static List<Node> wanted(Node node, List<Node> nodes) {
        if (!(node instanceof Node.Not)) {
            nodes.add(node);
            node.parts().forEach(part -> wanted(part, nodes));
        }
        return nodes;
    }
}
