package dev.cinnabar.server.internal.base.error;

import dev.cinnabar.server.extension.ErrorReply;

/** Ends a command with an error reply. It has no stack trace, so it is cheap and can be a constant. */
public final class CommandException extends ErrorReply {
    private static final long serialVersionUID = 1;

    /** Takes the whole reply, starting with its code, such as {@code ERR syntax error}. */
    public CommandException(String reply) {
        super(reply);
    }
}
