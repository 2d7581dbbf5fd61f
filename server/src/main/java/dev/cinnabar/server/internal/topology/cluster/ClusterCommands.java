package dev.cinnabar.server.internal.topology.cluster;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.NO_ASYNC_LOADING;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.List;
import java.util.function.BiConsumer;

/** CLUSTER and ASKING. Every server has them, and outside a cluster they say so. */
public final class ClusterCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("cluster");
        table.add("asking", 1, "Lets the next request use a slot that is moving to this node")
                .flags(FAST)
                .categories(Category.CONNECTION)
                .run((client, args, reply) -> {
                    ClusterNode.of(client.engine()).allowNextRequest(client);
                    reply.ok();
                });
        describe(
                table.add("cluster|slots", 2, "Lists the ranges of slots, with their nodes")
                        .tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterReplies::slots);
        describe(
                table.add("cluster|shards", 2, "Lists the shards, with their slots and nodes")
                        .tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterReplies::shards);
        describe(
                table.add("cluster|nodes", 2, "Describes each node in a line").tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterReplies::nodes);
        describe(
                table.add("cluster|info", 2, "Gives the cluster's state and size")
                        .tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterReplies::info);
        describe(table.add("cluster|myid", 2, "Gives this node's id"), ClusterReplies::id);
        describe(
                table.add("cluster|myshardid", 2, "Gives the id of this node's shard")
                        .tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterReplies::shardId);
        for (String name : List.of("replicas", "slaves")) {
            inCluster(
                    table.add("cluster|" + name, 3, "Describes a primary's replicas")
                            .usage("<node-id>")
                            .tips(Tip.NONDETERMINISTIC_OUTPUT)
                            .flags(ADMIN),
                    (client, args, reply) -> new ClusterReplies(client).replicas(args.text(2), reply));
        }
        inCluster(
                table.add("cluster|keyslot", 3, "Gives a key's slot").usage("<key:string>"),
                (client, args, reply) -> reply.integer(HashSlots.of(args.at(2))));
        inCluster(
                table.add("cluster|countkeysinslot", 3, "Counts this node's keys in a slot")
                        .usage("<slot:int>"),
                (client, args, reply) -> reply.integer(
                        keysIn(client, args.longAt(2), "Invalid slot").size()));
        inCluster(
                table.add("cluster|getkeysinslot", 4, "Lists this node's keys in a slot")
                        .usage("<slot:int> <count:int>")
                        .tips(Tip.NONDETERMINISTIC_OUTPUT),
                ClusterCommands::listKeys);
        refuse(table, "failover", -2).usage("[FORCE|TAKEOVER]").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "bumpepoch", 2).tips(Tip.NONDETERMINISTIC_OUTPUT).flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "flushslots", 2).flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "saveconfig", 2).flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "addslots", -3).usage("<slot:int> ...").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "delslots", -3).usage("<slot:int> ...").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "replicate", -3).usage("<node-id> | NO ONE").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "forget", 3).usage("<node-id>").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "set-config-epoch", 3).usage("<epoch:int>").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "addslotsrange", -4).usage("(<first:int> <last:int>) ...").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "delslotsrange", -4).usage("(<first:int> <last:int>) ...").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "meet", -4).usage("<ip> <port:int> [<bus-port:int>]").flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "setslot", -4)
                .usage("<slot:int> (IMPORTING <node-id> | MIGRATING <node-id> | NODE <node-id> | STABLE)"
                        + " [TIMEOUT <timeout:int>]")
                .flags(ADMIN, NO_ASYNC_LOADING);
        refuse(table, "reset", -2).usage("[HARD|SOFT]").flags(ADMIN, NOSCRIPT);
        refuse(table, "count-failure-reports", 3)
                .usage("<node-id>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(ADMIN);
        refuse(table, "links", 2).tips(Tip.NONDETERMINISTIC_OUTPUT);
    }

    private static Command refuse(CommandTable table, String name, int arity) {
        Command command = table.add("cluster|" + name, arity, "Is refused");
        inCluster(command, (client, args, reply) -> {
            throw Errors.of("a test cluster has no bus, and changes only through the methods of CinnabarCluster");
        });
        return command;
    }

    private static void describe(Command command, BiConsumer<ClusterReplies, Reply> answer) {
        inCluster(command.flags(LOADING), (client, args, reply) -> answer.accept(new ClusterReplies(client), reply));
    }

    private static void inCluster(Command command, Handler handler) {
        command.flags(STALE).run((client, args, reply) -> {
            ClusterNode.of(client.engine());
            handler.run(client, args, reply);
        });
    }

    private static void listKeys(Session client, Args args, Reply reply) {
        long slot = args.longAt(2);
        long most = args.longAt(3);
        List<Bytes> keys = keysIn(client, most < 0 ? HashSlots.NONE : slot, "Invalid slot or number of keys");
        reply.array(Math.min(most, keys.size()));
        keys.stream().limit(most).forEach(reply::bulk);
    }

    private static List<Bytes> keysIn(Session client, long slot, String invalid) {
        if (slot < 0 || slot >= HashSlots.COUNT) {
            throw Errors.of(invalid);
        }
        return KeyMover.keys(client.db(), key -> HashSlots.of(key) == slot);
    }
}
