package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import org.jspecify.annotations.Nullable;

/**
 * Prefetches for clients that do not pipeline. Each of their requests would wait for memory alone, so when several
 * arrive in one turn of the loop, all are looked at before any runs.
 */
public final class Lookahead {
    /** The most requests that are prefetched together. */
    public static final int CAPACITY = 64;

    private static final int MAX_REQUEST_BYTES = 512;

    private final CommandTable commands;
    private final RequestParser parser = new RequestParser();
    private final Args args = new Args();
    private final long[] hashes = new long[CAPACITY];
    private @Nullable Table table;
    private int count;

    public Lookahead(Engine engine) {
        commands = engine.commands();
    }

    /** Returns whether the input is one request that will run sooner after {@link #prefetch}. */
    public boolean note(Session session, byte[] input, int length) {
        Database database = session.db();
        if (length > MAX_REQUEST_BYTES
                || input[0] != '*'
                || count == CAPACITY
                || !(database.keys().outgrowsCache() || database.hasLargeValues())) {
            return false;
        }
        Command command = isOneRequest(input, length) ? commands.find(args) : null;
        KeySpec.Range keys = command == null ? null : command.prefetchedKeys;
        if (command == null || keys == null || !command.accepts(args.count()) || keys.lastIn(args) != keys.first()) {
            return false;
        }
        if (database.keys().outgrowsCache()) {
            return note(database.keys(), args.at(keys.first()));
        }
        LargeValue large = command.prefetchedMember == 0 ? null : database.largeValueAt(args.at(1));
        Table members = large == null ? null : large.members();
        return members != null && members.outgrowsCache() && note(members, args.at(command.prefetchedMember));
    }

    public void prefetch() {
        if (table != null) {
            table.prefetch(hashes, count);
            table = null;
            count = 0;
        }
    }

    private boolean note(Table target, Bytes key) {
        if (table == null) {
            table = target;
        }
        if (table == target) {
            hashes[count++] = key.hash64();
        }
        return table == target;
    }

    private boolean isOneRequest(byte[] input, int length) {
        try {
            parser.rewind();
            return parser.parse(input, 0, length, args) == length && args.count() > 0;
        } catch (CommandException malformed) {
            return false; // running it gives the error
        }
    }
}
