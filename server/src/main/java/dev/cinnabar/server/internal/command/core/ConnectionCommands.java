package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.ALLOW_BUSY;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.STALE;
import static dev.cinnabar.server.internal.engine.Flag.UNQUEUED;
import static dev.cinnabar.server.internal.engine.Flag.WHILE_SUBSCRIBED;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Authentication;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.List;

/** Setting up, testing and ending a connection. */
public final class ConnectionCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        table.add("ping", -1, "Answers PONG")
                .usage("[<message>]")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(FAST, WHILE_SUBSCRIBED)
                .run(ConnectionCommands::ping);
        table.add("echo", 2, "Returns its argument")
                .usage("<message>")
                .flags(LOADING, STALE, FAST)
                .run((client, args, reply) -> reply.bulk(args.at(1)));
        table.add("select", 2, "Changes the database")
                .usage("<db:int>")
                .flags(LOADING, STALE, FAST, ALLOW_BUSY)
                .run((client, args, reply) -> {
                    client.select(DatabaseCommands.target(client, args, 1));
                    reply.ok();
                });
        anyTime(table.add("auth", -2, "Authenticates").usage("[<username>] <password>"))
                .run(ConnectionCommands::auth);
        anyTime(table.add("hello", -1, "Chooses the protocol, and describes the server")
                        .usage("[<protocol:int> [AUTH <username> <password>] [SETNAME <name>]]"))
                .run(ConnectionCommands::hello);
        anyTime(table.add("reset", 1, "Returns the connection to its first state"))
                .flags(UNQUEUED, WHILE_SUBSCRIBED)
                .run(ConnectionCommands::reset);
        anyTime(table.add("quit", -1, "Closes the connection"))
                .flags(UNQUEUED, WHILE_SUBSCRIBED)
                .run((client, args, reply) -> {
                    reply.ok();
                    client.closeAfterReply();
                });
        table.group("cluster", Category.CONNECTION);
        table.add("readonly", 1, "Lets a replica answer the connection's reads")
                .flags(LOADING, STALE, FAST)
                .run(markReadOnly(true));
        table.add("readwrite", 1, "Undoes READONLY").flags(LOADING, STALE, FAST).run(markReadOnly(false));
    }

    private static Handler markReadOnly(boolean on) {
        return (client, args, reply) -> {
            if (client.engine().mode() != Mode.CLUSTER
                    && client.engine().dialect().readOnlyNeedsCluster()) {
                throw Errors.NO_CLUSTER;
            }
            client.details().mark(ClientFlag.READ_ONLY, on);
            reply.ok();
        };
    }

    private static Command anyTime(Command command) {
        return command.flags(Flag.NOSCRIPT, Flag.LOADING, Flag.STALE, Flag.FAST, Flag.NO_AUTH, Flag.ALLOW_BUSY);
    }

    private static void ping(Session client, Args args, Reply reply) {
        if (args.count() > 2) {
            throw Errors.wrongArity("ping");
        }
        if (client.subscriptions().isSubscribed() && !reply.resp3()) {
            reply.array(2);
            reply.bulk("pong");
            reply.bulk(args.count() == 2 ? args.at(1) : new Bytes());
        } else if (args.count() == 2) {
            reply.bulk(args.at(1));
        } else {
            reply.simple("PONG");
        }
    }

    private static void auth(Session client, Args args, Reply reply) {
        Authentication authentication = client.engine().authentication();
        if (args.count() > 3) {
            throw Errors.SYNTAX;
        }
        if (args.count() == 2 && !authentication.policy().defaultUserHasPassword()) {
            throw Errors.of(
                    "AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?");
        }
        authentication.authenticate(
                client, args.count() == 2 ? Bytes.of("default") : args.at(1), args.at(args.count() - 1));
        reply.ok();
    }

    private static void hello(Session client, Args args, Reply reply) {
        long protocol = args.count() == 1
                ? (client.resp3() ? 3 : 2)
                : Numbers.parse(args.at(1), Errors.of("Protocol version is not an integer or out of range"));
        if (protocol != 2 && protocol != 3) {
            throw new CommandException("NOPROTO unsupported protocol version");
        }
        int credentials = 0;
        String name = client.details().name;
        for (int i = 2; i < args.count(); i++) {
            if (args.is(i, "auth") && i + 2 < args.count()) {
                credentials = i + 1;
                i += 2;
            } else if (args.is(i, "setname") && i + 1 < args.count()) {
                name = ClientCommands.validName(args.at(++i));
            } else {
                throw Errors.unsupported("Syntax error in HELLO option '" + args.text(i) + "'");
            }
        }
        if (credentials > 0) {
            client.engine().authentication().authenticate(client, args.at(credentials), args.at(credentials + 1));
        }
        if (client.engine().authentication().blocks(client)) {
            throw new CommandException(
                    "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO"
                            + " <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol"
                            + " version at the same time");
        }
        client.details().name = name;
        client.setResp3(protocol == 3);
        describe(client, protocol, reply);
    }

    private static void describe(Session client, long protocol, Reply reply) {
        String zone = client.engine().config().shared().availabilityZone.get();
        boolean hasRole = client.engine().mode() != Mode.SENTINEL;
        reply.map(6L + (hasRole ? 1 : 0) + (zone.isEmpty() ? 0 : 1));
        Dialect dialect = client.engine().dialect();
        List.of("server", Config.spell(dialect), "version", dialect.version(), "proto")
                .forEach(reply::bulk);
        reply.integer(protocol);
        reply.bulk("id");
        reply.integer(client.id());
        List.of("mode", Config.spell(client.engine().mode())).forEach(reply::bulk);
        if (hasRole) {
            List.of("role", client.engine().isReplica() ? "replica" : "master").forEach(reply::bulk);
        }
        reply.bulk("modules");
        ModuleInfo.list(hasRole ? client.engine().commands().modules() : List.of(), reply);
        if (!zone.isEmpty()) {
            reply.bulk("availability_zone");
            reply.bulk(zone);
        }
    }

    private static void reset(Session client, Args args, Reply reply) {
        if (client.kind() == Session.Kind.REPLICA || client.kind() == Session.Kind.PRIMARY) {
            throw Errors.of("can only reset normal client connections");
        }
        client.engine().sessions().release(client);
        client.engine().authentication().admit(client);
        client.select(0);
        client.setResp3(false);
        client.setReplies(Session.Replies.ON);
        client.setTouchesKeys(true);
        client.details().name = "";
        client.details().marks.clear();
        reply.simple("RESET");
    }
}
