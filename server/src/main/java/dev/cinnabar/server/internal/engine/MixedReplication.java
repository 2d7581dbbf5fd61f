package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.config.Log;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Where commands report a write that another make of server would not repeat exactly, so that no replica differs in silence.
 *
 * <p>Valkey skips a write that it does not know, and still confirms it. So a handler either journals such a write in words
 * that Valkey knows, if the server {@link #feedsValkey}, or reports it as {@link #unknownToValkey}.
 */
public final class MixedReplication {
    private final Log log;
    private final Set<String> warnings = new HashSet<>();
    private Consumer<String> unknownWriteListener = unused -> {};
    private boolean feedsValkey;
    private boolean hasWarnedOfExtensions;
    private long inexactWrites;

    MixedReplication(Log log) {
        this.log = log;
    }

    /** Whether Valkey has followed the stream that this server is now writing. */
    public boolean feedsValkey() {
        return feedsValkey;
    }

    public void setFeedsValkey(boolean on) {
        feedsValkey = on;
        hasWarnedOfExtensions = false;
    }

    /** Reports a write that Valkey must not be sent. A Valkey replica then needs a full sync. */
    public void unknownToValkey(String write) {
        unknownWriteListener.accept(write);
    }

    public void onUnknownToValkey(Consumer<String> listener) {
        unknownWriteListener = listener;
    }

    /** Warns once, as a replica does not say which modules it has. Call it only if the server {@link #feedsValkey}. */
    public void extensionHasWritten() {
        if (!hasWarnedOfExtensions) {
            hasWarnedOfExtensions = true;
            log.warning("A Valkey replica is being sent an extension's writes, such as BF.ADD or JSON.SET."
                    + " It misses them unless it has a module that knows them.");
        }
    }

    /** Reports a write from the primary that does not say enough to be repeated exactly. Each reason is logged once. */
    public void mayDifferFromPrimary(String reason) {
        inexactWrites++;
        if (warnings.add(reason)) {
            log.warning(reason + " INFO counts such writes as replica_inexact_writes.");
        }
    }

    /** The writes since the last full sync that may have had another result on the primary. */
    public long inexactWrites() {
        return inexactWrites;
    }

    public void fullSyncHasEnded() {
        inexactWrites = 0;
    }
}
