package dev.cinnabar.server.internal.command.core;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The conditions of SET and DELEX, which compare a string with a value or with a digest. */
enum Comparison {
    IFEQ(true, false),
    IFNE(false, false),
    IFDEQ(true, true),
    IFDNE(false, true);

    static final String USAGE = "IFEQ <equal-value> | IFNE <other-value> | IFDEQ <equal-digest> | IFDNE <other-digest>";

    private static final Comparison[] ALL = values();
    private static final int DIGEST_LENGTH = 16;

    private final String option = name().toLowerCase(Locale.ROOT);
    private final boolean wantsEqual;
    private final boolean byDigest;

    Comparison(boolean wantsEqual, boolean byDigest) {
        this.wantsEqual = wantsEqual;
        this.byDigest = byDigest;
    }

    /** The comparison that an option names, or null. */
    static @Nullable Comparison of(Bytes word) {
        for (Comparison comparison : ALL) {
            if (word.is(comparison.option)) {
                return comparison;
            }
        }
        return null;
    }

    /** A string's XXH3 hash in hexadecimal. Clients work out the same for themselves. */
    static String digest(Bytes value) {
        return HexFormat.of()
                .toHexDigits(Hashing.xxh3_64().hashBytesToLong(value.array(), value.offset(), value.length()));
    }

    /** {@code string} is null for an absent key, which differs from everything. */
    boolean holds(@Nullable Entry string, Bytes operand) {
        if (string == null) {
            return !wantsEqual;
        }
        if (byDigest && operand.length() != DIGEST_LENGTH) {
            throw Errors.of("must be exactly " + DIGEST_LENGTH + " hexadecimal characters");
        }
        return wantsEqual == (byDigest ? operand.is(digest(string.value())) : operand.equals(string.value()));
    }
}
