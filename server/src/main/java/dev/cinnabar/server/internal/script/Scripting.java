package dev.cinnabar.server.internal.script;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.config.Config;
import dev.cinnabar.server.internal.config.Setting;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scripting feature: its settings, its state, and what the rest of the server may ask of it. */
public final class Scripting {
    private final Engine engine;
    private final Setting<Long> busyMillis;
    private final Setting<Boolean> insecureApi;
    private @Nullable Runner runner;
    private @Nullable ScriptCache cache;
    private @Nullable Libraries libraries;
    long evictedScripts;

    public Scripting(Engine engine) {
        this.engine = engine;
        Config config = engine.config();
        busyMillis = config.number("busy-reply-threshold lua-time-limit", 5000, 0, Long.MAX_VALUE);
        insecureApi = config.flag("lua-enable-insecure-api lua-enable-deprecated-api", false)
                .with(Setting.Trait.HIDDEN, Setting.Trait.PROTECTED)
                .onChange(this::flushScripts);
        engine.info().add(Info.Section.MEMORY, this::describeMemory);
        engine.info().add(Info.Section.STATS, fields -> fields.add("evicted_scripts", evictedScripts));
        engine.stats().onReset(() -> evictedScripts = 0);
    }

    public void includeIn(CommandTable table) {
        table.include(new ScriptCommands(this));
        table.include(new FunctionCommands(this));
    }

    /** The source of each function library, which is all that a snapshot keeps of it. The arrays never change. */
    public List<Bytes> librarySources() {
        return libraries == null ? List.of() : libraries.sources();
    }

    /** Loads a library from a snapshot, in place of any of its name. Throws {@link CommandException} if it is faulty. */
    public void loadLibrary(Bytes source) {
        libraries().add(List.of(libraries().compile(source, false)), true);
    }

    /** Removes all function libraries. */
    public void flushLibraries() {
        libraries = null;
    }

    void flushScripts() {
        cache = null;
    }

    Runner runner() {
        if (runner == null) {
            runner = new Runner(engine, busyMillis);
        }
        return runner;
    }

    ScriptCache cache() {
        if (cache == null) {
            cache = new ScriptCache(new Sandbox(runner(), insecureApi.get()), () -> evictedScripts++);
        }
        return cache;
    }

    Libraries libraries() {
        if (libraries == null) {
            libraries = newLibraries();
        }
        return libraries;
    }

    Libraries newLibraries() {
        return new Libraries(new LibraryCompiler(new Sandbox(runner(), insecureApi.get())));
    }

    void replaceLibraries(Libraries replacement) {
        libraries = replacement;
    }

    private void describeMemory(Info.Fields fields) {
        long scriptBytes = cache == null ? 0 : cache.sourceBytes();
        long libraryBytes = librarySources().stream().mapToLong(Bytes::length).sum();
        fields.add("used_memory_scripts_eval", scriptBytes);
        fields.add("number_of_cached_scripts", cache == null ? 0 : cache.size());
        fields.add("number_of_functions", libraries == null ? 0 : libraries.functionCount());
        fields.add("number_of_libraries", librarySources().size());
        fields.add("used_memory_functions", libraryBytes);
        fields.add("used_memory_scripts", scriptBytes + libraryBytes);
    }
}
