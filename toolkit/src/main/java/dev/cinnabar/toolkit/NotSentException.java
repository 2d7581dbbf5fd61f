package dev.cinnabar.toolkit;

import org.jspecify.annotations.Nullable;

/** The command never left this process, or Redis turned it away unexecuted. It has had no effect and never will. */
public final class NotSentException extends UnavailableException {
    private static final long serialVersionUID = 1;

    public NotSentException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
