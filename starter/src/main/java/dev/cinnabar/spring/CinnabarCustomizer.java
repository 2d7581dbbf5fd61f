package dev.cinnabar.spring;

import dev.cinnabar.toolkit.CinnabarBuilder;

/** A bean that changes the client's settings, after the properties have been applied. */
@FunctionalInterface
public interface CinnabarCustomizer {
    void customize(CinnabarBuilder builder);
}
