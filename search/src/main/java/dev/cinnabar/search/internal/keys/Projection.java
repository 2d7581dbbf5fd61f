package dev.cinnabar.search.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.Host.StoredKey;
import dev.cinnabar.server.extension.Slice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The values to read from each key that a query found. */
public final class Projection {
    /** The name of a whole JSON document. */
    private static final String ROOT = "$";

    private record Column(String name, Location location, boolean numeric, boolean lowerCase) {}

    private final Schema schema;
    private final int dialect;
    private final boolean typed;
    private final Map<String, Column> columns = new LinkedHashMap<>();
    private boolean allFields;

    /** @param typed whether to give the {@link Values} that expressions work on, and not bytes as they are stored */
    public Projection(Schema schema, int dialect, boolean typed) {
        this.schema = schema;
        this.dialect = dialect;
        this.typed = typed;
    }

    public void addAll() {
        if (schema.onJson()) {
            add(ROOT, ROOT);
        } else {
            allFields = true;
        }
    }

    /** Adds an attribute, a hash's field or a JSON path under a name. */
    public void add(String source, String name) {
        Attribute attribute = schema.find(source);
        // In a JSON index, what is neither an attribute nor a path has no value.
        if (attribute != null || !schema.onJson() || source.startsWith(ROOT)) {
            add(name, attribute == null ? source : attribute.identifier(), attribute, false);
        }
    }

    /** Adds an attribute as sorting sees it. */
    public void addSortValue(Attribute attribute) {
        add(attribute.name(), attribute.identifier(), attribute, attribute.sortsInLowerCase() && !allFields);
    }

    private void add(String name, String identifier, @Nullable Attribute attribute, boolean lowerCase) {
        boolean numeric = attribute != null && attribute.type() == Attribute.Type.NUMERIC;
        columns.put(name, new Column(name, new Location(schema, identifier), numeric, lowerCase));
    }

    public boolean isEmpty() {
        return !allFields && columns.isEmpty();
    }

    /** Returns a key's values, or null if it has another type than the index covers. */
    public @Nullable Row read(StoredKey key) {
        if (!Location.suits(schema, key)) {
            return null;
        }
        Row row = new Row();
        if (allFields) {
            key.forEachField((name, value) -> row.put(Strings.textOrBytes(name.toArray()), string(value.toArray())));
        }
        for (Column column : columns.values()) {
            Object value = schema.onJson() ? fromJson(column.location().inJson(key)) : fromHash(column, key);
            if (value != null) {
                row.put(
                        column.name(),
                        column.lowerCase() && value instanceof String text ? Strings.lower(text) : value);
            }
        }
        return row;
    }

    private @Nullable Object fromHash(Column column, StoredKey key) {
        Slice value = column.location().inHash(key);
        if (value == null) {
            return null;
        }
        return typed && column.numeric() ? (Object) Numbers.parse(value.toString()) : string(value.toArray());
    }

    /** From dialect 3 on, a path gives all its matches as a JSON array. Before, it gives the first. */
    private @Nullable Object fromJson(List<JsonValue> matches) {
        if (matches.isEmpty()) {
            return null;
        }
        JsonValue first = matches.get(0);
        Object value = switch (first.kind()) {
            case NULL -> null;
            case BOOLEAN -> typed ? (Object) (first.booleanValue() ? 1.0 : 0.0) : first.booleanValue() ? "1" : "0";
            case STRING -> first.stringValue();
            case INTEGER, NUMBER -> typed ? (Object) first.doubleValue() : first.toJson();
            case ARRAY, OBJECT -> dialect >= 3 && !typed ? null : string(first.toJson());
        };
        if (dialect < 3) {
            return value;
        }
        String all = matches.stream()
                .map(match -> new String(match.toJson(), UTF_8))
                .collect(Collectors.joining(",", "[", "]"));
        return typed ? new Values.Matches(value, all) : all;
    }

    private Object string(byte[] bytes) {
        return typed ? Strings.textOrBytes(bytes) : bytes;
    }
}
