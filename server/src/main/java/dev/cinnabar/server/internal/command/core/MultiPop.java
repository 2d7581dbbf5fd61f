package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import org.jspecify.annotations.Nullable;

/** The arguments of LMPOP and ZMPOP and their blocking forms: {@code numkeys key... end [COUNT count]}. */
record MultiPop(int firstKey, int keys, boolean low, long count) {
    private static final CommandException BAD_COUNT = Errors.of("count should be greater than 0");

    static MultiPop parse(Args args, int countIndex, String lowEnd, String highEnd) {
        long keys = args.longAtLeast(countIndex, 1, Errors.BAD_KEY_COUNT);
        int end = countIndex + 1 + (int) Math.min(keys, args.count());
        boolean low = isFirst(args, end, lowEnd, highEnd);
        boolean counted = args.is(end + 1, "count");
        long count = counted ? args.longAtLeast(end + 2, 1, BAD_COUNT) : 1;
        if (args.count() != end + (counted ? 3 : 1)) {
            throw Errors.SYNTAX;
        }
        return new MultiPop(countIndex + 1, (int) keys, low, count);
    }

    /** Whether an argument that must be one of two words is the first. */
    static boolean isFirst(Args args, int index, String first, String second) {
        if (!args.is(index, first) && !args.is(index, second)) {
            throw Errors.SYNTAX;
        }
        return args.is(index, first);
    }

    /**
     * The first of the keys that exists. If there is none it gives null, having blocked until {@code deadline} or, for a
     * deadline of 0 and where blocking is not allowed, answered nil.
     */
    @Nullable
    Entry firstOrBlock(Session client, Args args, Reply reply, ValueType type, long deadline) {
        for (int i = firstKey; i < firstKey + keys; i++) {
            Entry entry = client.db().write(args.at(i), type);
            if (entry != null) {
                return entry;
            }
        }
        if (deadline != 0 && client.mayBlock()) {
            client.engine().waits().blockOnKeys(client, args, firstKey, keys, type, deadline);
        } else {
            reply.nilArray();
        }
        return null;
    }
}
