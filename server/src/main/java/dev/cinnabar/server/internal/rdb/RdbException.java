package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.engine.MissingModules;

/** Data that is damaged, cut short, or of a kind that this server cannot hold. */
public final class RdbException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean unsupported;

    public RdbException(String problem) {
        this(problem, false);
    }

    private RdbException(String problem, boolean unsupported) {
        super(problem, null, false, false);
        this.unsupported = unsupported;
    }

    /** For data that may be sound, but that this server cannot hold. */
    public static RdbException unsupported(String what) {
        return new RdbException(what + " is not supported", true);
    }

    static RdbException unknownModuleType(String name) {
        return new RdbException(
                "the module type '" + name + "' is not supported: " + MissingModules.adviceOnType(name), true);
    }

    public static void check(boolean condition, String problem) {
        if (!condition) {
            throw new RdbException(problem);
        }
    }

    public boolean isUnsupported() {
        return unsupported;
    }
}
