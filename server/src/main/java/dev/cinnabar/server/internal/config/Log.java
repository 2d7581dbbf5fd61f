package dev.cinnabar.server.internal.config;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;

/** The server's log: standard output or {@code logfile} when it runs alone, the JDK's logger when embedded. */
public final class Log {
    /** The values of {@code loglevel}. */
    public enum Level {
        DEBUG,
        VERBOSE,
        NOTICE,
        WARNING,
        NOTHING
    }

    private enum Format {
        LEGACY,
        LOGFMT,
        JSON
    }

    private enum TimeFormat {
        LEGACY,
        ISO8601,
        MILLISECONDS
    }

    private final Setting<Format> format;
    private final Setting<TimeFormat> timeFormat;
    private final Setting<Level> threshold;
    private final Setting<String> file;
    private final boolean embedded;

    public Log(Config config, boolean embedded) {
        this.threshold = config.choice("loglevel", embedded ? Level.WARNING : Level.NOTICE);
        this.file = config.text("logfile", "").with(Setting.Trait.IMMUTABLE);
        this.format = config.choice("log-format", Format.LEGACY);
        this.timeFormat = config.choice("log-timestamp-format", TimeFormat.LEGACY);
        this.embedded = embedded;
    }

    /** Fails now if the log file cannot be written later. */
    public void open() {
        try {
            if (hasFile()) {
                append("");
            }
        } catch (IOException e) {
            throw new ConfigException("can't open the log file: " + e.getMessage(), e);
        }
    }

    public void notice(String message) {
        log(Level.NOTICE, message);
    }

    public void warning(String message) {
        log(Level.WARNING, message);
    }

    /** Reports a bug, with its stack trace. */
    public void failure(String message, Throwable cause) {
        try {
            StringWriter trace = new StringWriter();
            cause.printStackTrace(new PrintWriter(trace));
            warning(message + ": " + trace.toString().stripTrailing());
        } catch (OutOfMemoryError e) {
            // The caller is recovering from a failure, often this very one, and that matters more than the report.
        }
    }

    public synchronized void log(Level level, String message) {
        if (level.compareTo(threshold.get()) < 0) {
            return;
        }
        if (embedded && !hasFile()) {
            System.getLogger("dev.cinnabar.server")
                    .log(level == Level.WARNING ? System.Logger.Level.WARNING : System.Logger.Level.INFO, message);
            return;
        }
        String line = format(level, message) + System.lineSeparator();
        if (!hasFile()) {
            System.out.print(line);
            return;
        }
        try {
            append(line);
        } catch (IOException e) {
            System.err.print(line);
        }
    }

    private String format(Level level, String message) {
        Instant now = Instant.ofEpochMilli(System.currentTimeMillis());
        String time = switch (timeFormat.get()) {
            case LEGACY -> LocalDateTime.ofEpochSecond(now.getEpochSecond(), 0, ZoneOffset.UTC) + "Z";
            case ISO8601 -> now.toString();
            case MILLISECONDS -> Long.toString(now.toEpochMilli());
        };
        return switch (format.get()) {
            case LEGACY -> time + (level == Level.WARNING ? " # " : " * ") + message;
            case LOGFMT ->
                "pid=%s timestamp=%s level=%s message=%s"
                        .formatted(ProcessHandle.current().pid(), quote(time), Config.spell(level), quote(message));
            case JSON ->
                "{\"pid\":%s,\"timestamp\":%s,\"level\":\"%s\",\"message\":%s}"
                        .formatted(ProcessHandle.current().pid(), quote(time), Config.spell(level), quote(message));
        };
    }

    /** A JSON string, which logfmt takes too. */
    private static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().forEach(c -> {
            if (c < ' ' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits((char) c));
            } else {
                quoted.append((char) c);
            }
        });
        return quoted.append('"').toString();
    }

    private boolean hasFile() {
        return !file.get().isEmpty() && !file.get().equals("stdout");
    }

    /** Opens the file each time, so that it can be rotated. */
    private void append(String text) throws IOException {
        Files.writeString(Path.of(file.get()), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
}
