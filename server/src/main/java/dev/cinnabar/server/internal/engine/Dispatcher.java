package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.Hooks;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Takes a request through its checks, runs it, and does the bookkeeping that every command shares. */
public final class Dispatcher {
    private static final Bytes QUEUED = Bytes.of("+QUEUED\r\n");

    private static final int LARGE_REQUEST_BYTES = 64 * 1024;

    private final Engine engine;
    private final Keyspace keyspace;
    private final Journal journal;
    private final Stats stats;
    private final Stopwatch stopwatch;
    private final Admission admission;
    private CommandObserver[] observers = {};
    private LatencyListener[] latencyListeners = {};
    private @Nullable Session current;
    private int depth;
    private long memoryFailures;
    private long unsupportedRequests;

    Dispatcher(Engine engine, Stopwatch stopwatch) {
        this.engine = engine;
        this.keyspace = engine.keyspace();
        this.journal = engine.journal();
        this.stats = engine.stats();
        this.stopwatch = stopwatch;
        this.admission = engine.admission();
    }

    public void observe(CommandObserver observer, boolean on) {
        observers = Hooks.with(observers, observer, on);
    }

    public void measure(LatencyListener listener, boolean on) {
        latencyListeners = Hooks.with(latencyListeners, listener, on);
    }

    /** The session whose request is running; null for what the server does by itself. */
    public @Nullable Session currentSession() {
        return depth == 0 ? null : current;
    }

    /** Whether the running command is inside a transaction or a script. */
    public boolean isNested() {
        return depth > 1;
    }

    /** The number of commands that have failed for want of memory, also inside transactions and scripts. */
    public long memoryFailures() {
        return memoryFailures;
    }

    /** The number of commands that were {@linkplain CommandException#isUnsupported unsupported}, or met a bug. */
    public long unsupportedRequests() {
        return unsupportedRequests;
    }

    /** Handles one request of a client. {@code command} is what {@link CommandTable#find(Args)} gave. */
    public void process(Session session, @Nullable Command command, Args args) {
        RespWriter output = session.output();
        int mark = output.mark();
        session.lastCommand = CommandTable.number(command);
        try {
            Command admitted = admit(session, command, args);
            if (session.postponed) {
                return;
            } else if (session.transaction.open && !admitted.has(Flag.UNQUEUED)) {
                requireRoomToQueue(session, args.copyBytes());
                session.hold(ClientMemory.QUEUE, args.copyBytes());
                session.transaction.add(admitted, args);
                output.raw(QUEUED);
            } else {
                execute(session, admitted, args);
            }
        } catch (CommandException refusal) {
            refuse(session, command, refusal);
        }
        finishReply(session, mark);
        if (engine.waits().hasReadyKeys() && depth == 0) {
            engine.waits().serveReadyKeys();
        }
    }

    /** Answers for a request that was skipped unread, because it did not fit in memory. */
    public void refuseUnread(Session session) {
        int mark = session.output().mark();
        refuse(session, null, Errors.OUT_OF_MEMORY);
        finishReply(session, mark);
    }

    private void requireRoomToQueue(Session session, long bytes) {
        if (bytes > LARGE_REQUEST_BYTES
                && session.kind() != Session.Kind.PRIMARY
                && (session.memoryBytes() + bytes > engine.sessions().maxClientBytes() || !Heap.hasRoomFor(bytes))) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    private Command admit(Session session, @Nullable Command command, Args args) {
        if (command == null) {
            throw unknown(session, args);
        }
        if (engine.authentication().blocks(session) && !command.has(Flag.NO_AUTH)) {
            throw Errors.NO_AUTH;
        }
        if (!command.accepts(args.count())) {
            throw Errors.wrongArity(command.name());
        }
        if (session.transaction.open && command.has(Flag.NO_MULTI)) {
            throw Errors.of(engine.dialect().pick("Command", "Command '" + command.name() + "'")
                    + " not allowed inside a transaction");
        }
        if (session.subscriptions.total > 0 && !session.resp3() && !command.has(Flag.WHILE_SUBSCRIBED)) {
            throw Errors.of("Can't execute '" + command.name()
                    + "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context");
        }
        admission.check(Admission.Checkpoint.REQUEST, session, command, args);
        return command;
    }

    private CommandException unknown(Session session, Args args) {
        // A web page can make a browser send HTTP here, with commands in the body.
        if (args.is(0, "post") || args.is(0, "host:")) {
            engine.log()
                    .warning("Dropped an HTTP request from " + session.link().remoteAddress());
            engine.sessions().close(session);
        }
        return engine.authentication().blocks(session)
                ? Errors.NO_AUTH
                : engine.commands().unknown(args);
    }

    private void refuse(Session session, @Nullable Command command, CommandException refusal) {
        String reply = refusal.reply();
        session.transaction.refused |= session.transaction.open;
        if (command != null) {
            command.stats().rejected++;
            if (Transaction.isExec(command)) {
                engine.watches().discardTransaction(session);
                if (!Errors.isAboutRouting(reply)) {
                    reply = Errors.execRefused(reply);
                }
            }
        }
        error(session.output(), reply);
        for (CommandObserver observer : observers) {
            observer.refused(session);
        }
    }

    /** Runs a request, past all checks, as one unit of the journal. */
    public void execute(Session session, Command command, Args args) {
        Session outer = current;
        if (outer != session) {
            current = session;
        }
        session.executing = true;
        long changesBefore = keyspace.changes();
        journal.beginUnit();
        try {
            call(session, command, args, session.output());
        } finally {
            journal.endUnit();
            if (journal.isActive() && keyspace.changes() != changesBefore) {
                session.journalOffset = journal.offset();
            }
            if (journal.replicas().unitHasEffects()) {
                session.streamOffset = journal.replicas().offset();
            }
            session.executing = false;
            if (depth > 0) {
                current = outer; // this request was answered in the middle of a busy one
            }
        }
    }

    /**
     * Runs a command that has passed its checks: a request, or one command of a transaction or script. An error goes to
     * {@code reply} like any answer.
     */
    public void call(Session session, Command command, Args args, Reply reply) {
        for (CommandObserver observer : observers) {
            observer.starting(session, command, args);
        }
        long changesBefore = keyspace.changes();
        long errorsBefore = stats.errorReplies;
        int mark = reply.mark();
        long borrowedBefore = session.output().bytesFromElsewhere();
        long start = stopwatch.start(command, depth > 0);
        keyspace.beginCommand(session.touchesKeys);
        journal.setRewritten(false);
        assert session.forgetRoom();
        depth++;
        try {
            if (command.isWrite()) {
                findRoom(session, args, reply);
            }
            command.handler().run(session, args, reply);
            assert !command.isWrite() || keyspace.changes() == changesBefore || session.foundRoomFor(reply, mark)
                    : command.name() + " changed data without requireRoom for its reply";
        } catch (CommandException e) {
            fail(reply, mark, e, changesBefore);
        } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
            fail(reply, mark, failure(command, e), changesBefore);
            dropEmptyKeys(session, command, args);
        } finally {
            depth--;
        }
        if (reply.hasOverflowed()) {
            settleOverflow(session, command, reply, mark, keyspace.changes() != changesBefore);
        }
        if (keyspace.changes() != changesBefore && !journal.isRewritten()) {
            journal.append(session.databaseIndex(), args);
        }
        journal.setRewritten(true); // a transaction or script is recorded as the commands that it ran
        account(
                session,
                command,
                args,
                start,
                reply.mark() - mark + (int) (session.output().bytesFromElsewhere() - borrowedBefore),
                stats.errorReplies != errorsBefore && reply.isErrorAt(mark));
    }

    /**
     * Reserves memory for a write's journal entry and a short reply. Inside a transaction or script, a lack of room for
     * the reply does not stop the command.
     */
    private void findRoom(Session session, Args args, Reply reply) {
        if (journal.isActive()) {
            journal.reserve(args);
        }
        if (depth == 1) {
            session.requireRoom(reply, Reply.SHORT_BYTES);
        }
    }

    /**
     * Handles a failed command. It is never journalled as it came, since its replay would fail too. A command that
     * stopped halfway must have journalled what it did; otherwise the log and the replicas restart from a snapshot.
     */
    private void fail(Reply reply, int mark, CommandException error, long changesBefore) {
        unsupportedRequests += error.isUnsupported() ? 1 : 0;
        reply.rollBack(mark);
        error(reply, error.reply());
        if (keyspace.changes() == changesBefore) {
            journal.undoRewrites();
        } else if (!journal.isRewritten()) {
            journal.loseUnit();
        }
        journal.setRewritten(true);
    }

    private static void dropEmptyKeys(Session session, Command command, Args args) {
        if (command.isWrite()) {
            command.findKeys(args, (index, access) -> session.db().dropIfEmpty(args.at(index)));
        }
    }

    /**
     * Handles a reply that did not fit: an error replaces it if the command changed nothing, and otherwise the client
     * is disconnected.
     */
    private void settleOverflow(Session session, Command command, Reply reply, int mark, boolean changed) {
        if (session.kind() == Session.Kind.PRIMARY) {
            reply.rollBack(mark);
        } else if (!changed && (command.has(Flag.READONLY) || command.isWrite())) {
            reply.rollBack(mark);
            error(reply, Errors.OUT_OF_MEMORY.reply());
        }
        if (reply.hasOverflowed()) {
            reply.abandon();
        }
    }

    private void account(Session session, Command command, Args args, long start, int replyBytes, boolean failed) {
        long measured = stopwatch.stop(command, start, args, replyBytes);
        long nanos = measured == Stopwatch.UNMEASURED ? stopwatch.typicalNanos() : measured;
        Wait wait = session.wait;
        if (wait == null || wait.retrying) {
            command.stats().nanos += nanos;
            count(session, command, failed);
            if (measured != Stopwatch.UNMEASURED) {
                reportLatency(session, command, args, nanos, replyBytes);
            }
        } else {
            wait.command = command;
        }
        for (CommandObserver observer : observers) {
            observer.ran(session, command, args, nanos);
        }
    }

    private void reportLatency(Session session, Command command, Args args, long nanos, int replyBytes) {
        for (LatencyListener listener : latencyListeners) {
            listener.measured(session, command, args, nanos, replyBytes);
        }
    }

    private void count(Session session, Command command, boolean failed) {
        command.stats().calls++;
        command.stats().failed += failed ? 1 : 0;
        stats.commandsProcessed++;
        session.client().details().commands++;
    }

    private CommandException failure(Command command, Throwable cause) {
        if (cause instanceof OutOfMemoryError) {
            return Errors.OUT_OF_MEMORY;
        }
        engine.log().failure("Internal error in " + command.name(), cause);
        return Errors.unsupported("internal error in '" + command.name() + "', see the server's log");
    }

    /** Writes an error reply, and counts it. */
    public void error(Reply reply, String text) {
        memoryFailures += Errors.isOutOfMemory(text) ? 1 : 0;
        stats.countError(text, false);
        reply.error(text);
    }

    /** Answers for a command of a transaction or script that failed a check, and counts it. */
    public void reject(@Nullable Command command, Reply reply, String text) {
        if (command != null) {
            command.stats().rejected++;
        }
        error(reply, text);
    }

    /** Runs a blocked command again. */
    void retry(Session session, Command command, Args args) {
        int mark = session.output().mark();
        try {
            admission.check(Admission.Checkpoint.UNBLOCKED, session, command, args);
            execute(session, command, args);
        } catch (CommandException refusal) {
            refuse(session, command, refusal);
        }
        finishReply(session, mark);
    }

    void finishBlocked(Session session, @Nullable Command command, Consumer<Reply> answer) {
        int mark = session.output().mark();
        long errorsBefore = stats.errorReplies;
        answer.accept(session.output());
        if (command != null) {
            boolean failed = stats.errorReplies != errorsBefore;
            boolean asFailure = engine.dialect().unblockingErrorIsFailure();
            count(session, command, failed && asFailure);
            command.stats().rejected += failed && !asFailure ? 1 : 0;
        }
        finishReply(session, mark, true);
    }

    private static void finishReply(Session session, int mark) {
        if (session.replies != Session.Replies.ON || session.replyListener != null) {
            finishReply(session, mark, session.wait == null || session.wait.retrying);
        } else {
            session.releasePushes();
        }
    }

    /** A request that has blocked is not {@code answered} yet, so CLIENT REPLY SKIP still holds for it. */
    private static void finishReply(Session session, int mark, boolean answered) {
        if (session.replies != Session.Replies.ON) {
            session.output().rollBack(mark);
            session.replies = switch (session.replies) {
                case SKIP_NEXT -> Session.Replies.SKIP;
                case SKIP -> answered ? Session.Replies.ON : Session.Replies.SKIP;
                default -> session.replies;
            };
        }
        session.releasePushes();
        IntConsumer listener = session.replyListener;
        if (listener != null && (session.wait == null || session.output().mark() > mark)) {
            session.replyListener = null;
            listener.accept(mark);
        }
    }
}
