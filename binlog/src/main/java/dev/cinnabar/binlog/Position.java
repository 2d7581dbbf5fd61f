package dev.cinnabar.binlog;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A place in one server's binlog. The file's creation time, or 0 until it is known, tells it from a file of the same name
 * after a reset. It is stored as the four values with spaces between them.
 */
record Position(long offset, long fileCreated, String server, String file) {
    static @Nullable Position parse(String stored) {
        String[] parts = stored.split(" ", 4);
        return parts.length == 4 && parts[0].matches("\\d{1,18}") && parts[1].matches("\\d{1,18}")
                ? new Position(Long.parseLong(parts[0]), Long.parseLong(parts[1]), parts[2], parts[3])
                : null;
    }

    Position at(long otherOffset) {
        return new Position(otherOffset, fileCreated, server, file);
    }

    /** Files are numbered, and the number can gain a digit. */
    boolean isReachedBy(String otherFile, long otherOffset) {
        int order = Comparator.comparingInt(String::length)
                .thenComparing(Comparator.naturalOrder())
                .compare(otherFile, file);
        return order > 0 || (order == 0 && otherOffset >= offset);
    }

    @Override
    public String toString() {
        return offset + " " + fileCreated + " " + server + " " + file;
    }
}
