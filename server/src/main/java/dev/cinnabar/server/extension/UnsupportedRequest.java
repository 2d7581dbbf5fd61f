package dev.cinnabar.server.extension;

/**
 * The error for a request that this server can't run whatever its keys hold, such as one with an unknown option.
 *
 * <p>Clients see an ordinary error. The difference is at the start: if a command in the append-only log fails in this
 * way, its writer could do something that this server can't, so the start stops. A command that fails with any other
 * {@link ErrorReply} is skipped with a warning.
 */
public final class UnsupportedRequest extends ErrorReply {
    private static final long serialVersionUID = 1;

    /** Takes the whole reply, starting with its code, such as {@code ERR syntax error}. */
    public UnsupportedRequest(String reply) {
        super(reply);
    }
}
