package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.CinnabarException;

/** Too few replicas confirmed an acquisition, which is undone, or an extension, which does not count. */
public final class LockNotConfirmedException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public LockNotConfirmedException(int confirmed, int required) {
        super("Only " + confirmed + " of the " + required + " required replicas confirmed the hold in time");
    }
}
