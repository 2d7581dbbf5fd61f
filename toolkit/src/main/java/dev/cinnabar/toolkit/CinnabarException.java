package dev.cinnabar.toolkit;

import org.jspecify.annotations.Nullable;

/** The parent of every exception that the toolkit defines. */
public class CinnabarException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public CinnabarException(String message) {
        super(message);
    }

    public CinnabarException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
