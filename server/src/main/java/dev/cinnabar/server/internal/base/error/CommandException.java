package dev.cinnabar.server.internal.base.error;

import static java.util.Objects.requireNonNull;

/** Ends a command with an error reply. It has no stack trace, so it is cheap and can be a constant. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Takes the whole reply, starting with its code, such as {@code ERR syntax error}. */
    public CommandException(String reply) {
        super(reply, null, false, false);
    }

    public String reply() {
        return requireNonNull(getMessage());
    }
}
