package dev.cinnabar.server.internal.replication;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Relay;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.resp.RespWriter;
import dev.cinnabar.server.internal.store.Keyspace;
import java.util.ArrayDeque;
import java.util.Set;

/**
 * The stream from the primary, run as the requests of a session. Bytes join the history once they have taken effect, so
 * a link that breaks in the middle of a transaction resumes at its start.
 */
final class Feed implements Relay {
    private static final int MAX_UNSYNCED_POINTS = 64;
    private static final int MAX_LOGGED_BYTES = 100;

    /** The offsets of one instant, in the stream and in this server's own log. */
    private record Point(long stream, long log) {}

    final Session session;
    private final Replication replication;
    private final Engine engine;
    private final History history;
    private final RespWriter openTransaction = new RespWriter();
    private final ArrayDeque<Point> unsynced = new ArrayDeque<>();
    private long syncedTo = -1;
    private long errorsSeen;
    private boolean owesAcknowledgement;
    private String lastError = "";

    Feed(Replication replication, Session session) {
        this.replication = replication;
        this.session = session;
        engine = replication.engine;
        history = replication.history;
        session.setRole(Session.Kind.PRIMARY);
        session.setAuthenticated(true);
        session.setMayBlock(false);
        session.select(replication.streamDatabase);
        session.setRelay(this);
    }

    @Override
    public boolean begin() {
        if (engine.dispatcher().currentSession() != null) {
            // A long script is letting others be refused, which the stream must never be.
            engine.waits().postpone(session);
            engine.scheduler().post(engine.waits()::resumePostponed);
            return false;
        }
        engine.keyspace().setExpiry(Keyspace.Expiry.IGNORE);
        errorsSeen = engine.stats().errorReplies;
        return true;
    }

    @Override
    public void ran(byte[] input, int start, int end, int replyMark) {
        if (session.isClosed()) {
            return;
        }
        if (engine.stats().errorReplies != errorsSeen) {
            errorsSeen = engine.stats().errorReplies;
            noteError(replyMark);
        }
        session.output().rollBack(replyMark);
        replication.counts.bytesIn += end - start;
        if (session.transaction().isOpen()) {
            openTransaction.raw(new Bytes(input, start, end - start));
            if (openTransaction.isAbandoned()) {
                engine.sessions().close(session);
            }
            return;
        }
        if (openTransaction.size() > 0) {
            history.append(openTransaction.array(), openTransaction.offset(), openTransaction.size());
            openTransaction.consume(openTransaction.size());
        }
        history.append(input, start, end - start);
        replication.streamDatabase = session.databaseIndex();
    }

    @Override
    public void end() {
        engine.keyspace().setExpiry(engine.isReplica() ? Keyspace.Expiry.HIDE : Keyspace.Expiry.DELETE);
        if (owesAcknowledgement) {
            acknowledge();
        }
    }

    long unappliedBytes() {
        return (long) openTransaction.size() + session.link().pendingInputBytes();
    }

    /** Tells the primary how far this server is. Asked by the stream itself, it does so after the requests at hand. */
    void acknowledge() {
        owesAcknowledgement = session.isExecuting();
        if (owesAcknowledgement) {
            return;
        }
        if (unsynced.size() == MAX_UNSYNCED_POINTS) {
            unsynced.removeLast();
        }
        unsynced.add(new Point(history.offset(), engine.journal().offset()));
        noteSynced();
        send();
        openTransaction.trim();
    }

    void logHasSynced() {
        if (noteSynced() && !session.isExecuting()) {
            send();
        }
    }

    private boolean noteSynced() {
        long log = replication.persistence.syncedOffset();
        long before = syncedTo;
        while (!unsynced.isEmpty() && unsynced.element().log <= log) {
            syncedTo = unsynced.remove().stream;
        }
        syncedTo = log < 0 ? -1 : syncedTo;
        return syncedTo > before;
    }

    private void send() {
        session.push()
                .request(Args.of("REPLCONF", "ACK", Long.toString(history.offset()), "FACK", Long.toString(syncedTo)));
    }

    /** The data now differs from the primary's. */
    private void noteError(int replyMark) {
        replication.counts.failedCommands++;
        Command command = session.lastCommand();
        Bytes output = session.output().contents();
        String reply = output.slice(replyMark, Math.min(output.length(), replyMark + MAX_LOGGED_BYTES))
                .toString();
        String error = (command == null ? "an unknown command" : command.name()) + ": "
                + reply.strip().replaceAll("\\s+", " ");
        if (!error.equals(lastError)) {
            lastError = error;
            engine.log().warning("A command from the primary has failed here, " + error);
        }
        if (replication.settings.onError.get() != Settings.OnError.IGNORE) {
            engine.lifecycle()
                    .shutDown(Set.of(
                            Lifecycle.ShutdownOption.NOW,
                            Lifecycle.ShutdownOption.NOSAVE,
                            Lifecycle.ShutdownOption.FORCE));
            engine.sessions().close(session);
        }
    }
}
