package dev.cinnabar.search.internal.command;

import dev.cinnabar.server.extension.Registry;
import java.util.function.Supplier;

/** The module's settings, under the names that Redis gives them. */
public record Settings(Supplier<Long> timeoutMillis, Supplier<Long> defaultDialect, Supplier<Long> maxSearchResults) {
    static final String TIMEOUT = "search-timeout";
    static final String DEFAULT_DIALECT = "search-default-dialect";
    static final String MAX_SEARCH_RESULTS = "search-max-search-results";
    static final int NEWEST_DIALECT = 4;

    public static Settings declare(Registry registry) {
        return new Settings(
                registry.numberSetting(TIMEOUT, 5000, 0, Integer.MAX_VALUE),
                registry.numberSetting(DEFAULT_DIALECT, 1, 1, NEWEST_DIALECT),
                registry.numberSetting(MAX_SEARCH_RESULTS, 1_000_000, 0, Integer.MAX_VALUE));
    }
}
