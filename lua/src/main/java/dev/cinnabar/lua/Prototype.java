package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** The compiled code of a function. Its parameters take the first slots. */
record Prototype(
        Chunk chunk, Stat body, int parameterCount, boolean vararg, int slotCount, int numberCount, int stackCost) {
    static final int MIN_STACK_COST = 12;

    /** The slots for one call. Most functions need few, and an array of a fixed size is the cheapest to make. */
    @Nullable
    Object[] newSlots(@Nullable Object first, @Nullable Object second) {
        if (slotCount <= 4) {
            return new Object[] {first, second, null, null};
        }
        @Nullable Object[] slots = new Object[slotCount];
        slots[0] = first;
        slots[1] = second;
        return slots;
    }
}
