package dev.cinnabar.lua.internal.runtime;

import org.jspecify.annotations.Nullable;

/** A compiled statement. */
public abstract class Stat {
    public static final Object BREAK = new Object();
    /** A yield is under way; see {@link Coroutine}. */
    public static final Object SUSPENDED = new Object();

    private static final @Nullable Object[] NIL_RESULT = {null};

    /** Returns null to go on, {@link #BREAK}, {@link #SUSPENDED}, the frame of a tail call, or else the function's results. */
    public abstract @Nullable Object run(Frame frame);

    public static Object returned(@Nullable Object results) {
        return results == null ? NIL_RESULT : results;
    }
}
