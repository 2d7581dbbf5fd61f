package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.CinnabarException;
import java.time.Duration;

/** A lock or a permit did not become free in time. */
public final class LockTimeoutException extends CinnabarException {
    private static final long serialVersionUID = 1;

    public LockTimeoutException(String name, Duration wait) {
        super("'" + name + "' did not become free within " + wait.toMillis() + " ms");
    }
}
