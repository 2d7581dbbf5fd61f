package dev.cinnabar.server.internal.command.sort;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.HashValue;
import org.jspecify.annotations.Nullable;

/** A BY or GET pattern: the element stands in for the first star of a key, and {@code ->} names a field of that key. */
final class KeyPattern {
    private final Bytes pattern;
    private final int star;
    private final int keyEnd;
    private final @Nullable Bytes field;

    KeyPattern(Bytes pattern) {
        String text = new String(pattern.toArray(), ISO_8859_1);
        this.pattern = pattern;
        star = text.indexOf('*');
        int arrow = text.indexOf("->", star + 1);
        boolean hasField = arrow >= 0 && arrow + 2 < text.length();
        keyEnd = hasField ? arrow : text.length();
        field = hasField ? pattern.slice(arrow + 2, text.length()) : null;
    }

    boolean namesKeys() {
        return star >= 0;
    }

    /** A view of the value that the pattern gives for {@code element}, if there is one of the right type. */
    @Nullable
    Bytes lookUp(Database db, Bytes element) {
        if (!namesKeys()) {
            return pattern.is("#") ? element : null;
        }
        byte[] key = new byte[keyEnd - 1 + element.length()];
        pattern.slice(0, star).copyTo(key, 0);
        pattern.slice(star + 1, keyEnd).copyTo(key, element.copyTo(key, star));
        Entry entry = db.read(new Bytes(key));
        if (entry == null || !entry.is(field == null ? ValueType.STRING : ValueType.HASH)) {
            return null;
        }
        return field == null ? entry.value() : new HashValue(entry).get(field);
    }
}
