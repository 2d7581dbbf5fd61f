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

    private final Op op;

    private CoroutineLibrary(Op op) {
        this.op = op;
    }

    static LuaTable create() {
        LuaTable library = new LuaTable();
        for (Op op : Op.values()) {
            library.putField(nameOf(op), new CoroutineLibrary(op));
        }
        return library;
    }

    @Override
    @Nullable
    Object call(LuaFrame frame, @Nullable Object[] args) {
        return switch (op) {
            case CREATE -> newCoroutine(frame, args);
            case WRAP -> new Wrapper(newCoroutine(frame, args));
            case RESUME -> coroutine(frame, args).resume(frame, LuaValues.skip(args, 1));
            case RUNNING -> frame.state.coroutine;
            case STATUS -> LuaString.of(nameOf(coroutine(frame, args).status));
            case YIELD -> suspend(frame, args);
        };
    }

    private static Coroutine newCoroutine(LuaFrame frame, @Nullable Object[] args) {
        if (!(LuaValues.at(args, 0) instanceof Closure body)) {
            throw badArgument(frame, 0, "Lua function expected");
        }
        frame.allocate(2 * Memory.TABLE);
        return new Coroutine(frame.state, body);
    }

    private static Coroutine coroutine(LuaFrame frame, @Nullable Object[] args) {
        if (LuaValues.at(args, 0) instanceof Coroutine coroutine) {
            return coroutine;
        }
        throw badArgument(frame, 0, "coroutine expected");
    }

    private static @Nullable Object[] suspend(LuaFrame frame, @Nullable Object[] args) {
        LuaFrame outermost = frame;
        while (outermost.closure != null && outermost.caller != null) {
            outermost = outermost.caller;
        }
        Coroutine running = frame.state.coroutine;
        if (running == null || outermost.caller != null) {
            throw frame.raise(LuaString.of("attempt to yield across metamethod/C-call boundary"));
        }
        return running.suspend(frame, args);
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
            @Nullable Object[] outcome = coroutine.resume(frame, args);
            if (!LuaValues.isTrue(outcome[0])) {
                throw frame.raise(BaseLibrary.withPosition(frame, frame, outcome[1]));
            }
            return LuaValues.skip(outcome, 1);
        }
    }
}
