package dev.cinnabar.server.internal.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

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

    private final Setting<Level> threshold;
    private final Setting<String> file;
    private final boolean embedded;

    public Log(Config config, boolean embedded) {
        this.threshold = config.choice("loglevel", embedded ? Level.WARNING : Level.NOTICE);
        this.file = config.text("logfile", "").with(Setting.Trait.IMMUTABLE);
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
        java.io.StringWriter trace = new java.io.StringWriter();
        cause.printStackTrace(new java.io.PrintWriter(trace));
        warning(message + ": " + trace.toString().stripTrailing());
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
        String time = LocalDateTime.ofEpochSecond(System.currentTimeMillis() / 1000, 0, ZoneOffset.UTC) + "Z";
        String line = time + (level == Level.WARNING ? " # " : " * ") + message + System.lineSeparator();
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

    private boolean hasFile() {
        return !file.get().isEmpty() && !file.get().equals("stdout");
    }

    /** Opens the file each time, so that it can be rotated. */
    private void append(String text) throws IOException {
        Files.writeString(Path.of(file.get()), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
}
