package dev.cinnabar.toolkit.internal.key;

import io.lettuce.core.cluster.SlotHash;

/** Names a key in any given Cluster slot. The hash tag is the least number that falls in the slot: a stored format. */
public final class SlotKeys {
    public static final int SLOTS = SlotHash.SLOT_COUNT;

    private static final int[] TAGS = new int[SLOTS];

    static {
        for (int tag = 1, found = 0; found < SLOTS; tag++) {
            int slot = SlotHash.getSlot(Integer.toString(tag));
            if (TAGS[slot] == 0) {
                TAGS[slot] = tag;
                found++;
            }
        }
    }

    private SlotKeys() {}

    public static Key in(int slot, KeySpace space) {
        return space.key(Integer.toString(TAGS[slot]));
    }
}
