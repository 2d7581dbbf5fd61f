package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Doubles;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The sections of INFO. Each feature adds the fields that it knows. They are for clients: no code reads them back. */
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
        JVM("JVM"),
        HOTKEYS("Hotkeys"),
        MODULES("Modules"),
        COMMANDSTATS("Commandstats"),
        ERRORSTATS("Errorstats"),
        LATENCYSTATS("Latencystats"),
        CLUSTER("Cluster"),
        KEYSPACE("Keyspace"),
        /** Shown only when asked for by name, as it goes through all keys. */
        KEYSIZES("Keysizes"),
        /** Shown only when asked for by name, or for everything. */
        DEBUG("Debug");

        private final String title;

        Section(String title) {
            this.title = title;
        }
    }

    /** Takes the lines of a section. */
    public interface Fields {
        void add(String name, Object value);

        /** Adds a size, and the same as {@code name_human}. */
        default void addBytes(String name, long bytes) {
            int unit = Math.min(5, (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
            add(name, bytes);
            add(
                    name + "_human",
                    unit == 0
                            ? bytes + "B"
                            : Doubles.fixed((double) bytes / (double) (1L << (10 * unit)), 2) + "BKMGTP".charAt(unit));
        }
    }

    private final Map<Section, List<Consumer<Fields>>> sources = new EnumMap<>(Section.class);

    private final Map<String, Consumer<Fields>> extensionSections = new LinkedHashMap<>();

    public void addExtensionSection(String title, Consumer<Fields> source) {
        extensionSections.merge(title, source, Consumer::andThen);
    }

    public void add(Section section, Consumer<Fields> source) {
        sources.computeIfAbsent(section, unused -> new ArrayList<>()).add(source);
    }

    /** As {@link #add}, for fields that must come before those of features that were installed earlier. */
    public void addFirst(Section section, Consumer<Fields> source) {
        sources.computeIfAbsent(section, unused -> new ArrayList<>()).add(0, source);
    }

    /** Appends a field's value, on one line. */
    public static StringBuilder append(StringBuilder text, Object value) {
        return value instanceof Long || value instanceof Integer
                ? text.append(((Number) value).longValue())
                : text.append(value.toString().replace('\r', ' ').replace('\n', ' '));
    }

    /** Prints these sections, and then those of extensions whose titles, in lower case, are {@code wanted}. */
    public String print(Set<Section> sections, Predicate<String> wanted) {
        StringBuilder text = new StringBuilder(sections.size() * 512);
        Fields fields = (name, value) ->
                append(text.append(name).append(':'), value).append('\r').append('\n');
        for (Section section : sections) {
            text.append(text.isEmpty() ? "# " : "\r\n# ").append(section.title).append("\r\n");
            sources.getOrDefault(section, List.of()).forEach(source -> source.accept(fields));
        }
        extensionSections.forEach((title, source) -> {
            if (wanted.test(title.toLowerCase(Locale.ROOT))) {
                text.append(text.isEmpty() ? "# " : "\r\n# ").append(title).append("\r\n");
                source.accept(fields);
            }
        });
        return text.toString();
    }
}
