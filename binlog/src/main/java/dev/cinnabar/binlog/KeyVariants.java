package dev.cinnabar.binlog;

import java.nio.ByteBuffer;
import java.text.Normalizer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A column's value, and the ways in which applications write it in a key. A column does not say which Java type it is read
 * as: 16 bytes may be a UUID, and a 1 may be true. So every usual spelling is invalidated, which at worst costs a miss.
 *
 * @param all the first is the value itself
 */
record KeyVariants(List<@Nullable Object> all) {
    static final KeyVariants NULL = new KeyVariants(Collections.singletonList(null));

    private static final int UUID_BYTES = 16;
    private static final Pattern ACCENTS = Pattern.compile("\\p{InCombiningDiacriticalMarks}");
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}");

    static KeyVariants of(Object... spellings) {
        return new KeyVariants(Arrays.asList(spellings));
    }

    @Nullable
    Object value() {
        return all.get(0);
    }

    /** A key function relies on the value's type, so it gets only the other spellings of a text. */
    KeyVariants forKeyFunction() {
        return value() instanceof String ? this : new KeyVariants(all.subList(0, 1));
    }

    static KeyVariants ofFlag(boolean flag) {
        return of(flag, flag ? 1 : 0);
    }

    /** Hibernate stores an Instant as its time in UTC. */
    static KeyVariants ofDateTime(LocalDateTime time) {
        return of(time, time.toInstant(ZoneOffset.UTC));
    }

    /** A CHAR column is padded with spaces, which its comparisons ignore. */
    static KeyVariants ofText(String text, boolean ignoresCase) {
        String bare = text.stripTrailing();
        Set<Object> spellings = new LinkedHashSet<>(List.of(text, bare));
        if (UUID_TEXT.matcher(bare).matches()) {
            spellings.add(uuid(HexFormat.of().parseHex(bare.replace("-", ""))).toString());
        }
        if (ignoresCase) {
            // Most collations that ignore case ignore accents too.
            String plain = ACCENTS.matcher(Normalizer.normalize(bare, Normalizer.Form.NFD))
                    .replaceAll("");
            for (String form : List.of(bare, Normalizer.normalize(plain, Normalizer.Form.NFC))) {
                spellings.add(form.toLowerCase(Locale.ROOT));
                spellings.add(form.toUpperCase(Locale.ROOT));
            }
        }
        return of(spellings.toArray());
    }

    static KeyVariants ofBytes(byte[] bytes) {
        // Hibernate 5 keeps a UUID in a BINARY(255), which pads it with zeros.
        if (bytes.length < UUID_BYTES
                || IntStream.range(UUID_BYTES, bytes.length).anyMatch(index -> bytes[index] != 0)) {
            return of((Object) bytes);
        }
        // MySQL's UUID_TO_BIN(id, 1) reverses the three time fields of a version 1 UUID.
        ByteBuffer fields = ByteBuffer.allocate(UUID_BYTES)
                .put(bytes, 4, 4)
                .put(bytes, 2, 2)
                .put(bytes, 0, 2)
                .put(bytes, 8, 8);
        UUID swapped = uuid(fields.array());
        return swapped.version() == 1 && swapped.variant() == 2
                ? of(bytes, uuid(bytes), swapped)
                : of(bytes, uuid(bytes));
    }

    static UUID uuid(byte[] bytes) {
        ByteBuffer halves = ByteBuffer.wrap(bytes);
        return new UUID(halves.getLong(), halves.getLong());
    }
}
