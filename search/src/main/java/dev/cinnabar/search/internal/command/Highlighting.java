package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.match.Criteria;
import dev.cinnabar.search.internal.match.Expansion;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.Highlighter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The HIGHLIGHT and SUMMARIZE options of FT.SEARCH. */
final class Highlighting {
    private Highlighter.@Nullable Tags tags;
    private Highlighter.@Nullable Summary summary;
    /** The attributes to work on. None means all that are text. */
    private List<String> highlighted = List.of();

    private List<String> summarized = List.of();

    /** Takes one of the two options if it comes next. */
    boolean parseOption(Arguments arguments) {
        if (arguments.accept("HIGHLIGHT")) {
            tags = new Highlighter.Tags("<b>", "</b>");
            while (true) {
                if (arguments.accept("FIELDS")) {
                    highlighted = arguments.counted("FIELDS").texts();
                } else if (arguments.accept("TAGS")) {
                    tags = new Highlighter.Tags(arguments.text("TAGS"), arguments.text("TAGS"));
                } else {
                    return true;
                }
            }
        }
        if (!arguments.accept("SUMMARIZE")) {
            return false;
        }
        int fragments = 3;
        int words = 20;
        String separator = "... ";
        while (true) {
            if (arguments.accept("FIELDS")) {
                summarized = arguments.counted("FIELDS").texts();
            } else if (arguments.accept("FRAGS")) {
                fragments = (int) arguments.integer("FRAGS", 1, Integer.MAX_VALUE);
            } else if (arguments.accept("LEN")) {
                words = (int) arguments.integer("LEN", 1, Integer.MAX_VALUE);
            } else if (arguments.accept("SEPARATOR")) {
                separator = arguments.text("SEPARATOR");
            } else {
                summary = new Highlighter.Summary(fragments, words, separator);
                return true;
            }
        }
    }

    boolean isOn() {
        return tags != null || summary != null;
    }

    void check(Schema schema) {
        Stream.concat(highlighted.stream(), summarized.stream())
                .filter(name -> schema.find(name) == null)
                .findFirst()
                .ifPresent(name -> {
                    throw Errors.of("No such property " + Errors.quote(name));
                });
    }

    /**
     * Rewrites the text in rows.
     *
     * @param sources what RETURN asked for, by the name that it gets. It is empty if all fields are returned.
     */
    void apply(List<Row> rows, Map<String, String> sources, Criteria criteria, Deadline deadline) throws IOException {
        Expansion expansion = new Expansion(criteria);
        for (Attribute field : criteria.schema().textAttributes()) {
            Highlighter.Tags marks = highlighted.isEmpty() || highlighted.contains(field.name()) ? tags : null;
            Highlighter.Summary cut = summarized.isEmpty() || summarized.contains(field.name()) ? summary : null;
            if (marks == null && cut == null) {
                continue;
            }
            Function<String, Highlighter> highlighter = expansion.highlighter(field, marks, deadline);
            for (String name : namesOf(field, sources)) {
                for (Row row : rows) {
                    Object value = row.get(name);
                    if (value != null) {
                        Highlighter text = highlighter.apply(Values.text(value));
                        row.put(name, cut == null ? text.whole() : text.summarize(cut));
                    }
                }
            }
        }
    }

    private static List<String> namesOf(Attribute field, Map<String, String> sources) {
        return sources.isEmpty()
                ? List.of(field.identifier())
                : sources.entrySet().stream()
                        .filter(source -> source.getValue().equals(field.name())
                                || source.getValue().equals(field.identifier()))
                        .map(Map.Entry::getKey)
                        .toList();
    }
}
