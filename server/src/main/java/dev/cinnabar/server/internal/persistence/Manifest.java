package dev.cinnabar.server.internal.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.bytes.Words;
import dev.cinnabar.server.internal.config.ConfigException;
import dev.cinnabar.server.internal.config.ConfigSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The list of a log's files, in the order in which they are loaded: at most one base, then the increments. */
record Manifest(List<Part> parts) {
    static final Manifest EMPTY = new Manifest(List.of());

    /** One file of a log. */
    record Part(String name, long sequence, boolean isBase) {}

    static Manifest read(Path file) throws IOException {
        List<Part> parts = new ArrayList<>();
        long lastIncrement = -1;
        int number = 0;
        for (String line : readLines(file)) {
            number++;
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            Map<String, String> fields = fields(line);
            String name = fields.getOrDefault("file", "");
            String sequence = fields.getOrDefault("seq", "");
            String type = fields.getOrDefault("type", "");
            boolean sound = Folder.isPlainName(name) && sequence.matches("\\d{1,18}") && type.matches("[bih]");
            if (sound && type.equals("b")) {
                sound = parts.isEmpty() || !parts.get(0).isBase;
                parts.add(0, new Part(name, Long.parseLong(sequence), true));
            } else if (sound && type.equals("i")) {
                sound = Long.parseLong(sequence) > lastIncrement;
                lastIncrement = Long.parseLong(sequence);
                parts.add(new Part(name, lastIncrement, false));
            }
            if (!sound) {
                throw new IOException(file + " is damaged in line " + number);
            }
        }
        if (parts.isEmpty()) {
            throw new IOException(file + " names no file");
        }
        return new Manifest(parts);
    }

    private static List<String> readLines(Path file) throws IOException {
        try {
            return ConfigSource.readLines(file);
        } catch (ConfigException notText) {
            throw new IOException(file + " is damaged: it is not text", notText);
        }
    }

    private static Map<String, String> fields(String line) {
        List<Bytes> words = Words.split(new Bytes(line.getBytes(UTF_8)));
        Map<String, String> fields = new HashMap<>();
        for (int i = 0; words != null && words.size() % 2 == 0 && i < words.size(); i += 2) {
            fields.put(
                    words.get(i).toString().toLowerCase(Locale.ROOT),
                    words.get(i + 1).toString());
        }
        return fields;
    }

    Manifest with(Part added) {
        List<Part> all = new ArrayList<>(parts);
        all.add(added);
        return new Manifest(all);
    }

    Part last() {
        return parts.get(parts.size() - 1);
    }

    boolean names(String file) {
        return parts.stream().anyMatch(part -> part.name.equals(file));
    }

    Bytes text() {
        StringBuilder text = new StringBuilder();
        for (Part part : parts) {
            text.append("file ")
                    .append(part.name.matches("[\\w.-]+") ? part.name : Words.quote(Bytes.of(part.name)))
                    .append(" seq ")
                    .append(part.sequence)
                    .append(part.isBase ? " type b\n" : " type i\n");
        }
        return Bytes.of(text.toString());
    }
}
