package dev.cinnabar.search.internal.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.lucene.Content;
import dev.cinnabar.search.internal.lucene.Shapes;
import dev.cinnabar.search.internal.lucene.Vectors;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.schema.VectorSpec;
import dev.cinnabar.search.internal.text.Language;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Host.StoredKey;
import dev.cinnabar.server.extension.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies what an index needs out of a key, and checks it. */
public final class Extractor {
    /** Lucene needs up to twelve times a text's size while it indexes it. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 64;

    private static final Hasher64 HASHER =
            Hashing.komihash5_0(ThreadLocalRandom.current().nextLong());
    private static final String KEY = "__key";

    private final Schema schema;
    private final List<Location> locations;
    /** The fields that decide whether and how a key is indexed. */
    private final Projection controls;

    /** Throws if a JSON path is malformed. */
    public Extractor(Schema schema) {
        this.schema = schema;
        locations = schema.attributes().values().stream()
                .map(attribute -> new Location(schema, attribute.identifier()))
                .toList();
        controls = new Projection(schema, 2, true);
        Expression filter = schema.filter();
        Stream.concat(
                        filter == null ? Stream.empty() : filter.properties().stream(),
                        Stream.of(schema.languageField(), schema.scoreField()))
                .filter(Objects::nonNull)
                .forEach(name -> controls.add(name, name));
    }

    /**
     * Returns a key's content, or null if the index leaves the key out.
     *
     * @throws ErrorReply if a value does not suit its attribute
     */
    public @Nullable Content extract(StoredKey key) {
        Row row = controls.read(key);
        if (row == null) {
            return null;
        }
        Expression filter = schema.filter();
        if (filter != null) {
            row.put(KEY, key.name().toString());
            if (!filter.accepts(row)) {
                return null;
            }
        }
        List<List<Object>> all = new ArrayList<>(locations.size());
        long bytes = 0;
        for (Attribute attribute : schema.attributes().values()) {
            List<Object> values = values(attribute, key);
            all.add(values);
            for (Object value : values) {
                bytes += value instanceof float[] vector ? (long) Float.BYTES * vector.length : Values.bytes(value);
            }
            if (bytes > MAX_BYTES) {
                throw invalid(attribute, "a key may have " + MAX_BYTES + " bytes to index, a 64th of the heap");
            }
        }
        Language language =
                schema.languageField() == null ? null : Language.find(Values.text(row.get(schema.languageField())));
        double score = schema.scoreField() == null ? Double.NaN : Values.number(row.get(schema.scoreField()));
        return new Content(
                all,
                language == null ? schema.language() : language,
                score >= 0 && score <= 1e9 ? score : schema.score(),
                bytes);
    }

    /** Returns a hash of content, which shows whether a write has changed anything that is indexed. */
    public static long fingerprint(Content content) {
        HashStream64 hash =
                HASHER.hashStream().putString(content.language().name()).putDouble(content.score());
        for (List<Object> values : content.values()) {
            hash.putInt(values.size());
            for (Object value : values) {
                if (value instanceof float[] vector) {
                    hash.putFloats(vector);
                } else if (value instanceof Double number) {
                    hash.putDouble(number);
                } else {
                    hash.putString(value.toString());
                }
            }
        }
        return hash.getAsLong();
    }

    private List<Object> values(Attribute attribute, StoredKey key) {
        Location location = locations.get(attribute.position());
        if (!schema.onJson()) {
            Slice value = location.inHash(key);
            if (value == null) {
                return List.of();
            }
            return List.of(
                    attribute.type() == Attribute.Type.VECTOR
                            ? vector(attribute, value)
                            : parse(attribute, Strings.text(value.toArray())));
        }
        List<Object> values = new ArrayList<>(1);
        for (JsonValue match : location.inJson(key)) {
            if (attribute.type() == Attribute.Type.VECTOR || !match.isArray()) {
                add(attribute, match, values);
            } else {
                for (JsonValue element = match.first(); element != null; element = element.next()) {
                    add(attribute, element, values);
                }
            }
        }
        return values;
    }

    private static void add(Attribute attribute, JsonValue value, List<Object> values) {
        if (value.kind() == JsonValue.Kind.NULL) {
            return;
        }
        if (attribute.type() == Attribute.Type.VECTOR) {
            values.add(vector(attribute, value));
        } else if (value.isArray() || value.kind() == JsonValue.Kind.OBJECT) {
            throw invalid(attribute, "an object or a nested array");
        } else {
            values.add(parse(attribute, value.isString() ? value.stringValue() : new String(value.toJson(), UTF_8)));
        }
    }

    private static Object parse(Attribute attribute, String text) {
        Object value = switch (attribute.type()) {
            case NUMERIC -> Numbers.parse(text);
            case GEO -> Place.parse(text);
            case GEOSHAPE -> Shapes.parse(attribute, text);
            case TEXT, TAG, VECTOR -> text;
        };
        if (value == null || (value instanceof Double number && number.isNaN())) {
            throw invalid(attribute, Errors.quote(text));
        }
        return value;
    }

    private static float[] vector(Attribute attribute, Slice blob) {
        VectorSpec spec = attribute.vector();
        if (blob.length() != spec.bytes()) {
            throw invalid(attribute, blob.length() + " bytes, where " + spec.bytes() + " are expected");
        }
        return finite(attribute, spec.elementType().decode(blob.toArray()));
    }

    private static float[] vector(Attribute attribute, JsonValue array) {
        float[] vector = new float[attribute.vector().dimensions()];
        int size = 0;
        JsonValue element = array.isArray() ? array.first() : null;
        for (; element != null && element.isNumber() && size < vector.length; element = element.next()) {
            vector[size++] = (float) element.doubleValue();
        }
        if (size != vector.length || element != null) {
            throw invalid(attribute, "not an array of " + vector.length + " numbers");
        }
        return finite(attribute, vector);
    }

    private static float[] finite(Attribute attribute, float[] vector) {
        if (!Vectors.isFinite(vector)) {
            throw invalid(attribute, "NaN or infinity");
        }
        return vector;
    }

    private static ErrorReply invalid(Attribute attribute, String value) {
        return Errors.of("Invalid " + Strings.lower(attribute.type().name()) + " value in "
                + Errors.quote(attribute.name()) + ": " + value);
    }
}
