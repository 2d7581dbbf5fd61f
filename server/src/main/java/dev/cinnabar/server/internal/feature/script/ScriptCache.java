package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The compiled scripts. Those that only EVAL brought are bounded, and the least recently used of them goes first. */
final class ScriptCache {
    private static final int MAX_EVICTABLE_SCRIPTS = 500;
    /** A script's objects and its places in the maps. */
    private static final int SCRIPT_BYTES = 512;

    private static final int SHA_LENGTH = 40;
    private static final int RECENT_SCRIPTS = 256;

    /** A cached script. */
    static final class Script {
        final Bytes source;
        final Routine routine;
        private final Bytes sha;
        private long lastUse;

        private Script(Bytes source, Routine routine) {
            this.source = source;
            this.routine = routine;
            this.sha = Bytes.of(routine.name());
        }

        private long bytes() {
            return SCRIPT_BYTES + source.length() + routine.code().chunkBytes();
        }
    }

    private final Sandbox sandbox;
    private final MemoryBudget.Account memory;
    private final Runnable onEviction;
    private final Map<Bytes, Script> bySha = new HashMap<>();
    /** Spares EVAL the SHA-1, which costs more than a short script's run. */
    private final Map<Bytes, Script> bySource = new HashMap<>();

    private final @Nullable Script[] recent = new Script[RECENT_SCRIPTS];
    private final List<Script> evictable = new ArrayList<>();
    private long evictableBytes;
    private long bytes;
    private long sourceBytes;
    private long uses;

    ScriptCache(Sandbox sandbox, MemoryBudget.Account memory, Runnable onEviction) {
        this.memory = memory;
        this.sandbox = sandbox;
        this.onEviction = onEviction;
    }

    int size() {
        return bySha.size();
    }

    long sourceBytes() {
        return sourceBytes;
    }

    long bytes() {
        return bytes;
    }

    long compiledBytes() {
        return bytes - sourceBytes;
    }

    boolean has(Bytes source) {
        return bySource.containsKey(source);
    }

    /** Takes the SHA-1 in any letter case. */
    @Nullable
    Script find(Bytes sha) {
        if (sha.length() != SHA_LENGTH) {
            return null;
        }
        Script script = recent[slot(sha)];
        if (script == null || !script.sha.equals(sha)) {
            script = bySha.get(sha);
            script = script != null ? script : bySha.get(Bytes.of(sha.toString().toLowerCase(Locale.ROOT)));
            if (script != null) {
                recent[slot(script.sha)] = script;
            }
        }
        return script;
    }

    /** A SHA-1 is its own hash. */
    private static int slot(Bytes sha) {
        return (sha.at(0) * 31 + sha.at(1)) & (RECENT_SCRIPTS - 1);
    }

    Routine use(Script script) {
        script.lastUse = ++uses;
        return script.routine;
    }

    /** The script with this source, which is compiled if it is new and may later be evicted. */
    Script obtain(Bytes source) {
        Script script = bySource.get(source);
        if (script == null) {
            script = add(source);
            while (evictable.size() >= MAX_EVICTABLE_SCRIPTS
                    || (!evictable.isEmpty() && evictableBytes + script.bytes() > memory.limit(Share.SCRIPTS))) {
                evict(Collections.min(evictable, Comparator.comparingLong(candidate -> candidate.lastUse)));
            }
            evictable.add(script);
            evictableBytes += script.bytes();
        }
        return script;
    }

    /** The script with this source, which from now on stays until SCRIPT FLUSH. */
    Script keep(Bytes source) {
        Script script = bySource.get(source);
        if (script == null) {
            return add(source);
        }
        unlist(script);
        return script;
    }

    /** What a source declares, without compiling it; null if nothing, or nothing valid. */
    static @Nullable Set<ScriptFlag> declaredFlags(Bytes source) {
        try {
            return Shebang.opens(source) ? shebang(source).scriptFlags() : null;
        } catch (CommandException malformed) {
            return null; // the command itself reports it
        }
    }

    private static Shebang shebang(Bytes source) {
        return Shebang.parse(source, "Invalid script shebang", "Invalid engine in script shebang");
    }

    private Script add(Bytes source) {
        Shebang shebang = Shebang.opens(source) ? shebang(source) : null;
        Set<ScriptFlag> flags = shebang == null ? null : shebang.scriptFlags();
        if (shebang != null && !shebang.isLua()) {
            throw Errors.of(sandbox.dialect()
                    .pick(
                            "Unexpected engine in script shebang: #!" + shebang.engine(),
                            "Could not find scripting engine '" + shebang.engine() + "'"));
        }
        Bytes kept = source.copy();
        LuaFunction code = sandbox.compile(
                shebang == null ? kept.array() : shebang.code(kept),
                "@user_script",
                "Error compiling script (new function): ");
        String sha = Digests.sha1Hex(kept.array());
        Script script = new Script(kept, new Routine(sha, Routine.Kind.SCRIPT, sandbox, code, flags));
        bySha.put(script.sha, script);
        bySource.put(kept, script);
        sourceBytes += kept.length();
        bytes += script.bytes();
        return script;
    }

    private void evict(Script script) {
        unlist(script);
        bySha.remove(script.sha);
        recent[slot(script.sha)] = null;
        bySource.remove(script.source);
        sourceBytes -= script.source.length();
        bytes -= script.bytes();
        onEviction.run();
    }

    private void unlist(Script script) {
        if (evictable.remove(script)) {
            evictableBytes -= script.bytes();
        }
    }
}
