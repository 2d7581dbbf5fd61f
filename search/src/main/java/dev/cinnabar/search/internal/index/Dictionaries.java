package dev.cinnabar.search.internal.index;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The named lists of words for FT.SPELLCHECK. */
public final class Dictionaries {
    private static final long BYTES_PER_WORD = 100;

    private final Map<String, Set<String>> words = new LinkedHashMap<>();
    private long bytes;

    public int add(String name, List<String> added) {
        Set<String> dictionary = words.computeIfAbsent(name, absent -> new TreeSet<>());
        int before = dictionary.size();
        for (String word : added) {
            bytes += dictionary.add(word) ? BYTES_PER_WORD + word.length() : 0;
        }
        return dictionary.size() - before;
    }

    public int remove(String name, List<String> removed) {
        Set<String> dictionary = words.getOrDefault(name, new TreeSet<>());
        int before = dictionary.size();
        for (String word : removed) {
            bytes -= dictionary.remove(word) ? BYTES_PER_WORD + word.length() : 0;
        }
        if (dictionary.isEmpty()) {
            words.remove(name);
        }
        return before - dictionary.size();
    }

    /** Returns a dictionary's words, of which there are none if it does not exist. */
    public Set<String> get(String name) {
        return words.getOrDefault(name, Set.of());
    }

    Set<String> names() {
        return words.keySet();
    }

    void clear() {
        words.clear();
        bytes = 0;
    }

    long bytes() {
        return bytes;
    }
}
