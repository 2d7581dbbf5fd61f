package dev.cinnabar.server.internal.feature.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.ConfigSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;

/**
 * The list of a log's files, in the order in which they are loaded: at most one base, then the increments.
 * Each line has two fields that Redis and Valkey ignore: the least {@code size} of its file, and a {@code crc} of the
 * whole list.
 */
record Manifest(List<Part> parts) {
    static final Manifest EMPTY = new Manifest(List.of());

    /** One file of a log. It had {@code minBytes} on disk when it was listed, or 0 if another server listed it. */
    record Part(String name, long sequence, boolean isBase, long minBytes) {
        Part withBytes(long bytes) {
            return new Part(name, sequence, isBase, bytes);
        }
    }

    static Manifest read(Path file) throws IOException {
        List<Part> parts = new ArrayList<>();
        long lastIncrement = -1;
        int number = 0;
        Set<String> checksums = new HashSet<>();
        for (String line : readLines(file)) {
            number++;
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            Map<String, String> fields = fields(line);
            String name = fields.getOrDefault("file", "");
            String sequence = fields.getOrDefault("seq", "");
            String type = fields.getOrDefault("type", "");
            String size = fields.getOrDefault("size", "0");
            if (fields.containsKey("crc")) {
                checksums.add(fields.get("crc"));
            }
            boolean sound = DataFolder.isPlainName(name)
                    && size.matches("\\d{1,18}")
                    && sequence.matches("\\d{1,18}")
                    && type.matches("[bih]");
            if (sound && type.equals("b")) {
                sound = parts.isEmpty() || !parts.get(0).isBase;
                parts.add(0, new Part(name, Long.parseLong(sequence), true, Long.parseLong(size)));
            } else if (sound && type.equals("i")) {
                sound = Long.parseLong(sequence) > lastIncrement;
                lastIncrement = Long.parseLong(sequence);
                parts.add(new Part(name, lastIncrement, false, Long.parseLong(size)));
            }
            if (!sound) {
                throw new IOException(file + " is damaged in line " + number);
            }
        }
        if (parts.isEmpty()) {
            throw new IOException(file + " names no file");
        }
        Manifest manifest = new Manifest(parts);
        if (!checksums.isEmpty() && !checksums.equals(Set.of(manifest.checksum()))) {
            throw new IOException(file + " is damaged or cut short: its lines do not match their checksum."
                    + " If it was edited on purpose, remove the crc field from each line");
        }
        return manifest;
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

    /** Adds a part after the last, which has ended with {@code lastBytes}. */
    Manifest with(long lastBytes, Part added) {
        List<Part> all = new ArrayList<>(parts);
        all.set(all.size() - 1, last().withBytes(lastBytes));
        all.add(added);
        return new Manifest(all);
    }

    Part last() {
        return parts.get(parts.size() - 1);
    }

    boolean names(String file) {
        return parts.stream().anyMatch(part -> part.name.equals(file));
    }

    /** Whether it ends in an increment that has had checksums from its start. */
    boolean endsWithOwnIncrement() {
        return !parts.isEmpty() && !last().isBase && last().minBytes > 0;
    }

    private String checksum() {
        CRC32C crc = new CRC32C();
        for (Part part : parts) {
            crc.update(
                    (part.name + " " + part.sequence + " " + part.isBase + " " + part.minBytes + "\n").getBytes(UTF_8));
        }
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    Bytes text() {
        StringBuilder text = new StringBuilder();
        for (Part part : parts) {
            text.append("file ")
                    .append(part.name.matches("[\\w.-]+") ? part.name : Words.quote(Bytes.of(part.name)))
                    .append(" seq ")
                    .append(part.sequence)
                    .append(part.isBase ? " type b" : " type i")
                    .append(" size " + part.minBytes + " crc " + checksum() + "\n");
        }
        return Bytes.of(text.toString());
    }
}
