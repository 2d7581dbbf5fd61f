package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.CinnabarException;

/** The work of this key is running now, here or elsewhere. Ask again later for its result. */
public final class InProgressException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public InProgressException(String operation) {
        super("'" + operation + "' is already running with this key");
    }
}
