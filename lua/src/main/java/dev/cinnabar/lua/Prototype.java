package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** The compiled code of a function. Its parameters take the first slots. */
final class Prototype {
    static final int MIN_STACK_COST = 12;

    final Chunk chunk;
    final Syntax.Function source;
    final int parameterCount;
    final boolean vararg;
    final int slotCount;
    final int numberCount;
    final int stackCost;
    final Stat tree;
    /** The tree, until it has run long enough to be translated. */
    Stat body;

    private @Nullable Prototype resumable;

    Prototype(Chunk chunk, Syntax.Function source, Stat tree, int slotCount, int numberCount, int height) {
        this.chunk = chunk;
        this.source = source;
        this.parameterCount = source.parameters.size();
        this.vararg = source.vararg;
        this.slotCount = slotCount;
        this.numberCount = numberCount;
        // A large frame also costs stack, so that deep recursion cannot fill the heap with frames.
        this.stackCost = Math.max(MIN_STACK_COST, height + 3 + (slotCount + numberCount) / 4);
        this.tree = tree;
        this.body = new Warming(tree, faster -> this.body = faster);
    }

    /** The form of this function that can yield, which is compiled when a coroutine first calls it. */
    Prototype resumable() {
        if (resumable == null) {
            resumable = new ResumableCompiler(this).prototype();
        }
        return resumable;
    }
}
