package dev.cinnabar.server.internal.feature.replication;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.ALLOW_BUSY;
import static dev.cinnabar.server.internal.engine.Flag.BLOCKING;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.NO_ASYNC_LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NO_MULTI;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.List;

/** The commands that replicas, Sentinels and operators send, and WAIT. */
public final class ReplicationCommands implements CommandFamily {
    /** A name ends up in INFO and in the configuration file, where other characters would start a new field. */
    private static final String HOST = "[!-~&&[^,=]]{1,255}";

    private final Replication replication;

    public ReplicationCommands(Replication replication) {
        this.replication = replication;
    }

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.CONNECTION);
        table.add("wait", 3, "Waits until replicas have the connection's writes")
                .usage("<replicas:int> <timeout:int>")
                .tips(Tip.TO_ALL_SHARDS, Tip.LEAST_REPLY)
                .flags(BLOCKING)
                .run(replication.confirmations::waitForReplicas);
        table.add("waitaof", 4, "Waits until the connection's writes are on disk, here or on replicas")
                .usage("<local:int> <replicas:int> <timeout:int>")
                .tips(Tip.TO_ALL_SHARDS, Tip.LEAST_REPLY)
                .flags(BLOCKING)
                .run(replication.confirmations::waitForDisks);
        table.group("server");
        table.add("sync", 1, "Sends a snapshot, and then every change")
                .flags(ADMIN, NOSCRIPT, NO_ASYNC_LOADING, NO_MULTI)
                .run(this::sync);
        table.add("psync", -3, "Sends the changes from an offset on, or else a snapshot first")
                .usage("<replication-id> <offset:int>")
                .flags(ADMIN, NOSCRIPT, NO_ASYNC_LOADING, NO_MULTI)
                .run(this::sync);
        table.add("replconf", -1, "Tells the other end of a replication link about this one")
                .usage("[<option> <value>] ...")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE, ALLOW_BUSY)
                .run(this::configure);
        for (String name : List.of("replicaof", "slaveof")) {
            table.add(name, 3, "Makes the server a replica of another, or a primary")
                    .usage("<host> <port:int> | NO ONE")
                    .flags(ADMIN, NOSCRIPT, STALE, NO_ASYNC_LOADING)
                    .run(this::replicaOf);
        }
        table.add("failover", -1, "Changes places with a replica, losing no write")
                .usage("[TO <host> <port:int> [FORCE]] [ABORT] [TIMEOUT <milliseconds:int>]")
                .flags(ADMIN, NOSCRIPT, STALE)
                .run(replication.failover::command);
        table.add("role", 1, "Tells whether the server is a primary or a replica")
                .flags(NOSCRIPT, LOADING, STALE, FAST)
                .categories(Category.ADMIN, Category.DANGEROUS)
                .run(this::role);
    }

    private void sync(Session client, Args args, Reply reply) {
        if (client.kind() == Session.Kind.REPLICA || client.kind() == Session.Kind.PRIMARY) {
            return;
        }
        long next = args.count() == 1 ? 0 : args.longAt(2);
        if (args.is(3, "failover")) {
            takeOver(args.text(1));
        }
        PrimaryLink upstream = replication.upstream();
        if (replication.failover.isRunning()) {
            throw new CommandException("NOMASTERLINK Can't SYNC while failing over");
        } else if (upstream != null && !upstream.isUp()) {
            throw new CommandException("NOMASTERLINK Can't SYNC while not connected with my master");
        }
        replication.replicas.checkCanFollow(replication.replicas.of(client));
        if (args.count() == 1) {
            replication.replicas.sendEverything(replication.replicas.of(client));
        } else {
            replication.replicas.resume(replication.replicas.of(client), args.text(1), next - 1);
        }
    }

    private void takeOver(String id) {
        if (replication.upstream() == null) {
            throw Errors.of("PSYNC FAILOVER can't be sent to a master.");
        }
        if (!id.equalsIgnoreCase(replication.history.id())) {
            throw Errors.of("PSYNC FAILOVER replid must match my replid.");
        }
        replication.lead();
    }

    private void configure(Session client, Args args, Reply reply) {
        if (args.count() % 2 == 0) {
            throw Errors.SYNTAX;
        }
        if (args.is(1, "ack")) {
            acknowledge(client, args);
        } else if (args.is(1, "getack")) {
            PrimaryLink upstream = replication.upstream();
            if (upstream != null) {
                upstream.acknowledge();
            }
        } else {
            for (int i = 1; i < args.count(); i += 2) {
                introduce(replication.replicas.of(client), args, i);
            }
            reply.ok();
        }
    }

    private void acknowledge(Session client, Args args) {
        if (client.kind() == Session.Kind.REPLICA) {
            replication.replicas.of(client).acknowledge(args.longAt(2), args.is(3, "fack") ? args.longAt(4) : -1);
            replication.confirmations.mayHaveChanged();
        }
    }

    private static void introduce(Replica replica, Args args, int at) {
        switch (args.keyword(at)) {
            case "listening-port" -> replica.port = (int) args.longBetween(at + 1, 0, Address.MAX_PORT);
            case "ip-address" -> replica.host = host(args, at + 1);
            case "capa" -> {
                replica.readsMarkedSnapshots |= args.is(at + 1, "eof");
                replica.learnsNewIds |= args.is(at + 1, "psync2");
                replica.knowsRedis8 |= args.is(at + 1, Replica.REDIS_8_CAPABILITY);
            }
            case "rdb-only" -> replica.wantsOnlySnapshot = args.longBetween(at + 1, 0, 1) == 1;
            case "rdb-filter-only" -> throw Errors.of("Unsupported rdb-filter-only option: " + args.text(at + 1));
            case "version" -> {
                replica.hasNamedVersion = true;
                if (!args.text(at + 1).matches("\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}")) {
                    throw Errors.of("Unrecognized version format: " + args.text(at + 1));
                }
            }
            default -> throw Errors.of("Unrecognized REPLCONF option: " + args.text(at));
        }
    }

    private static String host(Args args, int index) {
        if (!args.text(index).matches(HOST)) {
            throw Errors.of("Invalid host name");
        }
        return args.text(index);
    }

    private void replicaOf(Session client, Args args, Reply reply) {
        if (replication.failover.isRunning()) {
            throw Errors.of("REPLICAOF not allowed while failing over.");
        }
        if (args.is(1, "no") && args.is(2, "one")) {
            if (replication.withholdsData()) {
                throw Errors.of("This replica is not a whole copy, as " + replication.incompleteReason()
                        + ". To promote it anyway, set replica-allow-incomplete to yes.");
            }
            replication.lead();
            reply.ok();
            return;
        }
        if (client.kind() == Session.Kind.REPLICA) {
            throw Errors.of("Command is not valid when client is a replica.");
        }
        CommandException badPort = Errors.of("Invalid master port");
        long port = args.longAtLeast(2, 0, badPort);
        if (port > Address.MAX_PORT) {
            throw badPort;
        }
        Address primary = new Address(host(args, 1), (int) port);
        PrimaryLink upstream = replication.upstream();
        if (upstream != null && upstream.address().isSameAs(primary)) {
            reply.simple("OK Already connected to specified master");
        } else {
            replication.follow(primary);
            reply.ok();
        }
    }

    private void role(Session client, Args args, Reply reply) {
        replication.engine.journal().flush();
        PrimaryLink upstream = replication.upstream();
        if (upstream != null) {
            reply.array(5);
            reply.bulk("slave");
            reply.bulk(upstream.address().host());
            reply.integer(upstream.address().port());
            reply.bulk(upstream.phase());
            reply.integer(upstream.isUp() ? replication.history.offset() : -1);
            return;
        }
        List<Replica> online =
                replication.replicas.all().stream().filter(Replica::isOnline).toList();
        reply.array(3);
        reply.bulk("master");
        reply.integer(replication.history.offset());
        reply.array(online.size());
        for (Replica replica : online) {
            reply.bulks(List.of(
                    replica.host, Integer.toString(replica.port), Long.toString(Math.max(0, replica.appliedTo()))));
        }
    }
}
