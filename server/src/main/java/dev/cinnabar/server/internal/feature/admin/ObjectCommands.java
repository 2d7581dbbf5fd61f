package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.READONLY;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.AccessClock;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.function.BiConsumer;

/** OBJECT and MEMORY USAGE: how a key is stored. None of them counts as a use of the key. */
public final class ObjectCommands implements CommandFamily {
    /** Strings have one layout here. They get the names that clients know for numbers, short and long strings. */
    private static final int EMBEDDED_BYTES = 44;

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        inspect(
                table.add("object|encoding", 3, "Names the layout of a value"),
                (entry, reply) -> reply.bulk(encoding(entry)));
        inspect(
                table.add("object|refcount", 3, "Returns 1, since values are never shared"),
                (entry, reply) -> reply.integer(1));
        inspect(
                table.add("object|idletime", 3, "Returns the seconds since a key was used"),
                (entry, reply) -> reply.integer(clock(entry, false).idleSeconds(entry.access())));
        inspect(
                table.add("object|freq", 3, "Returns a key's logarithmic count of uses"),
                (entry, reply) -> reply.integer(clock(entry, true).frequency(entry.access())));
        table.group("server");
        table.add("memory|usage", -3, "Returns the bytes that a key and its value take")
                .usage("<key> [SAMPLES <count:int>]")
                .flags(READONLY)
                .key(2, KeyAccess.INSPECTS)
                .run(ObjectCommands::usage);
    }

    private static AccessClock clock(Entry entry, boolean frequency) {
        AccessClock clock = entry.database().keyspace().accessClock();
        if (clock.countsUses() != frequency) {
            throw Errors.of("An LFU maxmemory policy is "
                    + (frequency ? "not selected, access frequency" : "selected, idle time")
                    + " not tracked. After a change of policy, keys take some time to show the new measure.");
        }
        return clock;
    }

    static String encoding(Entry entry) {
        LargeValue large = entry.large();
        if (large != null) {
            return large.encoding();
        }
        if (entry.is(ValueType.EXTENSION)) {
            return "raw";
        }
        if (entry.is(ValueType.STRING)) {
            return Numbers.isLong(entry.value()) ? "int" : entry.length() <= EMBEDDED_BYTES ? "embstr" : "raw";
        }
        // Clients know a hash with deadlines only as a table.
        return entry.holdsTimedFields() ? "hashtable" : entry.holdsIntegers() ? "intset" : "listpack";
    }

    private static void inspect(Command command, BiConsumer<Entry, Reply> answer) {
        command.usage("<key>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(2, KeyAccess.INSPECTS)
                .run((client, args, reply) -> {
                    Entry entry = client.db().peek(args.at(2));
                    if (entry == null) {
                        reply.nil();
                    } else {
                        answer.accept(entry, reply);
                    }
                });
    }

    /** Sizes are kept exactly, so there is nothing to sample. */
    private static void usage(Session client, Args args, Reply reply) {
        for (int i = 3; i < args.count(); i += 2) {
            if (!args.is(i, "samples") || args.longAt(i + 1) < 0) {
                throw Errors.SYNTAX;
            }
        }
        Entry entry = client.db().inspect(args.at(2));
        if (entry == null) {
            reply.nil();
        } else {
            reply.integer(entry.footprint());
        }
    }
}
