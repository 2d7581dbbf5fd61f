package dev.cinnabar.server.internal.feature.extension;

import dev.cinnabar.server.extension.CommandSpec;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.extension.Host;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.SavedState;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.rdb.Rdb;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One extension in one server. */
final class Installation implements Registry {
    private final Engine engine;
    private final Rdb rdb;
    private final Types types;
    private final Host host;
    private final Extension extension;
    private final ModuleInfo module;
    private final List<Declaration> declarations = new ArrayList<>();
    private final List<Runnable> lazyDeclarations = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private boolean open = true;

    Installation(Engine engine, Rdb rdb, Types types, Host host, Extension extension) {
        this.engine = engine;
        this.rdb = rdb;
        this.types = types;
        this.host = host;
        this.extension = extension;
        module = new ModuleInfo(extension.name(), extension.version());
    }

    /** Finding a clash of names means defining every command, which slows a cold start, so only some extensions ask for it. */
    void install(boolean checksCommandsAtStart) {
        try {
            requireWord(module.name(), "-_");
            for (ModuleInfo other : engine.commands().modules()) {
                if (other.name().equalsIgnoreCase(module.name())) {
                    throw new IllegalArgumentException("its name is taken");
                }
            }
            extension.install(this);
        } catch (RuntimeException e) {
            throw new ConfigException(describe(e.toString()), e);
        }
        open = false;
        engine.commands().include(module, this::define);
        if (checksCommandsAtStart) {
            engine.lifecycle().onStart(() -> {
                engine.commands().all();
                if (!problems.isEmpty()) {
                    throw new ConfigException(problems.get(0));
                }
            });
        }
    }

    /** Throws unless the name has only ASCII letters, digits and these marks. */
    static void requireWord(String name, String marks) {
        boolean valid = !name.isEmpty();
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            valid &= (c < 128 && Character.isLetterOrDigit(c)) || marks.indexOf(c) >= 0;
        }
        if (!valid) {
            throw new IllegalArgumentException("the name '" + name + "' must be of letters, digits and " + marks);
        }
    }

    /** This runs in the middle of a client's request, which must not suffer for a faulty declaration. */
    private void define(CommandTable table) {
        open = true;
        for (Runnable lazy : List.copyOf(lazyDeclarations)) {
            reportingFaults(lazy);
        }
        open = false;
        for (Declaration declaration : declarations) {
            reportingFaults(() -> declaration.addTo(table, module, types));
        }
        declarations.clear();
    }

    private void reportingFaults(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | LinkageError | AssertionError e) {
            problems.add(describe(e.toString()));
            engine.log().warning(describe(e.toString()));
        }
    }

    private String describe(String problem) {
        return "The extension '" + module.name() + "' is faulty: " + problem;
    }

    private void requireOpen() {
        if (!open) {
            throw new IllegalStateException("declarations belong in Extension.install");
        }
    }

    @Override
    public CommandSpec command(String name, int arity, String summary) {
        requireOpen();
        Declaration declaration = new Declaration(name.toLowerCase(Locale.ROOT), arity, summary);
        declarations.add(declaration);
        return declaration;
    }

    @Override
    public void lazily(Runnable declarations) {
        requireOpen();
        lazyDeclarations.add(declarations);
    }

    @Override
    public void type(DataType<?> type) {
        requireOpen();
        types.add(type);
    }

    @Override
    public void state(SavedState state) {
        requireOpen();
        rdb.addModuleState(new StateCodec(state));
    }

    @Override
    public <T> Supplier<T> setting(String name, T initial, Function<String, T> parser) {
        Function<String, T> checked = text -> {
            try {
                return parser.apply(text);
            } catch (RuntimeException e) {
                throw new ConfigException(Objects.requireNonNullElse(e.getMessage(), e.toString()), e);
            }
        };
        return engine.config().declare(settingName(name), initial, checked, String::valueOf)::get;
    }

    @Override
    public Supplier<Boolean> flagSetting(String name, boolean initial) {
        return engine.config().flag(settingName(name), initial)::get;
    }

    @Override
    public Supplier<Long> numberSetting(String name, long initial, long min, long max) {
        return engine.config().number(settingName(name), initial, min, max)::get;
    }

    @Override
    public Supplier<Long> memorySetting(String name, long initial, long min, long max) {
        return engine.config().memory(settingName(name), initial, min, max)::get;
    }

    private String settingName(String name) {
        requireOpen();
        for (String alias : name.split(" ", -1)) {
            requireWord(alias, "-_.");
        }
        return name.toLowerCase(Locale.ROOT);
    }

    @Override
    public void info(String section, Consumer<BiConsumer<String, Object>> fields) {
        requireOpen();
        requireWord(section, "-_");
        engine.info().addExtensionSection(section, lines -> fields.accept(lines::add));
    }

    @Override
    public void memory(LongSupplier bytes) {
        requireOpen();
        engine.keyspace().countMemory(bytes);
    }

    @Override
    public void onStart(Runnable task) {
        requireOpen();
        engine.lifecycle().onStart(task);
    }

    @Override
    public void everyTick(Runnable task) {
        requireOpen();
        engine.scheduler().everyTick(() -> Guard.run(task));
    }

    @Override
    public void onClose(Runnable task) {
        requireOpen();
        engine.lifecycle().onClose(() -> Guard.run(task));
    }

    @Override
    public Host host() {
        return host;
    }
}
