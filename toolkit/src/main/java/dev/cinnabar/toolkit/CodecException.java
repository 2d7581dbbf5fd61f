package dev.cinnabar.toolkit;

import org.jspecify.annotations.Nullable;

/** A value could not be encoded, or stored bytes could not be read as the declared type. */
public final class CodecException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public CodecException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
