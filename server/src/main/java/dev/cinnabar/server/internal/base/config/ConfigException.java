package dev.cinnabar.server.internal.base.config;

import java.nio.file.InvalidPathException;

/** A setting was refused, or the server cannot start as configured. The message is one line for the user. */
public final class ConfigException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public ConfigException(String message) {
        super(message);
    }

    public ConfigException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Explains why a name is not a valid path. Usually the JVM's locale is ASCII, and cannot encode the name. */
    public static ConfigException of(InvalidPathException e) {
        boolean ascii = e.getInput().chars().allMatch(c -> c < 0x80);
        return new ConfigException(
                "can't use the file name '" + e.getInput() + "': " + (ascii ? e.getReason() : localeAdvice()), e);
    }

    static String localeAdvice() {
        return "it is not text in the encoding of the locale, " + System.getProperty("native.encoding")
                + ". Write it in UTF-8, and start the server with LC_ALL=C.UTF-8";
    }
}
