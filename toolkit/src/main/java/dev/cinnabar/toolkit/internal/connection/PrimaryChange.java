package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.key.Key;
import java.util.BitSet;

/** Some keys have a new primary, or their primary restarted. Their latest writes may be lost. */
public final class PrimaryChange {
    private final BitSet slots;
    private final boolean cluster;

    PrimaryChange(BitSet slots, boolean cluster) {
        this.slots = slots;
        this.cluster = cluster;
    }

    public boolean affects(Key key) {
        return !cluster || slots.get(key.slot());
    }
}
