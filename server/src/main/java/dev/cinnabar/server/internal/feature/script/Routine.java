package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.Flag;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Something that a client can run: a script, named by its SHA-1, or a function.
 *
 * @param flags null for a script without a shebang, which declares nothing and is judged command by command
 */
record Routine(
        String name,
        Kind kind,
        Sandbox sandbox,
        LuaFunction code,
        @Nullable Set<ScriptFlag> flags) {
    /** Named as the command that kills one. */
    enum Kind {
        SCRIPT,
        FUNCTION;

        CommandException busy(Dialect dialect) {
            return new CommandException("BUSY " + dialect.title() + " is busy running a script. You can only call "
                    + this + " KILL or SHUTDOWN NOSAVE.");
        }
    }

    boolean declares(ScriptFlag flag) {
        return flags != null && flags.contains(flag);
    }

    /** The {@link Flag#bit}s that a command has when it runs something with these declarations. */
    static int commandFlags(int ownBits, @Nullable Set<ScriptFlag> declared) {
        if (declared == null) {
            return ownBits;
        }
        int bits = ownBits & ~(Flag.MAY_REPLICATE.bit() | Flag.STALE.bit());
        if (!declared.contains(ScriptFlag.NO_WRITES)) {
            bits |= Flag.WRITE.bit() | (declared.contains(ScriptFlag.ALLOW_OOM) ? 0 : Flag.DENYOOM.bit());
        }
        return declared.contains(ScriptFlag.ALLOW_STALE) ? bits | Flag.STALE.bit() : bits;
    }
}
