package dev.cinnabar.lua;

/** The compiled code of a function. Its parameters take the first slots. */
record Prototype(
        Chunk chunk, Stat body, int parameterCount, boolean vararg, int slotCount, int numberCount, int stackCost) {
    static final int MIN_STACK_COST = 12;
}
