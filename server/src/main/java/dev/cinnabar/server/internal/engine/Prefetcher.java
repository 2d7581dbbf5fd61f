package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/**
 * Loads what several requests will read into the CPU's cache before any of them runs: their keys, their members in a large
 * collection, and their places in a sorted set. The cache misses, which are most of a simple command's cost, thus overlap.
 *
 * <p>The requests may be one client's pipeline, one each from many clients, or the next commands of a log. Only hashes are kept, and
 * nothing is changed, so a request that has been added need not run at all.
 */
public final class Prefetcher {
    /** The most requests that are worth prefetching together. */
    public static final int MAX_REQUESTS = 64;

    private static final int MAX_KEYS = 320;
    /** A longer request costs more to parse twice than prefetching saves. */
    private static final int MAX_LONE_REQUEST_BYTES = 512;

    private final CommandTable commands;
    private final Keyspace keyspace;
    private final RequestParser parser = new RequestParser();
    private final Args parsed = new Args();
    private final long[] keyHashes = new long[MAX_KEYS];
    private final long[] memberHashes = new long[MAX_REQUESTS];
    private final double[] scores = new double[MAX_REQUESTS];
    private int databaseIndex;
    private int keys;
    private int wholeValueKeys;
    private int members;
    private int newScores;
    private boolean usesOrder;
    /** The key of the last request that named a member. Members are collected from the second request in a row for a key. */
    private long collectionHash;

    private boolean collectionWasSought;
    private @Nullable LargeValue collection;

    public Prefetcher(Engine engine) {
        commands = engine.commands();
        keyspace = engine.keyspace();
    }

    /** Adds a request, and returns whether it will run sooner after {@link #prefetch}. */
    boolean add(Database database, Command command, Args args) {
        KeySpec.Range range = command.prefetchedKeys;
        if (range == null) {
            return false;
        }
        boolean added = database.keys().outgrowsCache() && addKeys(database, command, range, args);
        if (command.prefetchedMember > 0 && database.hasLargeValues() && command.prefetchedMember < args.count()) {
            added |= addMember(database, command, args);
        }
        return added;
    }

    /** Adds input that is exactly one short request. Returns false for any other, and for one that has nothing to gain. */
    public boolean addLoneRequest(Database database, byte[] input, int length) {
        return length <= MAX_LONE_REQUEST_BYTES
                && (database.keys().outgrowsCache() || database.hasLargeValues())
                && parse(input, 0, length) == length
                && addParsed(database);
    }

    /** Adds the request at {@code start}, and returns the position after it, or {@link RequestParser#INCOMPLETE}. */
    public int addNextRequest(Database database, byte[] input, int start, int limit) {
        int end = parse(input, start, limit);
        if (end != RequestParser.INCOMPLETE) {
            addParsed(database);
        }
        return end;
    }

    /** Loads what the requests that were added since the last call will read. */
    public void prefetch() {
        if (keys > 1) {
            Table table = keyspace.database(databaseIndex).keys();
            int found = table.prefetch(keyHashes, keys);
            if (wholeValueKeys > keys / 2) {
                table.prefetchWhole(keyHashes, found);
            }
        }
        keys = 0;
        wholeValueKeys = 0;
        if (collectionWasSought) {
            prefetchMembers();
        }
    }

    private int parse(byte[] input, int start, int limit) {
        try {
            parser.rewind();
            return input[start] == '*' ? parser.parse(input, start, limit, parsed) : RequestParser.INCOMPLETE;
        } catch (CommandException malformed) {
            return RequestParser.INCOMPLETE; // running it gives the error
        }
    }

    private boolean addParsed(Database database) {
        Command command = parsed.count() == 0 ? null : commands.find(parsed);
        return command != null && add(database, command, parsed);
    }

    /** The first request decides the database. */
    private boolean addKeys(Database database, Command command, KeySpec.Range range, Args args) {
        int before = keys;
        if (before == 0) {
            databaseIndex = database.index();
        } else if (databaseIndex != database.index()) {
            return false;
        }
        int count = before;
        for (int i = range.first(), last = range.lastIn(args); i <= last && count < MAX_KEYS; i += range.step()) {
            keyHashes[count++] = args.at(i).hash64();
        }
        keys = count;
        wholeValueKeys += command.returnsWholeValue ? count - before : 0;
        return count > before;
    }

    private boolean addMember(Database database, Command command, Args args) {
        Bytes key = args.at(1);
        if (key.hash64() != collectionHash) {
            collectionHash = key.hash64();
            if (collectionWasSought) {
                prefetchMembers();
            }
            return false;
        }
        if (!collectionWasSought) {
            collectionWasSought = true;
            LargeValue value = database.largeValueAt(key);
            Table table = value == null ? null : value.members();
            collection = table != null && table.outgrowsCache() ? value : null;
        }
        if (collection == null || members == MAX_REQUESTS) {
            return false;
        }
        memberHashes[members++] = args.at(command.prefetchedMember).hash64();
        usesOrder |= command.usesOrder;
        if (command.prefetchedScore > 0) {
            scores[newScores++] = Doubles.parseClamped(args.at(command.prefetchedScore));
        }
        return true;
    }

    private void prefetchMembers() {
        LargeValue value = collection;
        Table table = value == null || members < 2 ? null : value.members();
        int count = members;
        int scoreCount = newScores;
        boolean ordered = usesOrder;
        collection = null;
        collectionWasSought = false;
        members = 0;
        newScores = 0;
        usesOrder = false;
        if (value != null && table != null && table.outgrowsCache()) {
            int found = table.prefetch(memberHashes, count);
            if (ordered) {
                value.prefetchOrder(memberHashes, found, scores, scoreCount);
            }
        }
    }
}
