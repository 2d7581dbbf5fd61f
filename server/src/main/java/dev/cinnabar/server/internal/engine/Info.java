package dev.cinnabar.server.internal.engine;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The sections of INFO. Each feature adds the fields that it knows. */
public final class Info {
    /** In the order in which they are printed. */
    public enum Section {
        SERVER("Server"),
        CLIENTS("Clients"),
        MEMORY("Memory"),
        PERSISTENCE("Persistence"),
        STATS("Stats"),
        REPLICATION("Replication"),
        CPU("CPU"),
        MODULES("Modules"),
        COMMANDSTATS("Commandstats"),
        ERRORSTATS("Errorstats"),
        LATENCYSTATS("Latencystats"),
        CLUSTER("Cluster"),
        KEYSPACE("Keyspace"),
        /** Shown only when asked for by name. */
        DEBUG("Debug");

        private final String title;

        Section(String title) {
            this.title = title;
        }
    }

    /** Takes the lines of a section. */
    public interface Fields {
        void add(String name, Object value);
    }

    private final Map<Section, List<Consumer<Fields>>> sources = new EnumMap<>(Section.class);

    public void add(Section section, Consumer<Fields> source) {
        sources.computeIfAbsent(section, unused -> new ArrayList<>()).add(source);
    }

    public Map<String, String> fields(Section section) {
        Map<String, String> found = new LinkedHashMap<>();
        sources.getOrDefault(section, List.of())
                .forEach(source -> source.accept((name, value) -> found.put(name, value.toString())));
        return found;
    }

    /** Appends a field's value, on one line. */
    public static StringBuilder append(StringBuilder text, Object value) {
        return value instanceof Long || value instanceof Integer
                ? text.append(((Number) value).longValue())
                : text.append(value.toString().replace('\r', ' ').replace('\n', ' '));
    }

    public String print(Set<Section> sections) {
        StringBuilder text = new StringBuilder(sections.size() * 512);
        Fields fields = (name, value) ->
                append(text.append(name).append(':'), value).append('\r').append('\n');
        for (Section section : sections) {
            text.append(text.isEmpty() ? "# " : "\r\n# ").append(section.title).append("\r\n");
            sources.getOrDefault(section, List.of()).forEach(source -> source.accept(fields));
        }
        return text.toString();
    }
}
