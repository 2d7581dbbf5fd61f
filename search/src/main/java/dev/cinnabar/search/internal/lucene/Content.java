package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.text.Language;
import java.util.List;

/**
 * What is indexed of a key, copied and checked.
 *
 * @param values for each attribute: Strings, Doubles, Places, geometries or arrays of floats
 * @param bytes roughly the memory that they take
 */
public record Content(List<List<Object>> values, Language language, double score, long bytes) {}
