package dev.cinnabar.server.internal.base.config;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The server's log: standard output or {@code logfile} when it runs alone, the JDK's logger when embedded. */
public final class Log {
    /** The values of {@code loglevel}. */
    public enum Level {
        DEBUG('.'),
        VERBOSE('-'),
        NOTICE('*'),
        WARNING('#'),
        NOTHING(' ');

        private final char mark;

        Level(char mark) {
            this.mark = mark;
        }
    }

    private enum Format {
        LEGACY,
        LOGFMT,
        JSON
    }

    enum TimeFormat {
        LEGACY,
        ISO8601,
        MILLISECONDS;

        /** Built from numbers, because the JDK's formatters load locale data, which slows the start. */
        String print(OffsetDateTime now) {
            String clock = pad(now.getHour(), 2) + ":" + pad(now.getMinute(), 2) + ":" + pad(now.getSecond(), 2) + "."
                    + pad(now.get(ChronoField.MILLI_OF_SECOND), 3);
            String month = now.getMonth().name().charAt(0)
                    + Config.spell(now.getMonth()).substring(1, 3);
            return switch (this) {
                case LEGACY -> pad(now.getDayOfMonth(), 2) + " " + month + " " + now.getYear() + " " + clock;
                case ISO8601 ->
                    now.toLocalDate() + "T" + clock + now.getOffset().getId().replace("Z", "+00:00");
                case MILLISECONDS -> Long.toString(now.toInstant().toEpochMilli());
            };
        }

        private static String pad(int number, int width) {
            String digits = Integer.toString(number);
            return "0".repeat(width - digits.length()) + digits;
        }
    }

    private final Config config;
    private final Setting<Format> format;
    private final Setting<TimeFormat> timeFormat;
    private final Setting<Level> threshold;
    private final Setting<String> file;
    private final boolean embedded;
    private BooleanSupplier hasPrimary = () -> false;
    private @Nullable Path path;

    public Log(Config config, boolean embedded) {
        this.config = config;
        this.threshold = config.choice("loglevel", embedded ? Level.WARNING : Level.NOTICE);
        this.file = config.text("logfile", "").with(Setting.Trait.IMMUTABLE);
        this.format = config.choice("log-format", Format.LEGACY);
        this.timeFormat = config.choice("log-timestamp-format", TimeFormat.LEGACY);
        this.embedded = embedded;
    }

    /** Sets the test by which each line names the server as a replica or a primary. */
    public void showAsReplicaWhile(BooleanSupplier test) {
        hasPrimary = test;
    }

    /** Fails now if the log file cannot be written later. */
    public synchronized void open() {
        try {
            if (hasFile()) {
                path = config.fileToCreate(file.get());
                append(path, new byte[0]);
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
            // There is no memory even for the report. It is dropped, so that the caller can finish its recovery.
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
        byte[] line = SettingText.bytes(format(level, message) + System.lineSeparator())
                .array();
        if (path == null) {
            System.out.write(line, 0, line.length);
            return;
        }
        try {
            append(path, line);
        } catch (IOException e) {
            System.err.write(line, 0, line.length);
        }
    }

    /** The three formats are Valkey's, so that what parses its log parses this one. */
    private String format(Level level, String message) {
        long pid = ProcessHandle.current().pid();
        String time = timeFormat.get().print(OffsetDateTime.now(ZoneId.systemDefault()));
        boolean isReplica = hasPrimary.getAsBoolean();
        String role = isReplica ? "replica" : "primary";
        return switch (format.get()) {
            case LEGACY -> pid + (isReplica ? ":S " : ":M ") + time + " " + level.mark + " " + message;
            case LOGFMT ->
                "pid=%s role=%s timestamp=%s level=%s message=%s"
                        .formatted(pid, role, quote(time), Config.spell(level), quote(message));
            case JSON ->
                "{\"pid\":%s,\"role\":\"%s\",\"timestamp\":%s,\"level\":\"%s\",\"message\":%s}"
                        .formatted(pid, role, quote(time), Config.spell(level), quote(message));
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
    private static void append(Path path, byte[] text) throws IOException {
        Files.write(path, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
}
