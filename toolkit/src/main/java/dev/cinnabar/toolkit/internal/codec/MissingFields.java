package dev.cinnabar.toolkit.internal.codec;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds a primitive field that Jackson left at 0 or false because the JSON did not have it.
 *
 * <p>Jackson has no setting for that which covers beans as well as records and lets stated defaults pass. So the value
 * is written again, and the zeros that only the new JSON has are the suspects. Each is replaced with null, which
 * Jackson can refuse for exactly the fields that are primitive and settable. A computed property passes, and so does a
 * field with {@code @JsonSetter(nulls = SKIP)}.
 */
final class MissingFields {
    private MissingFields() {}

    /** Returns the field's name, or null if there is none. */
    static @Nullable String find(ObjectReader reader, byte[] sent, byte[] rewritten) throws IOException {
        if (Arrays.equals(sent, rewritten)) {
            return null;
        }
        JsonNode probe = reader.readTree(rewritten);
        Set<String> suspects = new HashSet<>();
        replaceNewZeros(reader.readTree(sent), probe, suspects);
        if (suspects.isEmpty()) {
            return null;
        }
        try {
            reader.with(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES).readValue(probe);
            return null;
        } catch (JsonMappingException e) {
            String field = e.getPath().isEmpty()
                    ? null
                    : e.getPath().get(e.getPath().size() - 1).getFieldName();
            boolean primitive = String.valueOf(e.getOriginalMessage()).contains("FAIL_ON_NULL_FOR_PRIMITIVES");
            return primitive && suspects.contains(field) ? field : null;
        }
    }

    private static void replaceNewZeros(JsonNode sent, JsonNode rewritten, Set<String> names) {
        if (sent.isArray() && rewritten.isArray()) {
            for (int index = 0; index < Math.min(sent.size(), rewritten.size()); index++) {
                replaceNewZeros(sent.get(index), rewritten.get(index), names);
            }
        } else if (sent.isObject() && rewritten instanceof ObjectNode object) {
            // A field that was sent under an alias has a new name here, and the old one is gone.
            boolean zeroWasRenamed =
                    fieldsOf(sent).stream().anyMatch(field -> !object.has(field.getKey()) && isZero(field.getValue()));
            for (Map.Entry<String, JsonNode> field : fieldsOf(object)) {
                if (sent.hasNonNull(field.getKey())) {
                    replaceNewZeros(sent.get(field.getKey()), field.getValue(), names);
                } else if (isZero(field.getValue()) && !zeroWasRenamed) {
                    object.set(field.getKey(), object.nullNode());
                    names.add(field.getKey());
                }
            }
        }
    }

    private static boolean isZero(JsonNode value) {
        return value.isNumber() ? value.doubleValue() == 0 : value.isBoolean() && !value.booleanValue();
    }

    /** Jackson has {@code properties()} only from 2.15 on. */
    private static List<Map.Entry<String, JsonNode>> fieldsOf(JsonNode object) {
        List<Map.Entry<String, JsonNode>> fields = new ArrayList<>();
        object.fieldNames().forEachRemaining(name -> fields.add(Map.entry(name, object.get(name))));
        return fields;
    }
}
