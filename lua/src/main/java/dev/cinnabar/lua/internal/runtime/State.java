package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.HostStack;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaState;
import dev.cinnabar.lua.LuaTable;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What all the frames of one {@link LuaState} share. */
public final class State {
    public static final int POLL_INTERVAL = 2_000;
    static final int STACK_LEVELS = 20_000 * Prototype.MIN_STACK_COST;
    /** The levels that fit in half of what {@link HostStack#hasRoom} promises. The rest is for the host's functions. */
    static final int SHALLOW_LEVELS = 10 * Prototype.MIN_STACK_COST;
    /** A library function that recurses looks at the stack after this many levels. */
    public static final int RECURSIONS_PER_CHECK = 16;

    /** A class costs the JIT compiler about as much time as this many runs take as a tree. */
    static final int WARMING_RUNS = 100_000;

    public final Memory memory = new Memory(this);
    final LuaTable stringMetatable = new LuaTable();
    public final LuaTable stringLibrary;
    /** The translated code that is still in use. */
    public final Set<Stat> translations = Collections.newSetFromMap(new WeakHashMap<>());

    public final long startNanos = System.nanoTime();
    /** The levels of the stack that the resumers of the running coroutine take. */
    int stackFloor;

    /** On a small stack, the levels above the floor from which on each call must check for room. Otherwise 0. */
    int checkedLevels;

    public int warmingRuns = WARMING_RUNS;
    int stepsUntilPoll = POLL_INTERVAL;
    long bytesUntilCensus;
    public long randomState;

    public @Nullable UnaryOperator<Object> pcallErrorFilter;

    public final LuaTable globals = new LuaTable(0, 64);
    public final Frame bottom = new Frame(this, null);
    public @Nullable Consumer<LuaFrame> interruptHook;
    public @Nullable HostStack stack;

    public State(LuaTable stringLibrary, long randomState) {
        this.stringLibrary = stringLibrary;
        this.randomState = randomState;
        stringMetatable.putField("__index", stringLibrary);
        stringMetatable.setReadOnly(true);
    }

    /** Prepares for a call by the host, on the current thread. */
    public void startRun() {
        memory.startRun();
        checkedLevels = stack != null && stack.isSmall() ? STACK_LEVELS - SHALLOW_LEVELS : 0;
    }

    /** Runs work that takes at most {@link #SHALLOW_LEVELS} before it checks again: here if there is room, else on a large stack. */
    public <T extends @Nullable Object> T withRoom(Supplier<T> work) {
        return stack == null || checkedLevels == 0 || stack.hasRoom() ? work.get() : onLargeStack(work);
    }

    /** Runs work that recurses without checking. */
    public <T extends @Nullable Object> T onLargeStack(Supplier<T> work) {
        if (stack == null || !stack.isSmall()) {
            return work.get();
        }
        int before = checkedLevels;
        checkedLevels = 0;
        try {
            return stack.onLargeStack(work);
        } finally {
            checkedLevels = before;
        }
    }

    /** Whether a library function that has recursed so far must go on {@link #withRoom}. */
    public boolean checksAt(int depth) {
        return checkedLevels != 0 && depth % RECURSIONS_PER_CHECK == RECURSIONS_PER_CHECK - 1;
    }

    void poll(Frame frame) {
        stepsUntilPoll = POLL_INTERVAL;
        if (interruptHook != null) {
            interruptHook.accept(frame);
        }
    }
}
