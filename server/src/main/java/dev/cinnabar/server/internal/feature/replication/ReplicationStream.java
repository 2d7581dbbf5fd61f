package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.ReplyReader;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.ReplicationListener;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.LoadLimit;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.ArrayDeque;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies the primary's replication stream, by running it as the requests of a session. Bytes join the backlog once
 * they have taken effect, so a link that breaks inside a transaction resumes at its start. The first request that
 * cannot be applied ends the link before anything more is acknowledged, and the replica then needs a full sync.
 */
final class ReplicationStream implements ReplicationListener {
    private static final int MAX_UNSYNCED_POINTS = 64;
    private static final int MAX_LOGGED_BYTES = 100;

    /** A longer transaction is held as bytes alone: a session's queue takes several times as much memory. */
    private static final int MAX_QUEUED_BYTES = 256 * 1024;

    /** The offsets of one instant, in the stream and in this server's own log. */
    private record Point(long stream, long log) {}

    final Session session;
    private final Replication replication;
    private final Engine engine;
    private final History history;
    private final PrimaryLink upstream;
    private final LoadLimit limit;
    private final OpenTransaction openTransaction = new OpenTransaction();
    private final ArrayDeque<Point> unsynced = new ArrayDeque<>();
    private long syncedTo = -1;
    private long errorsSeen;
    private boolean owesAcknowledgement;
    private boolean holding;
    private boolean heldExec;

    /** The count of changes when the last request that was only queued or held came; -1 outside a transaction. */
    private long changesBeforeTransaction = -1;

    private long confirmedTo;
    private boolean awaitsLog;

    ReplicationStream(Replication replication, PrimaryLink upstream, Session session) {
        this.upstream = upstream;
        limit = LoadLimit.forReplica(replication.engine);
        this.replication = replication;
        this.session = session;
        engine = replication.engine;
        history = replication.history;
        session.setRole(Session.Kind.PRIMARY);
        session.setAuthenticated(true);
        session.setMayBlock(false);
        session.select(replication.streamDatabase);
        session.setReplicationListener(this);
    }

    @Override
    public boolean begin() {
        if (engine.dispatcher().currentSession() != null) {
            // A long script is running, and other clients get BUSY. The primary's stream must not be refused, so it
            // waits.
            engine.waits().postpone(session);
            engine.scheduler().post(engine.waits()::resumePostponed);
            return false;
        }
        engine.keyspace().setExpiry(Keyspace.Expiry.IGNORE);
        errorsSeen = engine.stats().errorReplies;
        return true;
    }

    @Override
    public boolean holds(Args request) {
        heldExec = holding && request.is(0, "exec");
        return holding;
    }

    @Override
    public void ran(byte[] input, int start, int end, int replyMark) {
        try {
            follow(input, start, end, replyMark);
        } catch (OutOfMemoryError e) {
            failed(e);
        }
    }

    private void follow(byte[] input, int start, int end, int replyMark) {
        if (session.isClosed() || hasFailed(session.lastCommand(), replyMark)) {
            return;
        }
        replication.counts.bytesIn += end - start;
        if (heldExec) {
            runHeldTransaction();
            if (session.isClosed()) {
                return;
            }
        } else if (holding || session.transaction().isOpen()) {
            changesBeforeTransaction = engine.keyspace().changes();
            openTransaction.add(input, start, end);
            if (!holding && openTransaction.size() > MAX_QUEUED_BYTES) {
                holding = true;
                engine.watches().discardTransaction(session);
            }
            return;
        }
        changesBeforeTransaction = -1;
        limit.afterCommand();
        if (openTransaction.size() > 0) {
            openTransaction.moveTo(history);
        }
        history.append(input, start, end - start);
        replication.streamDatabase = session.databaseIndex();
    }

    @Override
    public void failed(Throwable cause) {
        long held = openTransaction.size() + session.link().pendingInputBytes();
        if (cause instanceof OutOfMemoryError) {
            openTransaction.clear(); // frees memory for the error message
            stop("the primary's data " + LoadLimit.shortage(engine.keyspace().usedBytes() + held));
        } else {
            stop("the primary's stream cannot be applied: " + cause.getMessage());
        }
    }

    /** Runs the commands as one unit of the journal. No other client is served between them. */
    private void runHeldTransaction() {
        holding = false;
        heldExec = false;
        engine.journal().beginUnit();
        try {
            openTransaction.forEachCommand(this::runHeld);
        } finally {
            engine.journal().endUnit();
        }
        engine.waits().serveReadyKeys();
    }

    private void runHeld(Args request) {
        if (session.isClosed()) {
            return;
        }
        int replyMark = session.output().mark();
        Command command = engine.commands().find(request);
        if (command == null || !command.accepts(request.count())) {
            engine.dispatcher().process(session, command, request); // for its error
        } else {
            engine.dispatcher().execute(session, command, request);
        }
        if (!hasFailed(command, replyMark)) {
            limit.afterCommand();
        }
    }

    /** Drops the reply to a request, and stops the stream if it was an error. */
    private boolean hasFailed(@Nullable Command command, int replyMark) {
        String error = engine.stats().errorReplies == errorsSeen ? null : errorAt(replyMark);
        if (error == null) {
            session.output().rollBack(replyMark);
            return false;
        }
        replication.counts.failedCommands++;
        if (Errors.isOutOfMemory(error) || Errors.isExecOutOfMemory(error)) {
            failed(new OutOfMemoryError());
        } else {
            stop("a command from the primary has failed here, " + (command == null ? "" : command.name() + ": ")
                    + error.substring(0, Math.min(error.length(), MAX_LOGGED_BYTES)));
        }
        if (replication.settings.onError.get() != Settings.OnError.IGNORE) {
            engine.lifecycle()
                    .shutDown(Set.of(
                            Lifecycle.ShutdownOption.NOW,
                            Lifecycle.ShutdownOption.NOSAVE,
                            Lifecycle.ShutdownOption.FORCE));
        }
        return true;
    }

    /** Returns null if the error that was counted went to a blocked client, whom the request has woken. */
    private @Nullable String errorAt(int replyMark) {
        errorsSeen = engine.stats().errorReplies;
        if (session.output().isAbandoned()) {
            return Errors.OUT_OF_MEMORY.reply();
        }
        Bytes output = session.output().contents();
        return ReplyReader.firstError(output.slice(replyMark, output.length()));
    }

    private void stop(String reason) {
        if (!session.isClosed()) {
            if (changesBeforeTransaction >= 0 && engine.keyspace().changes() != changesBeforeTransaction) {
                replication.keepHalfTransactionFromFiles();
            }
            replication.markIncomplete(reason);
            upstream.failedToApply(reason);
        }
    }

    @Override
    public void end() {
        engine.keyspace().setExpiry(engine.isReplica() ? Keyspace.Expiry.HIDE : Keyspace.Expiry.DELETE);
        if (owesAcknowledgement && !session.isClosed()) {
            acknowledge();
        }
    }

    long unappliedBytes() {
        return openTransaction.size() + session.link().pendingInputBytes();
    }

    /**
     * Sends REPLCONF ACK. If the stream itself asked for it, it is sent after the requests that have already arrived.
     */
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
    }

    void logHasSynced() {
        if ((noteSynced() || awaitsLog) && !session.isExecuting()) {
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

    /** Acknowledges only what would survive a restart. Otherwise it repeats the last offset, as a heartbeat. */
    private void send() {
        awaitsLog = false; // asking flushes the journal, which may lead back here
        awaitsLog = !replication.persistence.isUpToDate();
        confirmedTo = awaitsLog ? confirmedTo : history.offset();
        session.push().request(Args.of("REPLCONF", "ACK", Long.toString(confirmedTo), "FACK", Long.toString(syncedTo)));
    }
}
