package dev.cinnabar.search.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.path.JsonPath;
import dev.cinnabar.json.internal.storage.JsonType;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.Host.StoredKey;
import dev.cinnabar.server.extension.Slice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a value is in a key: a hash's field, or a path in a JSON document. */
final class Location {
    private final Slice field;
    private final @Nullable JsonPath path;

    Location(Schema schema, String identifier) {
        field = Slice.of(identifier);
        path = schema.onJson() ? JsonPath.compile(identifier) : null;
    }

    /** Returns whether a key has the type that an index covers. */
    static boolean suits(Schema schema, StoredKey key) {
        return schema.onJson() ? key.value(JsonType.INSTANCE) != null : key.isHash();
    }

    @Nullable
    Slice inHash(StoredKey key) {
        return key.field(field);
    }

    List<JsonValue> inJson(StoredKey key) {
        return requireNonNull(path)
                .select(requireNonNull(key.value(JsonType.INSTANCE)).root());
    }
}
