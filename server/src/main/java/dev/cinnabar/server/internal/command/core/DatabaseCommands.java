package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.ALL_DBS;
import static dev.cinnabar.server.internal.engine.Flag.DOES_IO;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;

import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.List;

/** Commands for whole databases. */
public final class DatabaseCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("server", Category.KEYSPACE);
        table.add("dbsize", 1, "Counts the keys")
                .tips(Tip.TO_ALL_SHARDS, Tip.SUM_REPLIES)
                .flags(READONLY, FAST)
                .run((client, args, reply) -> reply.integer(client.db().size()));
        table.add("flushdb", -1, "Deletes the database's keys")
                .usage("[ASYNC|SYNC]")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(WRITE)
                .categories(Category.DANGEROUS)
                .run((client, args, reply) -> flush(client, args, reply, false));
        table.add("flushall", -1, "Deletes all databases' keys")
                .usage("[ASYNC|SYNC]")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(WRITE, ALL_DBS, DOES_IO) // it saves the emptied RDB file
                .categories(Category.DANGEROUS)
                .run((client, args, reply) -> flush(client, args, reply, true));
        table.add("swapdb", 3, "Swaps two databases")
                .usage("<db1:int> <db2:int>")
                .flags(WRITE, FAST)
                .categories(Category.DANGEROUS)
                .run(DatabaseCommands::swap);
    }

    /** The number of an existing database. */
    public static int index(Session client, Args args, int at) {
        return checked(client, args.intAt(at));
    }

    /** As {@link #index}, for the database that SELECT or MOVE names. */
    static int target(Session client, Args args, int at) {
        boolean selects = args.is(0, "select");
        if (client.engine().mode() == Mode.CLUSTER
                && client.keyspace().databaseCount() == 1
                && client.engine().dialect().forbidsDatabasesInCluster()
                && (!selects || args.intAt(at) != 0)) {
            throw Errors.of((selects ? "SELECT" : "MOVE") + " is not allowed in cluster mode");
        }
        return index(client, args, at);
    }

    private static int checked(Session client, long index) {
        if (index < 0 || index >= client.keyspace().databaseCount()) {
            throw Errors.NO_SUCH_DATABASE;
        }
        return (int) index;
    }

    private static void flush(Session client, Args args, Reply reply, boolean all) {
        if (args.count() > 2 || (args.count() == 2 && !args.is(1, "sync") && !args.is(1, "async"))) {
            throw Errors.SYNTAX;
        }
        if (all) {
            client.keyspace().flushAll();
        } else {
            client.keyspace().flush(client.databaseIndex());
        }
        // Journalled even if there was nothing to delete: a writable replica may hold keys of its own.
        client.journalAs(args.text(0), args.count() == 2 ? List.of(args.at(1)) : List.of());
        reply.ok();
    }

    private static void swap(Session client, Args args, Reply reply) {
        if (client.engine().mode() == Mode.CLUSTER) {
            throw Errors.of("SWAPDB is not allowed in cluster mode");
        }
        long first = Numbers.parse(args.at(1), Errors.unsupported("invalid first DB index"));
        long second = Numbers.parse(args.at(2), Errors.unsupported("invalid second DB index"));
        client.keyspace().swap(checked(client, first), checked(client, second));
        reply.ok();
    }
}
