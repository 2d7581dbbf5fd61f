package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.bytes.Bytes;
import dev.cinnabar.server.internal.error.CommandException;
import dev.cinnabar.server.internal.resp.Args;
import dev.cinnabar.server.internal.resp.RequestParser;
import dev.cinnabar.server.internal.store.Database;
import dev.cinnabar.server.internal.store.Table;
import org.jspecify.annotations.Nullable;

/**
 * Runs the requests in a buffer. It parses a batch, touches the index slots and then the entries of all their keys, and
 * only then executes. The cache misses, which are most of a simple command's cost, thus overlap.
 */
public final class RequestRunner {
    private static final int BATCH_SIZE = 32;
    private static final int MAX_PREFETCHED_KEYS = 128;
    /** A table this small stays in the cache by itself. */
    private static final int MIN_PREFETCHED_TABLE = 2048;
    /** After this much output the replies are sent, while they are still in the cache, and other clients get a turn. */
    private static final int OUTPUT_PER_TURN = 256 * 1024;

    private final Engine engine;
    private final Args[] batch = new Args[BATCH_SIZE];
    private final @Nullable Command[] commands = new Command[BATCH_SIZE];
    private final int[] ends = new int[BATCH_SIZE];
    private int keysInBatch;
    private int membersInBatch;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping loads that only warm the cache.
    private long prefetched;

    /** One runner serves all sessions, but cannot be re-entered. */
    public RequestRunner(Engine engine) {
        this.engine = engine;
        for (int i = 0; i < BATCH_SIZE; i++) {
            batch[i] = new Args();
        }
    }

    /** Runs the whole requests that the session can take now, and returns the position of the first byte not used. */
    public int run(Session session, byte[] input, int start, int limit) {
        Stopwatch stopwatch = engine.stopwatch();
        Dispatcher dispatcher = engine.dispatcher();
        long outputLimit = (long) session.output().size() + OUTPUT_PER_TURN;
        int at = start;
        while (at < limit && session.takesRequests()) {
            int count = parseBatch(session, input, at, limit);
            if (count == 0) {
                break;
            }
            if (keysInBatch > 1) {
                prefetch(session.db(), count);
            }
            stopwatch.refresh();
            for (int i = 0; i < count; i++) {
                if (batch[i].count() > 0) {
                    dispatcher.process(session, commands[i], batch[i]);
                    stopwatch.betweenRequests();
                }
                at = session.postponed ? at : ends[i];
                boolean yields = session.output().size() > outputLimit && at < limit;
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

    /** Lets go of the buffers that past requests were parsed in. */
    public void release() {
        for (Args args : batch) {
            args.release();
        }
    }

    private int parseBatch(Session session, byte[] input, int start, int limit) {
        boolean authenticated = !engine.authentication().blocks(session);
        session.parser.limit(engine.sessions().maxBulkBytes(), authenticated);
        keysInBatch = 0;
        membersInBatch = 0;
        int count = 0;
        // Before AUTH the limits are tighter, so each request must run before the next is parsed.
        for (int at = start, most = authenticated ? BATCH_SIZE : 1; count < most && at < limit; count++) {
            try {
                at = session.parser.parse(input, at, limit, batch[count]);
            } catch (CommandException malformed) {
                session.parser.rewind();
                if (count == 0) {
                    engine.dispatcher().error(session.output(), malformed.reply());
                    session.closeAfterReply();
                }
                break;
            }
            if (at == RequestParser.INCOMPLETE) {
                break;
            }
            ends[count] = at;
            identify(count);
        }
        return count;
    }

    private void identify(int index) {
        Args args = batch[index];
        Command command = args.count() == 0 ? null : engine.commands().find(args);
        if (commands[index] != command) {
            commands[index] = command;
        }
        KeySpec.Range keys = command == null ? null : command.prefetchedKeys;
        if (command != null && keys != null) {
            // Hashing now keeps the prefetching loops short, so that more of their loads are under way at once.
            for (int i = keys.first(), last = lastPrefetched(keys, args); i <= last; i += keys.step()) {
                args.at(i).hash64();
                keysInBatch++;
            }
            membersInBatch += command.prefetchedMember > 0 ? 1 : 0;
        }
    }

    private void prefetch(Database database, int count) {
        Table keys = database.keys();
        long loaded = 0;
        if (keys.size() >= MIN_PREFETCHED_TABLE) {
            loaded += prefetchKeys(keys, count, false) + prefetchKeys(keys, count, true);
        }
        if (membersInBatch > 1 && database.hasLargeValues()) {
            loaded += prefetchMembers(database, count);
        }
        prefetched = loaded;
    }

    private long prefetchKeys(Table table, int count, boolean entries) {
        long loaded = 0;
        for (int request = 0; request < count; request++) {
            Command command = commands[request];
            KeySpec.Range keys = command == null ? null : command.prefetchedKeys;
            if (keys != null) {
                Args args = batch[request];
                for (int i = keys.first(), last = lastPrefetched(keys, args); i <= last; i += keys.step()) {
                    loaded += entries ? table.prefetchEntry(args.at(i)) : table.prefetchSlot(args.at(i));
                }
            }
        }
        return loaded;
    }

    private long prefetchMembers(Database database, int count) {
        @Nullable Table[] tables = new Table[count];
        Bytes[] members = new Bytes[count];
        int found = 0;
        Table table = null;
        Bytes previousKey = null;
        for (int request = 0; request < count; request++) {
            Command command = commands[request];
            Args args = batch[request];
            if (command != null && command.prefetchedMember > 0 && command.prefetchedMember < args.count()) {
                table = args.at(1).equals(previousKey) ? table : database.membersOf(args.at(1));
                previousKey = args.at(1);
                if (table != null) {
                    tables[found] = table;
                    members[found] = args.at(command.prefetchedMember);
                    members[found++].hash64();
                }
            }
        }
        long loaded = 0;
        for (int i = 0; i < found; i++) {
            loaded += requireNonNull(tables[i]).prefetchSlot(members[i]);
        }
        for (int i = 0; i < found; i++) {
            loaded += requireNonNull(tables[i]).prefetchEntry(members[i]);
        }
        return loaded;
    }

    private static int lastPrefetched(KeySpec.Range keys, Args args) {
        return Math.min(keys.lastIn(args), MAX_PREFETCHED_KEYS);
    }
}
