package dev.cinnabar.spring.internal;

/** A call has no key for its lock, limit or result. On the web that is the client's mistake, such as a missing header. */
public final class MissingKeyException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    private final String what;

    /** {@code what} is for the client, and completes "This request needs ...". The message is for the log. */
    public MissingKeyException(String what, String message) {
        super(message);
        this.what = what;
    }

    public String what() {
        return what;
    }
}
