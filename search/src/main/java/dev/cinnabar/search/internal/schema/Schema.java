package dev.cinnabar.search.internal.schema;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.text.Language;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that FT.CREATE and FT.ALTER said about an index. It never changes, so any thread may read it.
 *
 * @param definition the arguments of FT.CREATE after the index's name, which give this schema again
 * @param prefixes of the keys to index, as {@link Strings#name}s
 * @param flags the options without a value
 * @param attributes by name, in the order of their positions
 */
public record Schema(
        List<byte[]> definition,
        boolean onJson,
        List<String> prefixes,
        @Nullable Expression filter,
        Language language,
        @Nullable String languageField,
        double score,
        @Nullable String scoreField,
        Set<String> stopWords,
        Set<String> flags,
        Map<String, Attribute> attributes) {

    public static Schema parse(List<byte[]> definition) {
        return new SchemaParser(definition).parse();
    }

    /** Returns the schema with more attributes, given as FT.ALTER takes them. */
    public Schema with(List<byte[]> added) {
        List<byte[]> longer = new ArrayList<>(definition);
        longer.addAll(added);
        Schema schema = parse(longer);
        if (schema.attributes.size() == attributes.size()
                || !schema.attributes.values().containsAll(attributes.values())) {
            throw Errors.of("Expected a field's name and type after SCHEMA ADD");
        }
        return schema;
    }

    public boolean covers(String key) {
        for (String prefix : prefixes) {
            if (key.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }

    public @Nullable Attribute find(String name) {
        return attributes.get(name);
    }

    public List<Attribute> textAttributes() {
        return attributes.values().stream()
                .filter(attribute -> attribute.type() == Attribute.Type.TEXT)
                .toList();
    }
}
