package dev.cinnabar.lua.internal.runtime;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;

/** One compiled source text. */
public final class Chunk {
    private static final int LABEL_LENGTH = 59;
    private static final int QUOTED_LENGTH = 43;

    public final String name;
    /** The name as run-time messages show it. */
    public final String label;

    public final LuaTable globals;
    public long estimatedBytes;

    public Chunk(String name, LuaTable globals) {
        this.name = name;
        this.globals = globals;
        this.label = label(0);
    }

    public LuaError syntaxError(int line, String message) {
        return new LuaError(LuaString.of(label(20) + ":" + line + ": " + message), name, line, false);
    }

    /** Syntax errors allow a longer name, hence {@code extra}. */
    private String label(int extra) {
        if (name.startsWith("=") || name.startsWith("@")) {
            return name.substring(1, Math.min(name.length(), LABEL_LENGTH + extra + 1));
        }
        int end = 0;
        while (end < Math.min(name.length(), QUOTED_LENGTH + extra)
                && name.charAt(end) != '\n'
                && name.charAt(end) != '\r') {
            end++;
        }
        return "[string \"" + name.substring(0, end) + (end < name.length() ? "...\"]" : "\"]");
    }
}
