package dev.cinnabar.search.internal.match;

import java.util.Map;

/**
 * A document that matches.
 *
 * @param key as a {@link Strings#name}
 * @param distances by the names that the query gave them
 */
public record Hit(String key, double score, Map<String, Double> distances) {}
