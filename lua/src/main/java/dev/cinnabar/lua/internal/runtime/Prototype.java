package dev.cinnabar.lua.internal.runtime;

import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The compiled code of a function. Its parameters take the first slots. */
public final class Prototype {
    static final int MIN_STACK_COST = 12;

    public final Chunk chunk;
    final int parameterCount;
    public final boolean vararg;
    public final int slotCount;
    final int numberCount;
    final int stackCost;
    public final Stat tree;
    /** The tree, until it has run long enough to be translated. */
    public Stat body;

    private final UnaryOperator<Prototype> resumableCompiler;
    private @Nullable Prototype resumable;
    private @Nullable Prototype checked;

    public Prototype(
            Chunk chunk,
            int parameterCount,
            boolean vararg,
            Stat tree,
            int slotCount,
            int numberCount,
            int height,
            UnaryOperator<Prototype> resumableCompiler) {
        this.chunk = chunk;
        this.resumableCompiler = resumableCompiler;
        this.parameterCount = parameterCount;
        this.vararg = vararg;
        this.slotCount = slotCount;
        this.numberCount = numberCount;
        // A large frame also costs stack, so that deep recursion cannot fill the heap with frames.
        this.stackCost = Math.max(MIN_STACK_COST, height + 3 + (slotCount + numberCount) / 4);
        this.tree = tree;
        this.body = tree;
    }

    private Prototype(Prototype plain) {
        chunk = plain.chunk;
        resumableCompiler = plain.resumableCompiler;
        parameterCount = plain.parameterCount;
        vararg = plain.vararg;
        slotCount = plain.slotCount;
        numberCount = plain.numberCount;
        stackCost = plain.stackCost;
        tree = new Stat() {
            @Override
            public @Nullable Object run(Frame frame) {
                Supplier<@Nullable Object> work = () -> plain.body.run(frame);
                return plain.isTall() ? frame.state.onLargeStack(work) : frame.state.withRoom(work);
            }
        };
        body = tree;
    }

    /** Whether one call may take more stack than a check for room covers. */
    boolean isTall() {
        return stackCost > State.SHALLOW_LEVELS;
    }

    /** The form of this function that first makes sure of room, for calls far down a small stack. */
    Prototype checked() {
        if (checked == null) {
            checked = new Prototype(this);
        }
        return checked;
    }

    /** The form of this function that can yield, which is compiled when a coroutine first calls it. */
    public Prototype resumable(State state) {
        if (resumable == null) {
            resumable = state.onLargeStack(() -> resumableCompiler.apply(this));
        }
        return resumable;
    }
}
