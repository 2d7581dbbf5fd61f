package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One running function, with its locals. */
public final class Frame extends LuaFrame {
    // A frame is passed down, so nothing has to be undone when an error unwinds, and it serves its caller's next call
    // too. Each run has new frames, since stores into young objects skip the garbage collector's costly barrier. No
    // field is final, because on ARM a final field costs a memory fence for each new object.
    private static final double[] NO_NUMBERS = {};
    /** Room for {@link #FEW_ARGUMENTS} arguments, and for the locals of most functions. */
    private static final int MIN_SLOTS = 4;

    /** The most arguments that a call passes without an array. */
    public static final int FEW_ARGUMENTS = 3;

    private static final int NATIVE_STACK_COST = 100;

    public State state;

    @Nullable
    Frame caller;
    /** Null for a library function, and for the bottom of a stack. */
    public @Nullable Closure closure;
    /** The form of the closure's code that runs here. */
    public @Nullable Prototype code;
    /** The coroutine whose stack this frame is on, if any. */
    public @Nullable Coroutine coroutine;
    /** The frames of the last calls of a Lua function and of {@link #enterNative}, to be used again. */
    private @Nullable Frame callee;

    private @Nullable Frame guard;

    public @Nullable Object[] slots;
    /** The locals that provably always hold numbers. */
    public double[] numbers;

    public @Nullable Object[] upvalues;
    /** The Java stack that is left, in levels of the node tree, counted down to {@link State#stackFloor}. */
    int stackLeft;

    public @Nullable Object[] varargs = Values.NONE;

    public @Nullable Site site;

    boolean tailCalled;
    /** Whether the last NaN from {@link #unbox} stands for a value that is no number, and is in {@link #spill}. */
    private boolean spilled;

    private @Nullable Object spill;

    /** The bottom of a stack. */
    Frame(State state, @Nullable Coroutine coroutine) {
        this.state = state;
        this.coroutine = coroutine;
        this.slots = Values.NONE;
        this.numbers = NO_NUMBERS;
        this.upvalues = Values.NONE;
        this.stackLeft = State.STACK_LEVELS;
    }

    private Frame newChild() {
        Frame child = new Frame(state, coroutine);
        child.caller = this;
        return child;
    }

    /**
     * The frame for a call from this one, with the first arguments in place; for a tail call it is this one. A surplus
     * argument does no harm, since a local is set before it is read.
     */
    public Frame enter(
            Closure function,
            Prototype wanted,
            @Nullable Object first,
            @Nullable Object second,
            @Nullable Object third,
            boolean tail) {
        int left = (tail ? Objects.requireNonNull(caller) : this).stackLeft - wanted.stackCost;
        Prototype form = left < state.stackFloor + state.checkedLevels ? checked(wanted, left) : wanted;
        Frame next = tail ? this : callee;
        if (next == null) {
            next = newCallee();
        }
        if (next.closure != function || next.code != form) {
            next.fit(function, form);
        }
        next.stackLeft = left;
        next.tailCalled = tail;
        @Nullable Object[] locals = next.slots;
        locals[0] = first;
        locals[1] = second;
        locals[2] = third;
        // What an earlier call left behind must not count towards the memory limit.
        for (int i = FEW_ARGUMENTS; i < form.slotCount; i++) {
            locals[i] = null;
        }
        return next;
    }

    private Prototype checked(Prototype form, int left) {
        if (left < state.stackFloor) {
            throw error("stack overflow");
        }
        return form.checked();
    }

    /** Whether this frame is so far down a small stack that a call must first make sure of room. */
    boolean isDeep() {
        return stackLeft < state.stackFloor + state.checkedLevels;
    }

    private Frame newCallee() {
        Frame child = newChild();
        if (caller != null) {
            callee = child;
        }
        return child;
    }

    private void fit(Closure function, Prototype form) {
        if (code != form) {
            if (slots.length < Math.max(MIN_SLOTS, form.slotCount)) {
                slots = form.slotCount <= MIN_SLOTS ? new Object[MIN_SLOTS] : new Object[form.slotCount];
            } else if (code != null && code.slotCount > form.slotCount) {
                Arrays.fill(slots, form.slotCount, code.slotCount, null);
            }
            if (numbers.length < form.numberCount) {
                numbers = new double[form.numberCount];
            }
            code = form;
            varargs = Values.NONE;
            site = null;
        }
        closure = function;
        upvalues = function.upvalues;
    }

    /** Lets go of the frames that are kept for later calls, and so of the values in them. */
    void dropSpares() {
        callee = null;
        guard = null;
    }

    public Stat body() {
        return Objects.requireNonNull(code).body;
    }

    @Override
    public String chunkName() {
        Closure function = innermostLua().closure;
        return function == null ? "" : function.code.chunk.name;
    }

    @Override
    public int line() {
        return innermostLua().site().line();
    }

    @Override
    public LuaError error(String message) {
        return raise(LuaString.of(position() + message));
    }

    @Override
    public LuaError raise(@Nullable Object value) {
        return new LuaError(value, chunkName(), line(), false);
    }

    @Override
    public LuaError abort(@Nullable Object value) {
        return new LuaError(value, chunkName(), line(), true);
    }

    @Override
    public boolean tryAllocate(long bytes) {
        state.bytesUntilCensus -= bytes;
        return state.bytesUntilCensus >= 0 || state.memory.tryToMakeRoom(this, bytes);
    }

    @Override
    public void allocate(long bytes) {
        State owner = state;
        owner.bytesUntilCensus -= bytes;
        if (owner.bytesUntilCensus < 0) {
            owner.memory.makeRoom(this, bytes);
        }
        if (bytes > 1024) {
            work((int) Math.min(bytes >> 6, State.POLL_INTERVAL));
        }
    }

    @Override
    public @Nullable Object call(@Nullable Object function, @Nullable Object... args) {
        return Values.first(Operators.call(enterNative(args), function, args));
    }

    @Override
    public void work(int steps) {
        state.stepsUntilPoll -= steps;
        if (state.stepsUntilPoll < 0) {
            state.poll(this);
        }
    }

    /** Counts one turn of a loop. */
    public void loop(Site where) {
        if (--state.stepsUntilPoll < 0) {
            state.poll(at(where));
        }
    }

    /** The frame of a library function that calls back into Lua, and meanwhile keeps {@code held} alive. */
    public Frame enterNative(@Nullable Object[] held) {
        if (stackLeft - state.stackFloor < NATIVE_STACK_COST) {
            throw raise(LuaString.of("C stack overflow"));
        }
        work(1);
        Frame next = guard;
        if (next == null) {
            next = newChild();
            guard = caller == null ? null : next;
        }
        next.slots = held;
        next.stackLeft = stackLeft - NATIVE_STACK_COST;
        return next;
    }

    public Frame at(Site where) {
        site = where;
        return this;
    }

    public Site site() {
        return site == null ? Site.NOWHERE : site;
    }

    public String position() {
        return closure == null ? "" : closure.code.chunk.label + ":" + site().line() + ": ";
    }

    /** The frame that is {@code level - 1} calls further out; null if there is none, or a tail call replaced it. */
    public @Nullable Frame level(int level) {
        Frame frame = this;
        while (frame != null && level > 1) {
            level -= frame.tailCalled ? 2 : 1;
            frame = frame.caller;
        }
        return level == 1 ? frame : null;
    }

    private Frame innermostLua() {
        Frame frame = this;
        while (frame.closure == null && frame.caller != null) {
            frame = frame.caller;
        }
        return frame;
    }

    /** The environment that the running chunk was compiled for. */
    public LuaTable globals() {
        Closure function = innermostLua().closure;
        return function == null ? state.globals : function.code.chunk.globals;
    }

    public double unbox(@Nullable Object value) {
        if (value instanceof Double number) {
            return number;
        }
        spilled = true;
        spill = value;
        return Double.NaN;
    }

    /** The value that an expression has just produced in the form of a number. */
    public @Nullable Object rebox(double number) {
        if (!Double.isNaN(number) || !spilled) {
            return Values.number(number);
        }
        spilled = false;
        return spill;
    }

    /** The same only if it is a NaN, else null: for an operand that has to wait for another, and is best not boxed. */
    public @Nullable Object setAside(double number) {
        return Double.isNaN(number) ? rebox(number) : null;
    }

    /** The value of an operand, given what {@link #setAside} returned for it. */
    public static @Nullable Object takeBack(double number, @Nullable Object aside) {
        return Double.isNaN(number) ? aside : (Object) number;
    }

    /** The value of an error that a script may catch; anything else is thrown on. */
    public @Nullable Object caught(Throwable failure) {
        if (failure instanceof LuaError error && !error.isAbort()) {
            return error.value();
        }
        if (failure instanceof VirtualMachineError exhaustion) {
            return exhausted(exhaustion).value();
        }
        if (failure instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) failure;
    }

    /** The last resort, for a host whose stack or heap is smaller than the limits assume. */
    public LuaError exhausted(VirtualMachineError cause) {
        return raise(LuaString.of(cause instanceof StackOverflowError ? "stack overflow" : Memory.EXHAUSTED));
    }
}
