package dev.cinnabar.toolkit.idempotent;

import dev.cinnabar.toolkit.CinnabarException;

/** The key belongs to a request with another fingerprint. */
public final class KeyReusedException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public KeyReusedException(String operation) {
        super("This key of '" + operation + "' was used for a different request");
    }
}
