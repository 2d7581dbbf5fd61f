package dev.cinnabar.server.internal.base.config;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.bytes.Words;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Loads settings from redis-server's file and command-line syntax. Each error says where the fault stands. */
public final class ConfigSource {
    /** For a line that was copied from a web page or a word processor. */
    public static final String NO_BREAK_SPACE = "it has a no-break space; type a plain one in its place";

    private static final int MAX_INCLUDE_DEPTH = 16;

    private final Config config;
    private final Set<String> options = new HashSet<>();
    private int includeDepth;

    public ConfigSource(Config config) {
        this.config = config;
    }

    public Config config() {
        return config;
    }

    /** Loads {@code [file] [--option value ...]}; the options win. */
    public void commandLine(List<String> arguments) {
        refuseGarbled(arguments);
        arguments.stream()
                .filter(argument -> argument.startsWith("--"))
                .forEach(option -> options.add(config.firstName(option.substring(2))));
        int at = 0;
        if (!arguments.isEmpty() && !arguments.get(0).startsWith("--")) {
            mainFile(Config.path(arguments.get(at++)));
        }
        while (at < arguments.size()) {
            String option = arguments.get(at++);
            if (!option.startsWith("--")) {
                throw new ConfigException("'" + option + "' is not an option: options start with --");
            }
            refuseEqualsSign(option);
            List<String> words = split(Bytes.of(option.substring(2)), option);
            // A first value may itself start with two dashes. Only --save may stand alone.
            boolean needsValue = words.size() == 1 && !option.equalsIgnoreCase("--save");
            for (; at < arguments.size() && (needsValue || !arguments.get(at).startsWith("--")); at++) {
                words.add(arguments.get(at));
                needsValue = false;
            }
            if (words.size() == 1 && !needsValue) {
                words.add("");
            }
            line(words, "option " + option);
        }
        if (isGarbled(System.getProperty("user.dir"))
                && config.shared()
                        .dir
                        .text()
                        .startsWith(Path.of("").toAbsolutePath().toString())) {
            throw new ConfigException("can't use the name of the working directory: " + ConfigException.localeAdvice());
        }
    }

    /** Refuses {@code --name=value}, as redis-server does. The error does not show the value, which may be a password. */
    private static void refuseEqualsSign(String option) {
        if (option.matches("(?s)--[^\\s=]+=.*")) {
            throw new ConfigException("option " + option.substring(0, option.indexOf('='))
                    + ": put a space before its value, in place of the '='");
        }
    }

    /** The error does not show the argument, which may be a password. */
    private static void refuseGarbled(List<String> arguments) {
        for (int i = 0; i < arguments.size(); i++) {
            if (isGarbled(arguments.get(i))) {
                throw new ConfigException("can't read argument " + (i + 1) + ": " + ConfigException.localeAdvice());
            }
        }
    }

    /** The JVM replaces the bytes that its locale cannot decode, and they are lost. */
    private static boolean isGarbled(String text) {
        return text.indexOf('\uFFFD') >= 0;
    }

    /** Loads the file that CONFIG REWRITE updates. */
    public void mainFile(Path file) {
        config.file(file.toAbsolutePath());
        file(file);
    }

    /** Loads one option; {@code place} says in an error where it came from. */
    public void line(List<String> words, String place) {
        if (words.size() == 2 && words.get(0).equalsIgnoreCase("include")) {
            include(words.get(1), place);
            return;
        }
        try {
            config.load(words.isEmpty() ? "" : words.get(0), words.subList(Math.min(1, words.size()), words.size()));
        } catch (ConfigException e) {
            ConfigException reason = e.getCause() instanceof InvalidPathException name ? ConfigException.of(name) : e;
            throw new ConfigException(place + ": " + reason.getMessage(), e);
        }
    }

    /** The lines of a configuration file, without a byte-order mark. */
    public static List<String> readLines(Path file) throws IOException {
        String text = SettingText.of(new Bytes(Files.readAllBytes(file)));
        if (text.indexOf(0) >= 0) {
            throw new ConfigException(file + " holds NUL bytes: if it is UTF-16, save it as UTF-8");
        }
        return text.lines()
                .map(line -> line.startsWith("\uFEFF") ? line.substring(1) : line)
                .toList();
    }

    private void file(Path file) {
        List<String> lines;
        try {
            lines = readLines(file);
        } catch (IOException e) {
            String reason = e instanceof NoSuchFileException
                    ? "no such file"
                    : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
            throw new ConfigException("can't open config file '" + file + "': " + reason, e);
        }
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (!line.isEmpty() && !line.startsWith("#")) {
                String place = file + ", line " + (i + 1);
                List<String> words = split(SettingText.bytes(line), place);
                if (words.get(0).indexOf('\u00A0') >= 0) {
                    throw new ConfigException(place + ": " + NO_BREAK_SPACE);
                }
                if (!isOverruled(words.get(0))) {
                    fileLine(words, place + ", '" + words.get(0) + "'");
                }
                if (includeDepth > 0) {
                    config.noteIncluded(words.get(0));
                }
            }
        }
    }

    /** As in Redis, a {@code #} after a setting is one more value, so the error says that. */
    private void fileLine(List<String> words, String place) {
        try {
            line(words, place);
        } catch (ConfigException e) {
            // In a user's rules, # starts the hash of a password.
            if (!words.get(0).equalsIgnoreCase("user")
                    && words.stream().skip(2).anyMatch(word -> word.startsWith("#"))) {
                throw new ConfigException(e.getMessage() + "; a comment needs a line of its own", e);
            }
            throw e;
        }
    }

    /**
     * Whether the command line overrides this inert setting, so that the file's value need not be valid. Debian's file
     * says {@code daemonize yes}, which is refused, and its service passes {@code --daemonize no}.
     */
    private boolean isOverruled(String name) {
        Setting<?> setting = config.find(name);
        return setting != null && setting.has(Setting.Trait.INERT) && options.contains(setting.name());
    }

    private void include(String pattern, String place) {
        if (++includeDepth > MAX_INCLUDE_DEPTH) {
            throw new ConfigException(
                    place + ": includes nest more than " + MAX_INCLUDE_DEPTH + " deep; is there a cycle?");
        }
        int nameStart = Math.max(pattern.lastIndexOf('/'), pattern.lastIndexOf(File.separatorChar)) + 1;
        String name = pattern.substring(nameStart);
        if (name.chars().noneMatch(c -> c == '*' || c == '?' || c == '[')) {
            file(resolve(pattern, place));
        } else {
            try (Stream<Path> files = Files.list(resolve(pattern.substring(0, nameStart), place))) {
                files.filter(file -> Glob.matches(Bytes.of(name), Bytes.of(String.valueOf(file.getFileName()))))
                        .sorted()
                        .forEach(this::file);
            } catch (NoSuchFileException e) {
                // A pattern may match nothing. Debian's file has two, in folders that need not exist.
            } catch (IOException e) {
                throw new ConfigException(place + ": can't list the folder of '" + pattern + "'", e);
            }
        }
        includeDepth--;
    }

    private Path resolve(String name, String place) {
        try {
            return config.resolve(name);
        } catch (ConfigException e) {
            throw new ConfigException(place + ": " + e.getMessage(), e);
        }
    }

    private static List<String> split(Bytes line, String place) {
        List<Bytes> words = Words.split(line);
        if (words == null) {
            throw new ConfigException(place + ": unbalanced quotes");
        }
        List<String> texts = new ArrayList<>();
        for (Bytes word : words) {
            texts.add(SettingText.of(word));
        }
        return texts;
    }
}
