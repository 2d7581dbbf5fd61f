package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Session;
import java.util.concurrent.TimeUnit;

/** The state of one call of a script or function. No field is final, because on ARM that costs a memory fence. */
final class ScriptRun {
    Routine routine;
    Args request;
    /** The session on which the script's commands run. */
    Session session;

    boolean readOnly;
    boolean hasWritten;
    int uncheckedWrites;
    /** Whether its effects go to the log, and to replicas. The script can turn either off. */
    boolean logged = true;

    boolean replicated = true;

    /** In a cluster, the slot of the first key that the script has used. */
    int slot = HashSlots.NONE;

    boolean killed;
    boolean busy;
    long lastServedAt;

    private boolean timed;
    private long startedAt;

    ScriptRun(Routine routine, Args request, Session session, boolean readOnly) {
        this.routine = routine;
        this.request = request;
        this.session = session;
        this.readOnly = readOnly;
    }

    /** Counts from the first call, so that a short script never reads the timer. */
    long elapsedMillis() {
        long now = System.nanoTime();
        if (!timed) {
            timed = true;
            startedAt = now;
        }
        return TimeUnit.NANOSECONDS.toMillis(now - startedAt);
    }
}
