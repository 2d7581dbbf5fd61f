package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The keys to invalidate and the caches to clear. Too many keys of one cache become a clear. */
final class Changes {
    private static final int MAX_KEYS = 50_000;

    private final Map<Cache<Object, ?>, Set<String>> keys = new HashMap<>();
    private final Set<Cache<Object, ?>> cleared = new HashSet<>();

    void invalidate(Cache<Object, ?> cache, String key) {
        if (!cleared.contains(cache)) {
            Set<String> ofCache = keys.computeIfAbsent(cache, unused -> new HashSet<>());
            if (ofCache.add(key) && ofCache.size() > MAX_KEYS) {
                clear(cache);
            }
        }
    }

    void clear(Cache<Object, ?> cache) {
        cleared.add(cache);
        keys.remove(cache);
    }

    boolean clears(Cache<Object, ?> cache) {
        return cleared.contains(cache);
    }

    void clearAll(List<Mapping> mappings) {
        mappings.forEach(mapping -> clear(mapping.cache()));
    }

    void addAll(Changes other) {
        other.cleared.forEach(this::clear);
        other.keys.forEach((cache, ofCache) -> ofCache.forEach(key -> invalidate(cache, key)));
    }

    int size() {
        return cleared.size() + keys.values().stream().mapToInt(Set::size).sum();
    }

    /** Throws unless Redis confirmed all of it. */
    void apply() {
        if (!cleared.stream().allMatch(Cache::clear)
                || !keys.entrySet().stream()
                        .allMatch(entry -> entry.getKey()
                                .invalidateAll(entry.getValue().stream()
                                        .map(CacheKeyText.Verbatim::new)
                                        .toList()))) {
            throw new BinlogException("Redis did not confirm an invalidation");
        }
    }
}
