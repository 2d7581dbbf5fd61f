package dev.cinnabar.search.internal.match;

import java.util.List;

/** How many documents match, and those of them that were asked for. */
public record Matches(long total, List<Hit> hits) {
    public static final Matches NONE = new Matches(0, List.of());

    public List<String> keys() {
        return hits.stream().map(Hit::key).toList();
    }
}
