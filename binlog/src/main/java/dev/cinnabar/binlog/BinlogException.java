package dev.cinnabar.binlog;

import dev.cinnabar.toolkit.CinnabarException;

/** The database cannot be read as asked. The message says what to change. */
public final class BinlogException extends CinnabarException {
    private static final long serialVersionUID = 1;

    BinlogException(String message) {
        super(message);
    }

    BinlogException(String message, Throwable cause) {
        super(message + ": " + cause.getMessage(), cause);
    }
}
