package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The keys with the greatest total weight, in bounded memory: the Misra-Gries summary, with weights. When it is full, the
 * median weight is taken off every key, which drops half of them. So a total is exact until then, and afterwards too low by
 * at most a share {@code 2 / MAX_KEYS} of all weight.
 */
final class HeavyHitters {
    static final int MAX_KEYS = 4096;

    /** Only this much of a key counts, so that the summary stays under 5 MB. */
    private static final int MAX_KEY_BYTES = 1024;

    /** A key and its weight so far. */
    static final class Hitter {
        final Bytes key;
        long weight;

        private Hitter(Bytes key) {
            this.key = key;
        }
    }

    private final Map<Bytes, Hitter> hitters = new HashMap<>();

    void add(Bytes key, long weight) {
        Bytes name = key.length() > MAX_KEY_BYTES ? key.slice(0, MAX_KEY_BYTES) : key;
        Hitter hitter = hitters.get(name);
        if (hitter == null) {
            if (hitters.size() == MAX_KEYS) {
                dropLighterHalf();
            }
            hitter = new Hitter(name.copy());
            hitters.put(hitter.key, hitter);
        }
        hitter.weight += weight;
    }

    /** The heaviest first. */
    List<Hitter> top(int count) {
        return hitters.values().stream()
                .sorted(Comparator.comparingLong((Hitter hitter) -> hitter.weight)
                        .reversed())
                .limit(count)
                .toList();
    }

    private void dropLighterHalf() {
        long median = hitters.values().stream()
                .mapToLong(hitter -> hitter.weight)
                .sorted()
                .toArray()[MAX_KEYS / 2];
        hitters.values().forEach(hitter -> hitter.weight -= median);
        hitters.values().removeIf(hitter -> hitter.weight <= 0);
    }
}
