package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import java.util.HashMap;
import java.util.Map;

/** The clients whose replies wait for a log that is starting. */
final class HeldReplies {
    private final Engine engine;

    /** For each client, whether it may have written: its request was a transaction or a script. */
    private final Map<Session, Boolean> clients = new HashMap<>();

    HeldReplies(Engine engine) {
        this.engine = engine;
    }

    boolean includes(Session client) {
        return clients.containsKey(client);
    }

    void add(Session client, boolean mayHaveWritten) {
        if (!includes(client)) {
            client.link().holdOutput(true);
        }
        clients.merge(client, mayHaveWritten, Boolean::logicalOr);
    }

    /**
     * Sends the held replies. If the log has not started, a client that may have written is disconnected instead, as
     * its write may or may not last.
     */
    void release(boolean hasStarted) {
        if (clients.isEmpty()) {
            return;
        }
        Map<Session, Boolean> released = Map.copyOf(clients);
        clients.clear();
        released.forEach((client, mayHaveWritten) -> {
            if (mayHaveWritten && !hasStarted) {
                engine.sessions().close(client);
            }
            client.link().holdOutput(false);
        });
    }
}
