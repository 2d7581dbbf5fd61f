package dev.cinnabar.lua;

import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** A Lua error, from compiling or from running. It has no Java stack trace. */
public final class LuaError extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final transient @Nullable Object value;
    private final String chunkName;
    private final int line;
    private final boolean abort;

    /** Host functions get an error from {@link LuaFrame} instead, which knows the position. */
    public LuaError(@Nullable Object value, String chunkName, int line, boolean abort) {
        super(null, null, false, false);
        this.value = value;
        this.chunkName = chunkName;
        this.line = line;
        this.abort = abort;
    }

    /** The Lua value that was raised: usually a string, which already starts with the position. */
    public @Nullable Object value() {
        return value;
    }

    /** The chunk in which the error was raised, as named when compiled ({@code @user_script}); empty if none. */
    public String chunkName() {
        return chunkName;
    }

    /** The line of the innermost Lua function when the error was raised; 0 if none. */
    public int line() {
        return line;
    }

    /** Whether the error came from {@link LuaFrame#abort}, so that the script could not catch it. */
    public boolean isAbort() {
        return abort;
    }

    @Override
    public String getMessage() {
        return Values.display(value).toString();
    }
}
