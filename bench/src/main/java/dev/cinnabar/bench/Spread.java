package dev.cinnabar.bench;

import java.util.concurrent.ThreadLocalRandom;

/** Whether a race's operations meet on one key or spread over many. */
enum Spread {
    HOT("one hot key", 1),
    MANY("many keys", 1000);

    private final String label;
    private final int keys;

    Spread(String label, int keys) {
        this.label = label;
        this.keys = keys;
    }

    Race race(String title) {
        return new Race(title + ", " + label);
    }

    int keys() {
        return keys;
    }

    String key() {
        return "k" + ThreadLocalRandom.current().nextInt(keys);
    }
}
