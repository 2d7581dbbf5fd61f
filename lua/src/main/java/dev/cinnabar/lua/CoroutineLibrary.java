package dev.cinnabar.lua;

import org.jspecify.annotations.Nullable;

/** The {@code coroutine} table. */
final class CoroutineLibrary extends Builtin {
    private enum Op {
        CREATE,
        RESUME,
        RUNNING,
        STATUS,
        WRAP,
        YIELD
    }

    /** A {@link ResumableCall} knows this function. Any other call of it is an error. */
    static final LuaFunction YIELD = new CoroutineLibrary(Op.YIELD);

    private final Op op;

    private CoroutineLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable();
        for (Op op : Op.values()) {
            library.putField(nameOf(op), op == Op.YIELD ? YIELD : new CoroutineLibrary(op));
        }
        return library;
    }

    @Override
    @Nullable
    Object call(LuaFrame frame, @Nullable Object[] args) {
        return switch (op) {
            case CREATE -> newCoroutine(frame, args);
            case WRAP -> new Wrapper(newCoroutine(frame, args));
            case RESUME -> resume(frame, coroutine(frame, args), LuaValues.skip(args, 1));
            case RUNNING -> frame.coroutine;
            case STATUS -> LuaString.of(nameOf(coroutine(frame, args).status));
            case YIELD -> throw frame.raise(LuaString.of("attempt to yield across metamethod/C-call boundary"));
        };
    }

    private static Coroutine newCoroutine(LuaFrame frame, @Nullable Object[] args) {
        if (!(LuaValues.at(args, 0) instanceof Closure body)) {
            throw badArgument(frame, 0, "Lua function expected");
        }
        frame.allocate(2 * Memory.TABLE);
        return new Coroutine(body);
    }

    private static Coroutine coroutine(LuaFrame frame, @Nullable Object[] args) {
        if (LuaValues.at(args, 0) instanceof Coroutine coroutine) {
            return coroutine;
        }
        throw badArgument(frame, 0, "coroutine expected");
    }

    private static @Nullable Object[] resume(LuaFrame frame, Coroutine coroutine, @Nullable Object[] args) {
        Object results = coroutine.resume(frame, args);
        return results == null ? pair(false, coroutine.error) : LuaValues.prepend(true, results);
    }

    private static final class Wrapper extends LuaFunction implements Memory.Holder {
        private final Coroutine coroutine;

        Wrapper(Coroutine coroutine) {
            this.coroutine = coroutine;
        }

        @Override
        public @Nullable Object[] held() {
            return new Object[] {coroutine};
        }

        @Override
        Object call(LuaFrame frame, @Nullable Object[] args) {
            Object results = coroutine.resume(frame, args);
            if (results == null) {
                throw frame.raise(BaseLibrary.withPosition(frame, frame, coroutine.error));
            }
            return results;
        }
    }
}
