package dev.cinnabar.binlog;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;

/**
 * A column of PostgreSQL, and how the text of its values becomes those that an application uses as keys.
 *
 * @param type the name of its type, of the base type for a domain, or {@code enum}
 */
record PostgresColumn(String name, String type, boolean ignoresCase, boolean isGenerated) implements KeyColumn {
    private static final Set<String> KEY_TYPES = Set.of(
            "int2 int4 int8 numeric bool uuid date timestamp bytea text varchar bpchar citext enum".split(" ", -1));

    @Override
    public Use use() {
        return KEY_TYPES.contains(type) ? Use.KEY : type.equals("timestamptz") ? Use.KEY_FUNCTION_ONLY : Use.NONE;
    }

    /** Throws for a value that Java does not have, such as NaN or infinity. The session's time zone is UTC. */
    KeyVariants read(String text) {
        return switch (type) {
            case "int2", "int4", "int8" -> KeyVariants.of(Long.parseLong(text));
            case "numeric" -> KeyVariants.of(new BigDecimal(text));
            case "bool" -> KeyVariants.ofFlag(text.equals("t"));
            case "uuid" -> KeyVariants.of(UUID.fromString(text));
            case "date" -> KeyVariants.of(LocalDate.parse(text));
            case "timestamp" -> KeyVariants.ofDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
            case "timestamptz" ->
                KeyVariants.of(Instant.parse(text.replace(' ', 'T').replace("+00", "Z")));
            case "bytea" -> KeyVariants.ofBytes(HexFormat.of().parseHex(text.substring(2)));
            default -> KeyVariants.ofText(text, ignoresCase);
        };
    }
}
