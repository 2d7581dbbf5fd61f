package dev.cinnabar.spring.internal;

/** A call has no idempotency key. On the web that is the client's mistake, such as an empty header. */
public final class MissingKeyException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public MissingKeyException(String message) {
        super(message);
    }
}
