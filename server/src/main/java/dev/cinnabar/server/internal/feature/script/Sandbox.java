package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.HostHeap;
import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.lua.LuaState;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.LuaValues;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An interpreter whose globals are those that scripts may see, and which they cannot change. */
final class Sandbox {
    private static final LuaString KEYS = LuaString.of("KEYS");
    private static final LuaString ARGV = LuaString.of("ARGV");
    private static final List<String> API_NAMES = List.of("server", "redis");

    private final LuaState lua = new LuaState();
    private final LuaTable globals = lua.globals();
    private final LuaTable strictness = new LuaTable();
    private final ServerApi api;
    private final LuaTable functions;
    private Dialect shownDialect;
    private final Consumer<LuaFrame> interruptHook;

    Sandbox(ScriptRunner runner, boolean insecureApi) {
        api = new ServerApi(runner);
        interruptHook = runner::interrupt;
        lua.setStack(new CallerStack(runner.engine().callerThread()));
        functions = api.forRunning();
        shownDialect = api.dialect();
        API_NAMES.forEach(name -> globals.putField(name, functions));
        if (!insecureApi) {
            List.of("getfenv", "setfenv", "newproxy").forEach(name -> globals.putField(name, null));
        }
        strictness.putField("__index", LuaFunction.of(Sandbox::missingGlobal));
        globals.setMetatable(strictness);
        globals.freeze();
        lua.setHeap(new ServerHeap());
        lua.setMemoryLimit(runner.engine().memory().requestBytes());
        lua.setInterruptHook(interruptHook);
        lua.setPcallErrorFilter(
                error -> error instanceof LuaTable table && table.get(ReplyTables.ERR) instanceof LuaString message
                        ? message
                        : error);
    }

    LuaFunction compile(byte[] source, String chunkName, String errorPrefix) {
        try {
            return lua.compile(source, chunkName);
        } catch (LuaError e) {
            throw Errors.unsupported(errorPrefix + ReplyTables.message(e));
        }
    }

    @Nullable
    Object call(Routine routine, LuaTable keys, LuaTable arguments) {
        if (shownDialect != api.dialect()) {
            shownDialect = api.dialect();
            api.identify(functions);
        }
        if (routine.kind() == Routine.Kind.FUNCTION) {
            return lua.call(routine.code(), keys, arguments);
        }
        globals.put(KEYS, keys);
        globals.put(ARGV, arguments);
        return lua.call(routine.code());
    }

    /** Lets go of the last script's arguments. */
    void forgetArguments() {
        globals.put(KEYS, null);
        globals.put(ARGV, null);
    }

    /** What a library sees of the server while it loads. */
    LuaTable loadingApi(LuaFunction register) {
        LuaTable loading = api.forLoading();
        loading.putField("register_function", register);
        loading.setMetatable(strictness);
        loading.freeze();
        return loading;
    }

    Dialect dialect() {
        return api.dialect();
    }

    /** Runs the body of a library. Its only global meanwhile is {@code loadingApi}, so it loads alike everywhere. */
    void load(LuaFunction body, LuaTable loadingApi, Consumer<LuaFrame> timeLimit) {
        Map<Object, Object> hidden = new LinkedHashMap<>();
        for (int at = globals.nextPosition(0); at > 0; at = globals.nextPosition(at)) {
            hidden.put(globals.keyAtPosition(at), globals.valueAtPosition(at));
        }
        hidden.keySet().forEach(name -> globals.put(name, null));
        api.identify(loadingApi);
        API_NAMES.forEach(name -> globals.putField(name, loadingApi));
        lua.setInterruptHook(timeLimit);
        try {
            lua.call(body);
        } finally {
            lua.setInterruptHook(interruptHook);
            hidden.forEach(globals::put);
        }
    }

    private static Object missingGlobal(LuaFrame frame, @Nullable Object[] args) {
        LuaString name = args.length == 2 ? LuaValues.toLuaString(args[1]) : null;
        throw frame.error(
                name == null
                        ? "Second argument to luaProtectedTableError must be a string or number"
                        : "Script attempted to access nonexistent global variable '" + name + "'");
    }

    /** Makes scripts check the heap before large allocations, as commands do. */
    private static final class ServerHeap implements HostHeap {
        @Override
        public long freeBytes() {
            return Heap.freeBytes();
        }

        @Override
        public boolean hasRoomFor(long bytes) {
            return Heap.hasRoomFor(bytes);
        }
    }
}
