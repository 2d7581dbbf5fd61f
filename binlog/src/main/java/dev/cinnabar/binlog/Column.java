package dev.cinnabar.binlog;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A column, and how its values in the binlog become those that an application uses as keys. */
record Column(
        String name,
        int index,
        String type,
        boolean unsigned,
        @Nullable String charset,
        long bytes) {
    private static final Map<String, Integer> INTEGER_BITS =
            Map.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64);
    private static final Map<String, String> CHARSETS = Map.of(
            "utf8mb4",
            "UTF-8",
            "utf8mb3",
            "UTF-8",
            "utf8",
            "UTF-8",
            "latin1",
            "windows-1252",
            "ucs2",
            "UTF-16BE",
            "utf16",
            "UTF-16BE",
            "utf16le",
            "UTF-16LE",
            "utf32",
            "UTF-32BE");

    boolean canBeKey() {
        return INTEGER_BITS.containsKey(type)
                || Set.of("decimal", "date", "binary", "varbinary").contains(type)
                || (type.matches("(var)?char|.*text")
                        && charset != null
                        && Charset.isSupported(CHARSETS.getOrDefault(charset, charset)));
    }

    /** Throws if the value is not of this column's type, as when the table has changed since. */
    @Nullable
    Object read(@Nullable Serializable logged) {
        if (logged == null) {
            return null;
        }
        Integer bits = INTEGER_BITS.get(type);
        if (bits != null) {
            long number = ((Number) logged).longValue();
            if (!unsigned || number >= 0) {
                return number;
            }
            // The connector reads every integer as signed.
            return bits == 64 ? new BigInteger(Long.toUnsignedString(number)) : (Object) (number + (1L << bits));
        }
        return switch (type) {
            case "decimal" -> (BigDecimal) logged;
            case "date" -> LocalDate.ofEpochDay(Math.floorDiv((Long) logged, 86_400_000L));
            case "binary" -> Arrays.copyOf((byte[]) logged, (int) bytes); // The log leaves out trailing zeros.
            case "varbinary" -> (byte[]) logged;
            default ->
                new String((byte[]) logged, Charset.forName(CHARSETS.getOrDefault(requireNonNull(charset), charset)));
        };
    }
}
