package dev.cinnabar.binlog;

/** Reading cannot go on from the saved position. */
final class Gap extends RuntimeException {
    private static final long serialVersionUID = 1;

    Gap(String reason) {
        super(reason);
    }
}
