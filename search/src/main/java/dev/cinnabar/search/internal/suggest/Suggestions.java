package dev.cinnabar.search.internal.suggest;

import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.text.EditDistance;
import dev.cinnabar.server.extension.Slice;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Texts with scores, sorted without regard to case so that those with one prefix are neighbours. */
public final class Suggestions {
    public record Suggestion(
            String text, double score, @Nullable Slice payload) {
        long bytes() {
            return 160 + 2L * text.length() + (payload == null ? 0 : 40 + payload.length());
        }
    }

    private static final Comparator<Suggestion> BEST_FIRST =
            Comparator.comparingDouble(Suggestion::score).reversed().thenComparing(Suggestion::text);

    private final NavigableMap<String, Suggestion> sorted = new TreeMap<>();
    private long bytes = 64;

    private static String key(String text) {
        return Strings.lower(text) + '\0' + text;
    }

    public @Nullable Suggestion get(String text) {
        return sorted.get(key(text));
    }

    public void put(Suggestion suggestion) {
        Suggestion old = sorted.put(key(suggestion.text()), suggestion);
        bytes += suggestion.bytes() - (old == null ? 0 : old.bytes());
    }

    public void remove(String text) {
        Suggestion old = sorted.remove(key(text));
        bytes -= old == null ? 0 : old.bytes();
    }

    /**
     * Returns the best texts that start with a prefix, or with {@code fuzzy} within one edit of it. A text's score falls with the
     * square root of what is left to type, and further for a typing error.
     */
    public List<Suggestion> best(String typed, boolean fuzzy, int max) {
        String prefix = Strings.lower(typed);
        PriorityQueue<Suggestion> best = new PriorityQueue<>(BEST_FIRST.reversed());
        for (Map.Entry<String, Suggestion> entry : (fuzzy ? sorted : sorted.tailMap(prefix, true)).entrySet()) {
            boolean exact = entry.getKey().startsWith(prefix);
            if (!exact && !fuzzy) {
                break;
            }
            if (exact || EditDistance.startsWithin(prefix, entry.getKey(), 1)) {
                Suggestion found = entry.getValue();
                double score = found.score()
                        * (exact ? 1 : Math.exp(-2))
                        / Math.sqrt(1 + Math.abs(found.text().length() - typed.length()));
                best.add(new Suggestion(found.text(), score, found.payload()));
                if (best.size() > max) {
                    best.remove();
                }
            }
        }
        return best.stream().sorted(BEST_FIRST).toList();
    }

    public int size() {
        return sorted.size();
    }

    Collection<Suggestion> all() {
        return sorted.values();
    }

    long bytes() {
        return bytes;
    }
}
