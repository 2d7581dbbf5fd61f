package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.CinnabarException;

/** A hold ended before its release, so another holder may have run at the same time. */
public final class LockLostException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public LockLostException(String name) {
        super("The hold on '" + name + "' was lost: its lease ran out, Redis forgot it, or the client was closed");
    }
}
