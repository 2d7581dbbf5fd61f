package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.text.IndexTerms;
import dev.cinnabar.search.internal.text.Words;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;

/** The terms of a text field. A word's stem and sound share its position, and a stop word takes up none. */
final class TextTokens extends TokenStream {
    /** Keeps a phrase from running from one element of a JSON array into the next. */
    private static final int GAP_BETWEEN_VALUES = 100;

    private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
    private final PositionIncrementAttribute increment = addAttribute(PositionIncrementAttribute.class);
    private final Deque<String> alternatives = new ArrayDeque<>(2);
    private final Iterator<Object> values;
    private final Attribute attribute;
    private final Set<String> stopWords;
    private final UnaryOperator<String> stemmer;
    private String text = "";
    private int offset;
    private boolean started;

    TextTokens(List<Object> values, Attribute attribute, Set<String> stopWords, UnaryOperator<String> stemmer) {
        this.values = values.iterator();
        this.attribute = attribute;
        this.stopWords = stopWords;
        this.stemmer = stemmer;
    }

    @Override
    public boolean incrementToken() {
        if (!alternatives.isEmpty()) {
            return emit(alternatives.remove(), 0);
        }
        int step = 1;
        while (true) {
            Words.Word word = Words.next(text, offset);
            if (word != null) {
                offset = word.end();
                if (!stopWords.contains(word.text())) {
                    addAlternatives(word.text());
                    return emit(IndexTerms.of(word.text()), step);
                }
            } else if (values.hasNext()) {
                text = (String) values.next();
                offset = 0;
                step = started ? GAP_BETWEEN_VALUES : 1;
                if (text.isEmpty() && attribute.has(Option.INDEXEMPTY)) {
                    return emit("", step);
                }
            } else {
                return false;
            }
        }
    }

    private void addAlternatives(String word) {
        String stem = stemmer.apply(word);
        if (!stem.equals(word)) {
            alternatives.add(IndexTerms.ofStem(stem));
        }
        String sound = attribute.has(Option.PHONETIC) ? IndexTerms.ofSound(word) : null;
        if (sound != null) {
            alternatives.add(sound);
        }
    }

    private boolean emit(String token, int step) {
        clearAttributes();
        term.append(token);
        increment.setPositionIncrement(step);
        started = true;
        return true;
    }
}
