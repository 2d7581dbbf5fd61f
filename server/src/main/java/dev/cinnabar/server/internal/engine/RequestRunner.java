package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import org.jspecify.annotations.Nullable;

/** Runs the requests in a buffer. It parses a batch, lets the {@link Prefetcher} see it, and only then executes. */
public final class RequestRunner {
    private static final int BATCH_SIZE = Prefetcher.MAX_REQUESTS;
    /** After this much output the replies are sent, while they are still in the cache, and other clients get a turn. */
    private static final int OUTPUT_PER_TURN = 256 * 1024;

    private final Engine engine;
    private final Args[] batch = new Args[BATCH_SIZE];
    private final int[] commandNumbers = new int[BATCH_SIZE];
    private final int[] ends = new int[BATCH_SIZE];
    private final Prefetcher prefetcher;

    /** One runner serves all sessions, but cannot be re-entered. */
    public RequestRunner(Engine engine) {
        this.engine = engine;
        prefetcher = new Prefetcher(engine);
        for (int i = 0; i < BATCH_SIZE; i++) {
            batch[i] = new Args();
        }
    }

    /** Runs the whole requests that the session can take now, and returns the position of the first byte not used. */
    public int run(Session session, byte[] input, int start, int limit) {
        ReplicationListener replicationListener = session.replicationListener;
        if (replicationListener != null && !(session.takesRequests() && replicationListener.begin())) {
            return start;
        }
        try {
            return run(session, replicationListener, input, start, limit);
        } finally {
            if (replicationListener != null) {
                replicationListener.end();
            }
        }
    }

    private int run(
            Session session, @Nullable ReplicationListener replicationListener, byte[] input, int start, int limit) {
        Stopwatch stopwatch = engine.stopwatch();
        Dispatcher dispatcher = engine.dispatcher();
        long outputLimit = produced(session) + OUTPUT_PER_TURN;
        boolean onCallerThread = engine.callerThread().isActive();
        int at = start;
        while (at < limit && session.takesRequests()) {
            int count = parseBatch(session, input, at, limit);
            if (count == 0) {
                break;
            }
            prefetcher.prefetch();
            stopwatch.refresh();
            for (int i = 0; i < count; i++) {
                Command command = engine.commands().numbered(commandNumbers[i]);
                if (onCallerThread && needsServerThread(session, command)) {
                    session.parser.rewind();
                    session.link().resume(); // the loop goes on from here
                    return at;
                }
                int replyMark = session.output().mark();
                if (batch[i].count() > 0 && (replicationListener == null || !replicationListener.holds(batch[i]))) {
                    dispatcher.process(session, command, batch[i]);
                    stopwatch.betweenRequests();
                }
                if (replicationListener != null && !session.postponed) {
                    replicationListener.ran(input, at, ends[i], replyMark);
                }
                at = session.postponed ? at : ends[i];
                boolean yields = produced(session) > outputLimit && at < limit;
                if (yields || !session.takesRequests()) {
                    session.parser.rewind();
                    if (yields) {
                        session.link().resume();
                    }
                    return at;
                }
            }
        }
        return at;
    }

    private static long produced(Session session) {
        return session.output().size() + session.output().bytesFromElsewhere();
    }

    private static boolean needsServerThread(Session session, @Nullable Command command) {
        return command != null
                && CallerThread.needsServerThread(session.transaction.flagsOf(command, command.flagBits()));
    }

    /** Lets go of the buffers that past requests were parsed in. */
    public void release() {
        for (Args args : batch) {
            args.release();
        }
    }

    private int parseBatch(Session session, byte[] input, int start, int limit) {
        boolean authenticated = !engine.authentication().blocks(session);
        session.parser.limit(
                session.replicationListener == null ? engine.sessions().maxBulkBytes() : RespWriter.MAX_BYTES,
                authenticated);
        session.parser.setQuoteEndsWord(engine.dialect().closingQuoteEndsWord());
        Database database = session.db();
        int count = 0;
        // Before AUTH the limits are tighter, so each request must run before the next is parsed.
        for (int at = start, most = authenticated ? BATCH_SIZE : 1; count < most && at < limit; count++) {
            try {
                at = session.parser.parse(input, at, limit, batch[count]);
            } catch (CommandException | OutOfMemoryError e) {
                session.parser.rewind();
                if (count == 0) {
                    session.replicationFailed(e);
                    CommandException refusal =
                            e instanceof CommandException malformed ? malformed : Errors.OUT_OF_MEMORY;
                    engine.dispatcher().error(session.output(), refusal.reply());
                    session.closeAfterReply();
                }
                break;
            }
            if (at == RequestParser.INCOMPLETE) {
                break;
            }
            ends[count] = at;
            identify(count, database, count == 0 && at == limit);
        }
        return count;
    }

    private void identify(int index, Database database, boolean alone) {
        Args args = batch[index];
        Command command = args.count() == 0 ? null : engine.commands().find(args);
        commandNumbers[index] = CommandTable.number(command);
        // A lone request with a member has one key, and so no cache misses to overlap.
        if (command != null && !(alone && command.prefetchedMember > 0)) {
            prefetcher.add(database, command, args);
        }
    }
}
