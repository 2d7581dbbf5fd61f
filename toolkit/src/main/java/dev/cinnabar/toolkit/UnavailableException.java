package dev.cinnabar.toolkit;

import org.jspecify.annotations.Nullable;

/** Redis gave no result. The subclass says whether the operation can have taken effect. */
public abstract sealed class UnavailableException extends CinnabarException
        permits NotSentException, OutcomeUnknownException {
    private static final long serialVersionUID = 1;

    UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
