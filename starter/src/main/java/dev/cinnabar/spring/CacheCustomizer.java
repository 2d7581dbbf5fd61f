package dev.cinnabar.spring;

import dev.cinnabar.toolkit.cache.CacheBuilder;

/** A bean that changes the settings of each cache, after the properties have been applied. */
@FunctionalInterface
public interface CacheCustomizer {
    void customize(String cacheName, CacheBuilder<Object, Object> builder);
}
