package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;

/** Sees each command after it has run, also inside transactions and scripts. Turned on only while it has work. */
public interface CommandObserver {
    void ran(Session session, Command command, Args args, long nanos);

    /** Comes before the command runs, and before each new try of a blocked one. */
    default void starting(Session session, Command command, Args args) {}

    /** A request failed its checks, and will not run. */
    default void refused(Session session) {}
}
