package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.Language;
import dev.cinnabar.search.internal.text.Synonyms;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query, and the options that decide what it matches.
 *
 * @param verbatim whether to leave out stems, sounds and synonyms
 * @param keys the only keys that may match, or null
 */
public record Criteria(
        Schema schema,
        Node root,
        Language language,
        Synonyms synonyms,
        Set<String> stopWords,
        boolean verbatim,
        Ranking ranking,
        @Nullable List<String> keys) {}
