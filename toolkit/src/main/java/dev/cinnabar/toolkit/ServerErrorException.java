package dev.cinnabar.toolkit;

/** Redis answered with an error, which is this exception's message. */
public final class ServerErrorException extends CinnabarException {
    private static final long serialVersionUID = 1;

    private final String code;

    public ServerErrorException(String error) {
        super(error);
        code = error.split(" ", 2)[0];
    }

    /** The first word of the error, such as {@code WRONGTYPE}, {@code OOM} or {@code NOPERM}. */
    public String code() {
        return code;
    }
}
