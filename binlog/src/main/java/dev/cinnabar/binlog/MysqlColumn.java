package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A column of MySQL or MariaDB, and how its values in the binlog become those that an application uses as keys.
 *
 * @param kind the bare type, such as {@code int}
 * @param type the whole type, such as {@code int(10) unsigned}
 * @param size the bytes of a binary column, or the digits of a decimal
 * @param scale the digits after the point, of a decimal or of a time's seconds
 */
record MysqlColumn(int index, String kind, String type, String charset, String collation, long size, int scale)
        implements KeyColumn {
    private static final Set<String> PLAIN_KINDS =
            Set.of("tinyint smallint mediumint int bigint decimal bit year date datetime binary varbinary uuid"
                    .split(" ", -1));
    private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");
    private static final Map<String, String> CHARSETS = Map.ofEntries(
            Map.entry("utf8mb4", "UTF-8"),
            Map.entry("utf8mb3", "UTF-8"),
            Map.entry("utf8", "UTF-8"),
            Map.entry("latin1", "windows-1252"),
            Map.entry("ucs2", "UTF-16BE"),
            Map.entry("utf16", "UTF-16BE"),
            Map.entry("utf16le", "UTF-16LE"),
            Map.entry("utf32", "UTF-32BE"));

    @Override
    public Use use() {
        if (kind.equals("enum")) {
            // The definition shows some characters as question marks, and escapes others.
            return type.contains("?") || type.contains("\\") ? Use.NONE : Use.KEY;
        } else if (type.contains("/*")) {
            return Use.NONE; // MariaDB marks compressed columns and its old time formats with a comment.
        } else if (kind.equals("timestamp")) {
            return Use.KEY_FUNCTION_ONLY;
        }
        boolean isText = kind.matches("(var)?char|.*text") && !charset.isEmpty() && Charset.isSupported(javaCharset());
        return isText || PLAIN_KINDS.contains(kind) ? Use.KEY : Use.NONE;
    }

    /** Throws if the cell is no value of this column, or a date such as 0000-00-00 that Java does not have. */
    KeyVariants read(ByteBuffer cell) {
        if (type.endsWith("*/")) {
            throw new IllegalArgumentException("the type has become " + type);
        }
        int length = cell.remaining();
        return switch (kind) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> integer(cell);
            case "decimal" ->
                KeyVariants.of(AbstractRowsEventDataDeserializer.asBigDecimal((int) size, scale, Cells.bytes(cell)));
            case "bit" -> {
                long bits = Cells.bigEndian(cell, length);
                yield size == 1 ? KeyVariants.ofFlag(bits == 1) : KeyVariants.of(unsigned(bits));
            }
            case "year" -> {
                long since1900 = Cells.littleEndian(cell, 1);
                yield KeyVariants.of(since1900 == 0 ? 0 : 1900 + since1900);
            }
            case "date" -> {
                int bits = (int) Cells.littleEndian(cell, 3);
                yield KeyVariants.of(LocalDate.of(bits >> 9, (bits >> 5) & 15, bits & 31));
            }
            case "datetime" -> KeyVariants.ofDateTime(dateTime(cell));
            case "timestamp" -> KeyVariants.of(Instant.ofEpochSecond(Cells.bigEndian(cell, 4), nanos(cell)));
            case "enum" -> KeyVariants.ofText(label(Cells.littleEndian(cell, length)), ignoresCase());
            // The log leaves out the trailing zeros of these two.
            case "uuid" -> KeyVariants.of(KeyVariants.uuid(Arrays.copyOf(Cells.bytes(cell), 16)));
            case "binary" -> KeyVariants.ofBytes(Arrays.copyOf(Cells.bytes(cell), (int) size));
            case "varbinary" -> KeyVariants.ofBytes(Cells.bytes(cell));
            default -> KeyVariants.ofText(new String(Cells.bytes(cell), Charset.forName(javaCharset())), ignoresCase());
        };
    }

    private KeyVariants integer(ByteBuffer cell) {
        int unusedBits = 64 - 8 * cell.remaining();
        long bits = Cells.littleEndian(cell, cell.remaining());
        Object number = type.contains("unsigned") ? unsigned(bits) : (Object) ((bits << unusedBits) >> unusedBits);
        // BOOLEAN is another name for TINYINT(1), and a wider TINYINT often holds one too.
        boolean mayBeFlag = kind.equals("tinyint") && (bits <= 1 || type.startsWith("tinyint(1)"));
        return mayBeFlag ? KeyVariants.of(number, bits != 0) : KeyVariants.of(number);
    }

    private static Object unsigned(long bits) {
        return bits >= 0 ? (Object) bits : new BigInteger(Long.toUnsignedString(bits));
    }

    /** After a sign bit: 17 bits for year * 13 + month, then 5, 5, 6 and 6 for the day, hour, minute and second. */
    private static LocalDateTime dateTime(ByteBuffer cell) {
        long bits = Cells.bigEndian(cell, 5);
        int months = (int) (bits >> 22) & 0x1FFFF;
        int low = (int) bits;
        return LocalDateTime.of(
                months / 13, months % 13, (low >> 17) & 31, (low >> 12) & 31, (low >> 6) & 63, low & 63, nanos(cell));
    }

    /** Each remaining byte stands for two more digits of the second. */
    private static int nanos(ByteBuffer cell) {
        int digits = 2 * cell.remaining();
        return BigDecimal.valueOf(Cells.bigEndian(cell, cell.remaining()))
                .movePointRight(9 - digits)
                .intValueExact();
    }

    /** Labels count from 1, and 0 is the empty text that stands for an invalid one. */
    private String label(long number) {
        return number == 0
                ? ""
                : LABEL.matcher(type)
                        .results()
                        .skip(number - 1)
                        .findFirst()
                        .orElseThrow()
                        .group(1)
                        .replace("''", "'");
    }

    private boolean ignoresCase() {
        return collation.endsWith("_ci");
    }

    private String javaCharset() {
        return CHARSETS.getOrDefault(charset, charset);
    }
}
