package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Dictionaries;
import dev.cinnabar.search.internal.match.Expansion;
import dev.cinnabar.search.internal.match.Vocabulary;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** FT.SPELLCHECK: for each word of a query that the index lacks, the words near it that it has. */
final class SpellCheck implements VocabularyJob.Lookup {
    private final Set<String> included = new TreeSet<>();
    private final Set<String> excluded = new HashSet<>();
    private final Schema schema;
    private final Node root;
    private int edits = 1;

    SpellCheck(QueryOptions options, Arguments arguments, Dictionaries dictionaries) {
        schema = options.index.schema();
        String query = arguments.text("the query");
        while (arguments.hasNext()) {
            if (arguments.accept("DISTANCE")) {
                edits = (int) arguments.integer("DISTANCE", 1, 4);
            } else if (arguments.accept("TERMS")) {
                boolean include = arguments.accept("INCLUDE");
                if (!include) {
                    arguments.expect("EXCLUDE");
                }
                String name = Strings.name(arguments.bytes("TERMS"));
                if (dictionaries.get(name).isEmpty()) {
                    throw Errors.of("Dict does not exist: " + name);
                }
                (include ? included : excluded).addAll(dictionaries.get(name));
            } else if (!options.parseOption(arguments)) {
                throw arguments.unknown();
            }
        }
        root = options.parse(query, List.of());
    }

    @Override
    public CommandHandler run(Vocabulary vocabulary, Deadline deadline) throws IOException {
        Set<String> accepted = excluded.stream().map(Strings::lower).collect(Collectors.toSet());
        Map<String, List<Map.Entry<String, Double>>> corrections = new LinkedHashMap<>();
        for (Node node : Expansion.wanted(root, new ArrayList<>())) {
            if (node instanceof Node.Word word
                    && !accepted.contains(word.text())
                    && !schema.stopWords().contains(word.text())) {
                TermPattern near = new TermPattern(TermPattern.Kind.FUZZY, word.text(), edits);
                Map<String, Double> found = vocabulary.find(word.fields(), near);
                if (!found.containsKey(word.text())) {
                    for (String other : included) {
                        deadline.step();
                        if (near.matches(Strings.lower(other))) {
                            found.putIfAbsent(other, 0.0);
                        }
                    }
                    corrections.put(
                            word.text(),
                            found.entrySet().stream()
                                    .sorted(Map.Entry.<String, Double>comparingByValue()
                                            .reversed())
                                    .toList());
                }
            }
        }
        return (call, reply) -> Replies.write(reply, reply.resp3() ? asMap(corrections) : asArray(corrections));
    }

    private static Object asMap(Map<String, List<Map.Entry<String, Double>>> corrections) {
        Map<String, Object> results = new LinkedHashMap<>();
        corrections.forEach((word, found) ->
                results.put(word, found.stream().map(Map::ofEntries).toList()));
        return Map.of("results", results);
    }

    private static Object asArray(Map<String, List<Map.Entry<String, Double>>> corrections) {
        List<Object> results = new ArrayList<>();
        corrections.forEach((word, found) -> results.add(List.of(
                "TERM",
                word,
                found.stream().map(one -> List.of(one.getValue(), one.getKey())).toList())));
        return results;
    }
}
