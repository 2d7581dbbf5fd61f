package dev.cinnabar.server.internal.config;

/** A setting was refused, or the server cannot start as configured. The message is one line for the user. */
public final class ConfigException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public ConfigException(String message) {
        super(message);
    }

    public ConfigException(String message, Throwable cause) {
        super(message, cause);
    }
}
