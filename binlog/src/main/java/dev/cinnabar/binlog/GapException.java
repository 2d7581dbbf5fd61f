package dev.cinnabar.binlog;

/** Reading cannot go on from the saved position. */
final class GapException extends RuntimeException {
    private static final long serialVersionUID = 1;

    GapException(String reason) {
        super(reason);
    }
}
