package dev.cinnabar.server.internal.base.error;

import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.UnsupportedRequest;

/** Ends a command with an error reply. It has no stack trace, so it is cheap and can be a constant. */
public final class CommandException extends ErrorReply {
    private static final long serialVersionUID = 1;

    private final boolean unsupported;

    /** Takes the whole reply, starting with its code, such as {@code ERR no such key}. */
    public CommandException(String reply) {
        this(reply, false);
    }

    /** Carries an extension's error. */
    public CommandException(ErrorReply error) {
        this(error.reply(), error instanceof UnsupportedRequest);
    }

    CommandException(String reply, boolean unsupported) {
        super(reply);
        this.unsupported = unsupported;
    }

    /** Whether the error is of the kind that {@link UnsupportedRequest} describes. */
    public boolean isUnsupported() {
        return unsupported;
    }
}
