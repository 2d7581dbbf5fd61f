package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;

/** A check that a request must pass before it is queued or run. A gate is on only while it might refuse something. */
public interface Gate {
    /** The order in which gates are asked, which decides the error when several would refuse. */
    enum Stage {
        ACL,
        CLUSTER,
        MEMORY,
        DISK,
        REPLICATION,
        LOADING,
        BUSY,
        PAUSE,
        EXTENSIONS,
        IMPORT,
        FAULTS
    }

    /**
     * Throws {@link CommandException} to refuse, or holds the request back with {@link Waits#postpone}.
     *
     * @param flags the {@link Flag#bit}s of this request: a script's follow its declarations, and EXEC's the queued commands
     */
    void check(Session session, Command command, Args args, int flags);
}
