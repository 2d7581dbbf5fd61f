package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/**
 * One running function. Host functions and the interrupt hook get the innermost one, to learn where the script is and
 * to raise errors there.
 */
public abstract class LuaFrame {
    /** Only the interpreter makes frames. */
    protected LuaFrame() {}

    /** The name of the innermost Lua function's chunk, as given when it was compiled; empty if there is none. */
    public abstract String chunkName();

    /** The current line of the innermost Lua function; 0 if there is none. */
    public abstract int line();

    /** An error whose message starts with the position, as in {@code user_script:3: message}. */
    public abstract LuaError error(String message);

    /** An error that carries exactly this value. */
    public abstract LuaError raise(@Nullable Object value);

    /** An error that neither {@code pcall} nor a coroutine can catch. */
    public abstract LuaError abort(@Nullable Object value);

    /**
     * As {@link #allocate}, for a host that is in the middle of its own work: it returns false past the limit, and never
     * calls the host back.
     */
    public abstract boolean tryAllocate(long bytes);

    /** Charges memory that is about to be given to the script; throws "not enough memory" past the limit. */
    public abstract void allocate(long bytes);

    /** Calls a Lua value from inside a host function, and returns its first result. */
    public abstract @Nullable Object call(@Nullable Object function, @Nullable Object... args);

    /** Counts steps towards the next call of the interrupt hook. */
    public abstract void work(int steps);
}
