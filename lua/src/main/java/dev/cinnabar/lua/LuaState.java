package dev.cinnabar.lua;

import dev.cinnabar.lua.internal.compiler.Compiler;
import dev.cinnabar.lua.internal.library.Libraries;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Chunk;
import dev.cinnabar.lua.internal.runtime.State;
import dev.cinnabar.lua.internal.runtime.Values;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A Lua 5.1 interpreter with its libraries. One thread uses it at a time, and that thread should have a stack of {@link
 * #THREAD_STACK_BYTES}, unless the host has {@linkplain #setStack a way to get one}.
 *
 * <pre>{@code
 * LuaState lua = new LuaState();
 * lua.globals().putField("twice", LuaFunction.of((caller, args) -> 2 * (Double) args[0]));
 * lua.globals().freeze();
 * LuaFunction script = lua.compile("return twice(21)".getBytes(UTF_8), "@example");
 * Object answer = lua.call(script);
 * }</pre>
 */
public final class LuaState {
    /** The stack in which scripts meet the stated limits first. It is address space: only what is used takes memory. */
    public static final long THREAD_STACK_BYTES = 128L << 20;

    final State state = Libraries.newState();

    /** A state with all libraries loaded, and writable globals. */
    public LuaState() {
        setMemoryLimit(Runtime.getRuntime().maxMemory() / 4);
    }

    /** The default environment. The host may add and remove names at any time, even after freezing it. */
    public LuaTable globals() {
        return state.globals;
    }

    /** Compiles source text for the default environment; see {@link #compile(byte[], String, LuaTable)}. */
    public LuaFunction compile(byte[] source, String chunkName) {
        return compile(source, chunkName, state.globals);
    }

    /**
     * Compiles source text to a function that can be called any number of times in this state.
     *
     * @param chunkName {@code @name} shows as {@code name:line:} in messages
     * @param environment the table that holds the chunk's global variables
     * @throws LuaError if the source is not valid Lua
     */
    public LuaFunction compile(byte[] source, String chunkName, LuaTable environment) {
        try {
            return Compiler.compile(state.bottom, source, new Chunk(chunkName, environment));
        } catch (StackOverflowError | OutOfMemoryError e) {
            throw state.bottom.exhausted(e);
        }
    }

    /** Runs a function without arguments; see {@link #call(LuaFunction, Object...)}. */
    public @Nullable Object call(LuaFunction function) {
        return call(function, Values.NONE);
    }

    /**
     * Runs a function and returns its first result. A host function that wants to call Lua uses {@link LuaFrame#call}
     * instead.
     *
     * @throws LuaError if the script fails; other exceptions from host code pass through unchanged
     */
    public @Nullable Object call(LuaFunction function, @Nullable Object... args) {
        try {
            state.startRun();
            return Values.first(((AbstractFunction) function).call(state.bottom, args));
        } catch (StackOverflowError | OutOfMemoryError e) {
            throw state.bottom.exhausted(e);
        }
    }

    /** Bounds the estimated bytes that a script holds at one time. The default is a quarter of the maximum heap. */
    public void setMemoryLimit(long bytes) {
        state.memory.setLimit(bytes);
    }

    /** Sets who says whether the heap has room. The default forces a collection when the heap seems nearly full. */
    public void setHeap(HostHeap heap) {
        state.memory.setHeap(heap);
    }

    /** Sets where a script that starts on a small stack goes on when that runs short. */
    public void setStack(HostStack hostStack) {
        state.stack = hostStack;
    }

    /**
     * Sets code that runs after every 2,000 steps (loop turns, calls, library work). To stop the
     * script, it throws what {@link LuaFrame#abort} returns.
     */
    public void setInterruptHook(@Nullable Consumer<LuaFrame> hook) {
        state.interruptHook = hook;
    }

    /** Sets a function that replaces an error value other than nil before {@code pcall} returns it. */
    public void setPcallErrorFilter(@Nullable UnaryOperator<Object> filter) {
        state.pcallErrorFilter = filter;
    }
}
