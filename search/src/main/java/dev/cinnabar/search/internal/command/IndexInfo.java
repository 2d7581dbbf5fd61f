package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.index.Cursors;
import dev.cinnabar.search.internal.index.Feed;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.schema.VectorSpec;
import dev.cinnabar.search.internal.text.Language;
import dev.cinnabar.search.internal.text.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The reply of FT.INFO. It has those of Redis's entries that mean something here. */
final class IndexInfo {
    private IndexInfo() {}

    /** @param whole whether the index has every write so far */
    static Object of(Index index, boolean whole, Cursors cursors, boolean resp3) {
        Schema schema = index.schema();
        Feed feed = index.feed();
        Feed.Failures failures = feed.failures();
        Map<Object, @Nullable Object> info = Replies.map(
                "index_name", Strings.bytes(index.name()),
                "index_options",
                        schema.flags().stream()
                                .filter(flag -> !flag.equals("SKIPINITIALSCAN"))
                                .toList(),
                "index_definition", definition(schema),
                "attributes",
                        schema.attributes().values().stream()
                                .map(attribute -> attribute(attribute, resp3))
                                .toList(),
                "num_docs", feed.size(),
                "total_index_memory_sz_mb", feed.bytes() / (double) (1 << 20),
                "hash_indexing_failures", failures.count(),
                "indexing", whole ? 0 : 1,
                "percent_indexed", feed.progress(),
                "number_of_uses", index.uses(),
                "cursor_stats",
                        Replies.map(
                                "global_idle",
                                cursors.count(),
                                "global_total",
                                cursors.count(),
                                "index_capacity",
                                Cursors.MAX_PER_INDEX,
                                "index_total",
                                cursors.count(index)),
                "Index Errors",
                        Replies.map(
                                "indexing failures",
                                failures.count(),
                                "last indexing error",
                                failures.lastError(),
                                "last indexing error key",
                                Strings.bytes(failures.lastKey())));
        if (!schema.stopWords().equals(Words.DEFAULT_STOP_WORDS)) {
            info.put("stopwords_list", schema.stopWords().stream().sorted().toList());
        }
        return info;
    }

    private static Object definition(Schema schema) {
        Expression filter = schema.filter();
        Map<Object, @Nullable Object> definition = Replies.map(
                "key_type", schema.onJson() ? "JSON" : "HASH",
                "prefixes", schema.prefixes().stream().map(Strings::bytes).toList(),
                "filter", filter == null ? null : filter.text(),
                "default_language",
                        schema.language() == Language.ENGLISH
                                ? null
                                : Strings.lower(schema.language().name()),
                "language_field", schema.languageField(),
                "default_score", schema.score(),
                "score_field", schema.scoreField());
        definition.values().removeIf(Objects::isNull);
        return definition;
    }

    private static Object attribute(Attribute attribute, boolean resp3) {
        Map<Object, @Nullable Object> map = Replies.map(
                "identifier",
                attribute.identifier(),
                "attribute",
                attribute.name(),
                "type",
                attribute.type().name());
        switch (attribute.type()) {
            case TEXT -> map.put("WEIGHT", attribute.weight());
            case TAG -> map.put("SEPARATOR", attribute.separator() == 0 ? "" : String.valueOf(attribute.separator()));
            case GEOSHAPE -> map.put("coord_system", attribute.has(Option.FLAT) ? "FLAT" : "SPHERICAL");
            case VECTOR -> {
                VectorSpec vector = attribute.vector();
                map.putAll(Replies.map(
                        "algorithm",
                        vector.algorithm(),
                        "data_type",
                        vector.elementType().name(),
                        "dim",
                        vector.dimensions(),
                        "distance_metric",
                        vector.metric().name()));
                if (vector.hasGraph()) {
                    map.putAll(Replies.map("M", vector.links(), "ef_construction", vector.efConstruction()));
                }
            }
            case NUMERIC, GEO -> {}
        }
        List<String> flags = attribute.options().stream()
                .filter(option -> option != Option.FLAT && option != Option.SPHERICAL && option != Option.PHONETIC)
                .map(Option::name)
                .toList();
        if (resp3) {
            map.put("flags", flags);
            return map;
        }
        List<@Nullable Object> flat = new ArrayList<>();
        map.forEach((name, value) -> Collections.addAll(flat, name, value));
        flat.addAll(flags);
        return flat;
    }
}
