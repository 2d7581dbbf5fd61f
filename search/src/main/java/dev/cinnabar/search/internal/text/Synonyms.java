package dev.cinnabar.search.internal.text;

import dev.cinnabar.search.internal.base.Strings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * An index's groups of words that mean the same. Queries expand them, so a change needs no indexing. A value never changes.
 *
 * @param groupsByWord the names of the groups of each word
 */
public record Synonyms(Map<String, Set<String>> groupsByWord, Map<String, Set<String>> wordsByGroup) {
    public static final Synonyms NONE = new Synonyms(Map.of(), Map.of());

    public Synonyms with(String group, List<String> words) {
        Map<String, Set<String>> groups = new HashMap<>(groupsByWord);
        Map<String, Set<String>> members = new LinkedHashMap<>(wordsByGroup);
        Set<String> all = new LinkedHashSet<>(members.getOrDefault(group, Set.of()));
        for (String given : words) {
            String word = Strings.lower(given);
            Set<String> ofWord = new TreeSet<>(groups.getOrDefault(word, Set.of()));
            ofWord.add(group);
            groups.put(word, ofWord);
            all.add(word);
        }
        members.put(group, all);
        return new Synonyms(groups, members);
    }

    /** Returns the words that share a group with this one. */
    public Set<String> of(String word) {
        Set<String> words = new LinkedHashSet<>();
        for (String group : groupsByWord.getOrDefault(word, Set.of())) {
            words.addAll(wordsByGroup.getOrDefault(group, Set.of()));
        }
        return words;
    }
}
