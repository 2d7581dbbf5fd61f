package dev.cinnabar.server.internal.feature.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * The checksums in a log. Each write is followed by a line {@code #CRC:1a2b3c4d}, which Redis and Valkey skip like any
 * annotation. It holds the CRC-32C of the bytes from the start of the previous such line, or of the file's commands, up
 * to itself. So the lines form a chain that also shows lost or reordered writes, and commands that another server has
 * appended are simply covered by the next line. Commands after the last line are unchecked.
 */
final class LogChecksum {
    private static final byte[] PREFIX = "#CRC:".getBytes(ISO_8859_1);
    private static final byte[] DIGITS = "0123456789abcdef".getBytes(ISO_8859_1);
    private static final int DIGIT_COUNT = 8;
    static final int LINE_BYTES = PREFIX.length + DIGIT_COUNT + 2;

    private final CRC32C crc = new CRC32C();
    private final byte[] line = Arrays.copyOf(PREFIX, LINE_BYTES);
    private final Bytes view = new Bytes(line);

    LogChecksum() {
        line[LINE_BYTES - 2] = '\r';
        line[LINE_BYTES - 1] = '\n';
    }

    /** Whether these bytes look like a checksum line, even with one damaged byte. */
    static boolean resemblesLine(byte[] array, int start, int end) {
        int same = 0;
        for (int i = 0; i < PREFIX.length && start + i < end; i++) {
            same += array[start + i] == PREFIX[i] ? 1 : 0;
        }
        return same >= PREFIX.length - 1;
    }

    void add(byte[] array, int start, int length) {
        crc.update(array, start, length);
    }

    /** Returns the line for what has been added, which is good until the next call, and starts the next link. */
    Bytes nextLine() {
        int value = (int) crc.getValue();
        for (int i = DIGIT_COUNT - 1; i >= 0; i--, value >>>= 4) {
            line[PREFIX.length + i] = DIGITS[value & 15];
        }
        crc.reset();
        add(line, 0, LINE_BYTES);
        return view;
    }
}
