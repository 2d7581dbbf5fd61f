package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Session;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The connections for which one thread has work to do in its next turn. Only the holder of the engine uses it. */
final class WorkQueue {
    /** The thread whose connections they are. */
    interface Owner {
        /** Ends its wait for input. Any thread may call it. */
        void wakeUp();

        /** Serves its connections, without waiting, in the middle of a long request that it is running. */
        void serveWhileBusy();
    }

    final Owner owner;
    /** These two are {@link Turns}' list of the queues that got work in this turn. */
    boolean listed;

    @Nullable
    WorkQueue nextListed;

    private final ArrayDeque<Connection> unflushed = new ArrayDeque<>();
    private final ArrayDeque<Connection> resumed = new ArrayDeque<>();

    WorkQueue(Owner owner) {
        this.owner = owner;
    }

    /**
     * Replicas go first, so that a write has normally left for them by the time that its client hears of it. A replica that another
     * thread serves is only woken first. Neither is a promise: WAIT gives that.
     */
    void addUnflushed(Connection connection) {
        if (connection.session().kind() == Session.Kind.REPLICA) {
            unflushed.addFirst(connection);
        } else {
            unflushed.add(connection);
        }
    }

    void addResumed(Connection connection) {
        resumed.add(connection);
    }

    boolean hasWork() {
        return !unflushed.isEmpty() || !resumed.isEmpty();
    }

    void runResumed(Turn turn) {
        for (int left = resumed.size(); left > 0 && !resumed.isEmpty(); left--) {
            resumed.remove().runResumed(turn);
        }
    }

    /** Call it only right after a commit. */
    void flush(Turn turn) {
        while (!unflushed.isEmpty()) {
            unflushed.remove().flush(turn);
        }
    }
}
