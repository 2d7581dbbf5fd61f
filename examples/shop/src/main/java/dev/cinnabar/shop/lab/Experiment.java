package dev.cinnabar.shop.lab;

import java.util.Map;

/** One danger, met twice by the same crowd. Each run returns its figures by label, in the order to show them. */
interface Experiment {
    record About(String id, String title, String description) {}

    About about();

    Map<String, Long> unprotected(Run run);

    Map<String, Long> withCinnabar(Run run);
}
