package dev.cinnabar.search.internal.text;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.text.Words.Word;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Marks the words of a text that a query asked for, and cuts the text down to the passages around them. */
public final class Highlighter {
    /** What to put around a match. */
    public record Tags(String open, String close) {}

    /** How many passages to keep, how many words each has, and what follows each. */
    public record Summary(int fragments, int words, String separator) {}

    private record Passage(int first, int last, int matches) {}

    private final String text;
    private final List<Word> words;
    private final boolean[] matched;
    private final @Nullable Tags tags;

    /**
     * @param phrases runs of words to mark where they occur together
     * @param wanted accepts the words to mark wherever they occur
     */
    public Highlighter(
            String text, List<List<String>> phrases, Predicate<String> wanted, @Nullable Tags tags, Deadline deadline) {
        this.text = text;
        this.tags = tags;
        words = Words.split(text);
        matched = new boolean[words.size()];
        for (int i = 0; i < matched.length; i++) {
            deadline.step();
            matched[i] |= wanted.test(words.get(i).text());
            for (List<String> phrase : phrases) {
                if (occursAt(phrase, i)) {
                    Arrays.fill(matched, i, i + phrase.size(), true);
                }
            }
        }
    }

    private boolean occursAt(List<String> phrase, int first) {
        for (int i = 0; i < phrase.size(); i++) {
            if (first + i == words.size() || !words.get(first + i).text().equals(phrase.get(i))) {
                return false;
            }
        }
        return true;
    }

    public String whole() {
        StringBuilder out = new StringBuilder();
        append(out, 0, words.size() - 1, 0, text.length());
        return out.toString();
    }

    /** Returns the passages with the most matches, in the order of the text. With no match, that is its start. */
    public String summarize(Summary summary) {
        List<Passage> passages = passages(summary.words());
        if (passages.isEmpty()) {
            long shown = (long) summary.words() * summary.fragments();
            return words.size() <= shown
                    ? text
                    : text.substring(0, words.get((int) shown - 1).end());
        }
        StringBuilder out = new StringBuilder();
        passages.stream()
                .sorted(Comparator.comparingInt(passage -> -passage.matches()))
                .limit(summary.fragments())
                .sorted(Comparator.comparingInt(Passage::first))
                .forEachOrdered(passage -> {
                    append(
                            out,
                            passage.first(),
                            passage.last(),
                            words.get(passage.first()).start(),
                            words.get(passage.last()).end());
                    out.append(summary.separator());
                });
        return out.toString();
    }

    private List<Passage> passages(int length) {
        List<Passage> passages = new ArrayList<>();
        int free = 0;
        int i = 0;
        while (i < matched.length) {
            if (!matched[i]) {
                i++;
                continue;
            }
            int first = Math.max(free, i - length / 2);
            free = (int) Math.min(matched.length, (long) first + length);
            int matches = 0;
            for (; i < free; i++) {
                matches += matched[i] ? 1 : 0;
            }
            passages.add(new Passage(first, free - 1, matches));
        }
        return passages;
    }

    private void append(StringBuilder out, int first, int last, int start, int end) {
        int copied = start;
        for (int i = first; tags != null && i <= last; i++) {
            if (matched[i]) {
                Word word = words.get(i);
                boolean joinsPrevious =
                        i > first && matched[i - 1] && words.get(i - 1).end() == word.start();
                boolean joinsNext =
                        i < last && matched[i + 1] && words.get(i + 1).start() == word.end();
                out.append(text, copied, word.start()).append(joinsPrevious ? "" : tags.open());
                out.append(text, word.start(), word.end()).append(joinsNext ? "" : tags.close());
                copied = word.end();
            }
        }
        out.append(text, copied, end);
    }
}
