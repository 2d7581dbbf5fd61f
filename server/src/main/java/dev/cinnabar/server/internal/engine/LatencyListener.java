package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;

/** Sees each finished command that the {@link Stopwatch} measured: all but some of the quick, small ones. */
public interface LatencyListener {
    void measured(Session session, Command command, Args args, long nanos, int replyBytes);
}
