package dev.cinnabar.server.extension;

import static java.util.Objects.requireNonNull;

/** Ends a command with an error, in place of all that it has replied. It has no stack trace, so it can be a constant. */
public class ErrorReply extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Takes the whole reply, starting with its code, such as {@code ERR no such key}. */
    public ErrorReply(String reply) {
        super(requireNonNull(reply), null, false, false);
    }

    /** Returns the whole reply. */
    public final String reply() {
        return requireNonNull(getMessage());
    }
}
