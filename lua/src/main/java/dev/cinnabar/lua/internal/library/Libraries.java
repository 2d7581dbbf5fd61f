package dev.cinnabar.lua.internal.library;

import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.lua.internal.runtime.State;

/** The libraries that every state starts with. */
public final class Libraries {
    private Libraries() {}

    public static State newState() {
        State state = new State(StringLibrary.create(), MathLibrary.INITIAL_RANDOM_STATE);
        LuaTable globals = state.globals;
        BaseLibrary.install(globals);
        globals.putField("string", state.stringLibrary);
        globals.putField("table", TableLibrary.create());
        globals.putField("math", MathLibrary.create());
        globals.putField("coroutine", CoroutineLibrary.create());
        globals.putField("bit", BitLibrary.create());
        globals.putField("struct", StructLibrary.create());
        globals.putField("cjson", JsonLibrary.create());
        globals.putField("cmsgpack", MessagePackLibrary.create());
        return state;
    }
}
