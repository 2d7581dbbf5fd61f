package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.AbstractFunction;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Coroutine;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Memory;
import dev.cinnabar.lua.internal.runtime.Values;
import org.jspecify.annotations.Nullable;

/** The {@code coroutine} table. */
final class CoroutineLibrary extends Builtin {
    private enum Op {
        CREATE,
        RESUME,
        RUNNING,
        STATUS,
        WRAP
    }

    private final Op op;

    private CoroutineLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable();
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new CoroutineLibrary(op));
        }
        library.putField("yield", Coroutine.YIELD);
        return library;
    }

    @Override
    public @Nullable Object call(Frame frame, @Nullable Object[] args) {
        return switch (op) {
            case CREATE -> newCoroutine(frame, args);
            case WRAP -> new Wrapper(newCoroutine(frame, args));
            case RESUME -> resume(frame, coroutine(frame, args), Values.skip(args, 1));
            case RUNNING -> frame.coroutine;
            case STATUS -> LuaString.of(nameOf(coroutine(frame, args).status));
        };
    }

    private static Coroutine newCoroutine(Frame frame, @Nullable Object[] args) {
        if (!(Values.at(args, 0) instanceof Closure body)) {
            throw badArgument(frame, 0, "Lua function expected");
        }
        frame.allocate(2 * Memory.TABLE);
        return new Coroutine(body);
    }

    private static Coroutine coroutine(Frame frame, @Nullable Object[] args) {
        if (Values.at(args, 0) instanceof Coroutine coroutine) {
            return coroutine;
        }
        throw badArgument(frame, 0, "coroutine expected");
    }

    private static @Nullable Object[] resume(Frame frame, Coroutine coroutine, @Nullable Object[] args) {
        Object results = coroutine.resume(frame, args);
        return results == null ? pair(false, coroutine.error) : Values.prepend(true, results);
    }

    private static final class Wrapper extends AbstractFunction implements Memory.Holder {
        private final Coroutine coroutine;

        Wrapper(Coroutine coroutine) {
            this.coroutine = coroutine;
        }

        @Override
        public @Nullable Object[] held() {
            return new Object[] {coroutine};
        }

        @Override
        public Object call(Frame frame, @Nullable Object[] args) {
            Object results = coroutine.resume(frame, args);
            if (results == null) {
                throw frame.raise(BaseLibrary.withPosition(frame, frame, coroutine.error));
            }
            return results;
        }
    }
}
