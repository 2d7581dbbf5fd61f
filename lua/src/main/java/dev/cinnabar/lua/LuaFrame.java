package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/**
 * One running function. Host functions and the interrupt hook get the innermost one, to learn where the script is and
 * to raise errors there.
 */
public final class LuaFrame {
    // Each call makes a new frame and passes it down. Stores into young objects skip the garbage collector's costly
    // barrier, which a long-lived stack would pay, and nothing has to be undone when an error unwinds. No field is
    // final, because on ARM a final field costs a memory fence for each new object.
    private static final double[] NO_NUMBERS = {};
    private static final int NATIVE_STACK_COST = 100;

    LuaState state;

    @Nullable
    LuaFrame caller;
    /** Null for a library function, and for the bottom of a stack. */
    @Nullable
    Closure closure;

    @Nullable
    Object[] slots;
    /** The locals that provably always hold numbers. */
    double[] numbers;

    @Nullable
    Object[] upvalues;
    /** The Java stack that is left, in levels of the node tree. */
    int stackLeft;

    @Nullable
    Object[] varargs = LuaValues.NONE;

    @Nullable
    Site site;

    boolean tailCalled;
    /** See {@link Expr#number}. */
    private boolean spilled;

    private @Nullable Object spill;

    LuaFrame(LuaState state, @Nullable LuaFrame caller, @Nullable Object[] held, int stackLeft) {
        this.state = state;
        this.caller = caller;
        this.closure = null;
        this.slots = held;
        this.numbers = NO_NUMBERS;
        this.upvalues = LuaValues.NONE;
        this.stackLeft = stackLeft;
    }

    LuaFrame(LuaFrame caller, Closure closure, @Nullable Object[] slots) {
        Prototype code = closure.code;
        this.state = caller.state;
        this.caller = caller;
        this.closure = closure;
        this.slots = slots;
        this.numbers = code.numberCount() == 0 ? NO_NUMBERS : new double[code.numberCount()];
        this.upvalues = closure.upvalues;
        this.stackLeft = caller.stackLeft - code.stackCost();
        if (stackLeft < 0) {
            throw caller.error("stack overflow");
        }
    }

    /** The name of the innermost Lua function's chunk, as given when it was compiled; empty if there is none. */
    public String chunkName() {
        Closure function = innermostLua().closure;
        return function == null ? "" : function.code.chunk().name;
    }

    /** The current line of the innermost Lua function; 0 if there is none. */
    public int line() {
        return innermostLua().site().line();
    }

    /** An error whose message starts with the position, as in {@code user_script:3: message}. */
    public LuaError error(String message) {
        return raise(LuaString.of(position() + message));
    }

    /** An error that carries exactly this value. */
    public LuaError raise(@Nullable Object value) {
        return new LuaError(value, chunkName(), line(), false);
    }

    /** An error that neither {@code pcall} nor a coroutine can catch. */
    public LuaError abort(@Nullable Object value) {
        return new LuaError(value, chunkName(), line(), true);
    }

    /** Charges memory that is about to be given to the script; throws "not enough memory" past the limit. */
    public void allocate(long bytes) {
        LuaState owner = state;
        owner.bytesUntilCensus -= bytes;
        if (owner.bytesUntilCensus < 0) {
            owner.memory.makeRoom(this, bytes);
        }
        if (bytes > 1024) {
            work((int) Math.min(bytes >> 6, LuaState.POLL_INTERVAL));
        }
    }

    /** Calls a Lua value from inside a host function, and returns its first result. */
    public @Nullable Object call(@Nullable Object function, @Nullable Object... args) {
        return LuaValues.first(Operators.call(enterNative(args), function, args));
    }

    /** Counts steps towards the next call of the interrupt hook. */
    public void work(int steps) {
        state.stepsUntilPoll -= steps;
        if (state.stepsUntilPoll < 0) {
            state.poll(this);
        }
    }

    /** Counts one turn of a loop. */
    void loop(Site where) {
        if (--state.stepsUntilPoll < 0) {
            state.poll(at(where));
        }
    }

    /** The frame of a library function that calls back into Lua, and meanwhile keeps {@code held} alive. */
    LuaFrame enterNative(@Nullable Object[] held) {
        if (stackLeft < NATIVE_STACK_COST) {
            throw raise(LuaString.of("C stack overflow"));
        }
        work(1);
        return new LuaFrame(state, this, held, stackLeft - NATIVE_STACK_COST);
    }

    LuaFrame at(Site where) {
        site = where;
        return this;
    }

    Site site() {
        return site == null ? Site.NOWHERE : site;
    }

    String position() {
        return closure == null ? "" : closure.code.chunk().label + ":" + site().line() + ": ";
    }

    /** The frame that is {@code level - 1} calls further out; null if there is none, or a tail call replaced it. */
    @Nullable
    LuaFrame level(int level) {
        LuaFrame frame = this;
        while (frame != null && level > 1) {
            level -= frame.tailCalled ? 2 : 1;
            frame = frame.caller;
        }
        return level == 1 ? frame : null;
    }

    private LuaFrame innermostLua() {
        LuaFrame frame = this;
        while (frame.closure == null && frame.caller != null) {
            frame = frame.caller;
        }
        return frame;
    }

    /** The environment that the running chunk was compiled for. */
    LuaTable globals() {
        Closure function = innermostLua().closure;
        return function == null ? state.globals() : function.code.chunk().globals;
    }

    double unbox(@Nullable Object value) {
        if (value instanceof Double number) {
            return number;
        }
        spilled = true;
        spill = value;
        return Double.NaN;
    }

    /** The value that {@link Expr#number} has just produced. */
    @Nullable
    Object rebox(double number) {
        if (!spilled) {
            return number;
        }
        spilled = false;
        return spill;
    }
}
