package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.rdb.Rdb;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scripting feature: its settings, its state, and what the rest of the server may ask of it. */
public final class Scripting implements Rdb.Libraries {
    private final Engine engine;
    private final Rdb rdb;
    private final Setting<Long> busyMillis;
    private final Setting<Boolean> insecureApi;
    private @Nullable ScriptRunner runner;
    private @Nullable ScriptCache cache;
    private @Nullable Libraries libraries;
    private long evictedScripts;

    public Scripting(Engine engine, Rdb rdb) {
        this.rdb = rdb;
        this.engine = engine;
        engine.scheduler().everyTick(() -> engine.memory().claim(Share.SCRIPTS, heldBytes()));
        Config config = engine.config();
        busyMillis = config.number("busy-reply-threshold lua-time-limit", 5000, 0, Long.MAX_VALUE);
        insecureApi = config.flag("lua-enable-insecure-api lua-enable-deprecated-api", false)
                .with(Setting.Trait.HIDDEN, Setting.Trait.PROTECTED)
                .onChange(this::flushScripts);
        engine.info().add(Info.Section.MEMORY, this::describeMemory);
        engine.info().add(Info.Section.STATS, fields -> fields.add("evicted_scripts", evictedScripts));
        engine.stats().onReset(() -> evictedScripts = 0);
        rdb.setLibraries(this);
    }

    public void includeIn(CommandTable table) {
        table.include(new ScriptCommands(this));
        table.include(new FunctionCommands(this, rdb));
    }

    @Override
    public List<Bytes> sources() {
        return libraries == null ? List.of() : libraries.sources();
    }

    @Override
    public void replace(List<Bytes> sources) {
        replace(sources, false);
    }

    void replace(List<Bytes> sources, boolean timed) {
        Libraries replacement = sources.isEmpty() ? null : newLibraries();
        if (replacement != null) {
            replacement.add(replacement.compileAll(sources, timed), false);
        }
        libraries = replacement;
    }

    /** Scripts and libraries that stay until they are flushed may outgrow their share only into room that data has left. */
    void requireRoom() {
        long held = heldBytes();
        long spare = Math.max(
                0, engine.memory().limit(Share.DATA) - engine.keyspace().usedBytes());
        if (held > engine.memory().claim(Share.SCRIPTS, held) + spare / 2
                && !engine.keyspace().isReplaying()) {
            throw new CommandException("OOM the loaded scripts and functions fill their share of the heap.");
        }
    }

    private long heldBytes() {
        return (cache == null ? 0 : cache.bytes()) + (libraries == null ? 0 : libraries.compiledBytes());
    }

    void flushScripts() {
        cache = null;
    }

    ScriptRunner runner() {
        if (runner == null) {
            runner = new ScriptRunner(engine, busyMillis);
        }
        return runner;
    }

    ScriptCache cache() {
        if (cache == null) {
            cache = new ScriptCache(new Sandbox(runner(), insecureApi.get()), engine.memory(), () -> evictedScripts++);
        }
        return cache;
    }

    Libraries libraries() {
        if (libraries == null) {
            libraries = newLibraries();
        }
        return libraries;
    }

    private Libraries newLibraries() {
        return new Libraries(new LibraryCompiler(new Sandbox(runner(), insecureApi.get())));
    }

    private void describeMemory(Info.Fields fields) {
        long scriptBytes = cache == null ? 0 : cache.sourceBytes();
        long libraryBytes = sources().stream().mapToLong(Bytes::length).sum();
        long compiledScripts = cache == null ? 0 : cache.compiledBytes();
        long compiledLibraries = libraries == null ? 0 : libraries.compiledBytes();
        fields.addBytes("used_memory_lua", compiledScripts);
        fields.add("used_memory_vm_eval", compiledScripts);
        fields.add("used_memory_vm_functions", compiledLibraries);
        fields.addBytes("used_memory_vm_total", compiledScripts + compiledLibraries);
        fields.add("used_memory_scripts_eval", scriptBytes);
        fields.add("number_of_cached_scripts", cache == null ? 0 : cache.size());
        fields.add("number_of_functions", libraries == null ? 0 : libraries.functionCount());
        fields.add("number_of_libraries", sources().size());
        fields.add("used_memory_functions", libraryBytes);
        fields.addBytes("used_memory_scripts", scriptBytes + libraryBytes);
    }
}
