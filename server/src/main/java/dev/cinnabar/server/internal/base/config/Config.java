package dev.cinnabar.server.internal.base.config;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one server. Features declare theirs while the server is put together, and read them once it starts.
 * {@code names} is a setting's name followed by its aliases, separated by spaces.
 */
public final class Config {
    private static final Map<String, Long> MEMORY_UNITS = Map.of(
            "",
            1L,
            "b",
            1L,
            "k",
            1000L,
            "kb",
            1L << 10,
            "m",
            1_000_000L,
            "mb",
            1L << 20,
            "g",
            1_000_000_000L,
            "gb",
            1L << 30);

    private final Map<String, Setting<?>> settings = new LinkedHashMap<>();
    private final Map<String, Consumer<List<String>>> directives = new HashMap<>();
    private final Set<Setting<?>> given = new HashSet<>();
    private final Set<String> included = new HashSet<>();
    private final Map<String, Supplier<List<List<String>>>> rewriters = new LinkedHashMap<>();
    private final Setting<Boolean> presentsRedis = flag("extended-redis-compatibility", true);
    private final Map<Setting<Boolean>, Predicate<Dialect>> dialectDefaults = new HashMap<>();
    private final List<Runnable> loadListeners = new ArrayList<>();
    private final SharedSettings shared = new SharedSettings(this);
    private @Nullable Path file;

    public SharedSettings shared() {
        return shared;
    }

    public Dialect dialect() {
        return presentsRedis.get() ? Dialect.REDIS : Dialect.VALKEY;
    }

    /** Runs {@code listener} after CONFIG SET has changed the dialect. */
    public void onDialectChange(Runnable listener) {
        presentsRedis.onChange(listener);
    }

    /** Declares a flag whose default depends on the dialect in which the server starts. */
    public Setting<Boolean> flag(String names, Predicate<Dialect> initial) {
        Setting<Boolean> setting = flag(names, initial.test(dialect()));
        dialectDefaults.put(setting, initial);
        return setting;
    }

    /** Runs {@code listener} once the user's settings are loaded, before the server uses any of them. */
    public void onLoaded(Runnable listener) {
        loadListeners.add(listener);
    }

    /** Applies the defaults that depend on the dialect, and runs the {@link #onLoaded} listeners. */
    public void finishLoading() {
        dialectDefaults.forEach((setting, initial) -> {
            boolean chosen = setting.get();
            setting.setDefault(initial.test(dialect()));
            if (wasGiven(setting)) {
                setting.set(chosen);
            }
        });
        loadListeners.forEach(Runnable::run);
    }

    /** Declares a setting whose parser throws {@link ConfigException} with the reason for a bad value. */
    public <T> Setting<T> declare(String names, T initial, Function<String, T> parser, Function<T, String> printer) {
        Setting<T> setting = new Setting<>(names, initial, parser, printer);
        for (String name : setting.names()) {
            if (settings.put(name, setting) != null) {
                throw new IllegalStateException(name + " is declared twice");
            }
        }
        return setting;
    }

    public Setting<String> text(String names, String initial) {
        return declare(names, initial, Function.identity(), Function.identity());
    }

    public Setting<Boolean> flag(String names, boolean initial) {
        return declare(names, initial, Config::parseFlag, on -> on ? "yes" : "no");
    }

    public Setting<Integer> integer(String names, int initial, int min, int max) {
        return declare(names, initial, text -> (int) within(parseNumber(text), min, max), Object::toString);
    }

    public Setting<Long> number(String names, long initial, long min, long max) {
        return declare(names, initial, text -> within(parseNumber(text), min, max), Object::toString);
    }

    /** A number of bytes, with an optional unit such as {@code mb}. */
    public Setting<Long> memory(String names, long initial, long min, long max) {
        return declare(names, initial, text -> within(parseMemory(text), min, max), Object::toString);
    }

    /** One of an enum's constants: {@code ALLKEYS_LRU} is spelt {@code allkeys-lru}. */
    public <E extends Enum<E>> Setting<E> choice(String names, E initial) {
        return declare(names, initial, text -> parseChoice(text, initial.getDeclaringClass()), Config::spell);
    }

    /** Declares a line of the file that is not a setting, such as {@code user}. */
    public void directive(String name, Consumer<List<String>> action) {
        directives.put(name, action);
    }

    /** At CONFIG REWRITE, replaces all lines of a directive or a setting. {@code lines} gives the words after the name. */
    public void onRewrite(String name, Supplier<List<List<String>>> lines) {
        rewriters.put(name, lines);
    }

    Map<String, Supplier<List<List<String>>>> rewriters() {
        return rewriters;
    }

    /** A setting's main name, in lower case, given that name or an alias. */
    String firstName(String name) {
        Setting<?> setting = find(name);
        return setting == null ? name.toLowerCase(Locale.ROOT) : setting.name();
    }

    void noteIncluded(String name) {
        included.add(firstName(name));
    }

    /** Whether an included file had a line of this name. */
    boolean wasIncluded(String firstName) {
        return included.contains(firstName);
    }

    /** Finds a setting by a name that a user typed. The server's own code holds the typed {@link Setting} instead. */
    public @Nullable Setting<?> find(String name) {
        return settings.get(name.toLowerCase(Locale.ROOT));
    }

    /** Every setting, under each of its names. */
    public Map<String, Setting<?>> all() {
        return Collections.unmodifiableMap(settings);
    }

    /** Whether the user named this setting at the start. */
    public boolean wasGiven(Setting<?> setting) {
        return given.contains(setting);
    }

    /** The file that the server was started with. */
    public @Nullable Path file() {
        return file;
    }

    void file(Path path) {
        file = path;
    }

    /** The file that a setting names. A relative name starts from {@code dir}, which is Valkey's working directory. */
    public Path resolve(String name) {
        Path path = path(name);
        return path.isAbsolute() ? path : folder().resolve(path);
    }

    /** As {@link #resolve}, and creates {@code dir} if the file is to be in it. */
    public Path fileToCreate(String name) throws IOException {
        Path path = resolve(name);
        if (path.startsWith(folder()) && !Files.isDirectory(folder())) {
            Files.createDirectories(folder());
            Durability.syncFolder(requireNonNull(folder().getParent()));
        }
        return path;
    }

    private Path folder() {
        return path(shared.dir.text());
    }

    static Path path(String name) {
        try {
            return Path.of(name);
        } catch (InvalidPathException e) {
            throw ConfigException.of(e);
        }
    }

    /** Sets a value before the start, as if the user had given it. */
    public <T> void give(Setting<T> setting, T value) {
        given.add(setting);
        setting.set(value);
    }

    /** Replaces the default and the value of a setting, unless the user has given it. */
    public <T> void defaultUnlessGiven(Setting<T> setting, T value) {
        if (!wasGiven(setting)) {
            setting.setDefault(value);
        }
    }

    /** Takes a line of a file, or an option of the command line or the builder, before the start. */
    public void load(String name, List<String> values) {
        Setting<?> setting = find(name);
        if (setting == null) {
            Consumer<List<String>> directive = directives.get(name.toLowerCase(Locale.ROOT));
            if (directive == null) {
                throw new ConfigException("unknown option");
            }
            directive.accept(values);
            return;
        }
        if (values.isEmpty() || (values.size() > 1 && !setting.has(Setting.Trait.WORDS))) {
            throw new ConfigException("wrong number of arguments");
        }
        setting.load(values, given.add(setting));
    }

    /** Changes settings of a running server, all or none. The exception names the setting at fault. */
    public void change(Map<String, String> values) {
        ArrayDeque<Runnable> undo = new ArrayDeque<>();
        Map<Runnable, String> appliers = new LinkedHashMap<>();
        List<Runnable> applied = new ArrayList<>();
        String current = "";
        try {
            for (Map.Entry<String, String> change : values.entrySet()) {
                current = change.getKey();
                Setting<?> setting = requireNonNull(find(current));
                String before = setting.text();
                undo.push(setting.parse(change.getValue()));
                if (!setting.text().equals(before) || setting.has(Setting.Trait.REAPPLIED)) {
                    setting.appliers().forEach(applier -> appliers.putIfAbsent(applier, change.getKey()));
                }
            }
            for (Map.Entry<Runnable, String> applier : appliers.entrySet()) {
                current = applier.getValue();
                applied.add(applier.getKey());
                applier.getKey().run();
            }
        } catch (ConfigException e) {
            undo.forEach(Runnable::run);
            applied.forEach(Runnable::run);
            throw refusal(current, requireNonNull(e.getMessage()));
        }
    }

    public static ConfigException refusal(String name, String reason) {
        return new ConfigException("CONFIG SET failed (possibly related to argument '" + name + "') - " + reason);
    }

    public static boolean parseFlag(String text) {
        if (!text.equalsIgnoreCase("yes") && !text.equalsIgnoreCase("no")) {
            throw new ConfigException("argument must be 'yes' or 'no'");
        }
        return text.equalsIgnoreCase("yes");
    }

    public static long parseNumber(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new ConfigException("argument couldn't be parsed into an integer", e);
        }
    }

    public static long parseMemory(String text) {
        int digits = 0;
        while (digits < text.length() && text.charAt(digits) >= '0' && text.charAt(digits) <= '9') {
            digits++;
        }
        Long unit = MEMORY_UNITS.get(text.substring(digits).toLowerCase(Locale.ROOT));
        try {
            if (unit != null) {
                return Math.multiplyExact(Long.parseLong(text.substring(0, digits)), unit);
            }
        } catch (ArithmeticException | NumberFormatException e) {
            throw new ConfigException("argument must be a memory value", e);
        }
        throw new ConfigException("argument must be a memory value");
    }

    /** The words of a setting that takes several. */
    public static List<String> words(String text) {
        return text.isBlank() ? List.of() : List.of(text.strip().split("\\s+", -1));
    }

    static long within(long value, long min, long max) {
        if (value < min || value > max) {
            throw new ConfigException("argument must be between " + min + " and " + max + " inclusive");
        }
        return value;
    }

    private static <E extends Enum<E>> E parseChoice(String text, Class<E> type) {
        StringJoiner choices = new StringJoiner(", ");
        for (E choice : type.getEnumConstants()) {
            if (spell(choice).equalsIgnoreCase(text)) {
                return choice;
            }
            choices.add(spell(choice));
        }
        throw new ConfigException("argument(s) must be one of the following: " + choices);
    }

    public static String spell(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
