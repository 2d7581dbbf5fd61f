package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.List;

/** The CLIENT subcommands that list, end and unblock connections. */
public final class ClientAdminCommands implements CommandFamily {
    private static final String UNBLOCKED = "UNBLOCKED client unblocked via CLIENT UNBLOCK";

    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        table.add("client|info", 2, "Describes the connection")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(NOSCRIPT, LOADING, STALE)
                .run((client, args, reply) -> reply.text(ClientLine.of(client) + "\n"));
        table.add("client|list", -2, "Describes the connections that pass all filters")
                .usage(ClientFilter.USAGE)
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(ClientAdminCommands::list);
        table.add("client|kill", -3, "Closes the connections that pass all filters, which are those of LIST")
                .usage("<ip:port:string> | " + ClientFilter.USAGE)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(ClientAdminCommands::kill);
        table.add("client|unblock", -3, "Ends another connection's blocking command")
                .usage("<id:int> [TIMEOUT|ERROR]")
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(ClientAdminCommands::unblock);
    }

    private static void list(Session client, Args args, Reply reply) {
        if (args.count() == 3) {
            throw Errors.SYNTAX;
        }
        StringBuilder lines = new StringBuilder();
        for (Session session : ClientFilter.select(client, args, false)) {
            lines.append(ClientLine.of(session)).append('\n');
        }
        reply.text(lines.toString());
    }

    private static void kill(Session client, Args args, Reply reply) {
        List<Session> victims;
        if (args.count() == 3) {
            victims = ClientFilter.select(client, Args.of("client", "kill", "addr", args.text(2)), false);
            if (victims.isEmpty()) {
                throw Errors.of("No such client");
            }
            reply.ok();
        } else {
            victims = ClientFilter.select(client, args, true);
            reply.integer(victims.size());
        }
        for (Session victim : victims) {
            if (victim.isExecuting()) {
                victim.closeAfterReply();
            } else {
                client.engine().sessions().close(victim);
            }
        }
    }

    private static void unblock(Session client, Args args, Reply reply) {
        if (args.count() > 4) {
            throw CommandTable.badSubcommand(args);
        }
        if (args.count() == 4 && !args.is(3, "error") && !args.is(3, "timeout")) {
            throw Errors.of("CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
        }
        Engine engine = client.engine();
        Session target = engine.sessions().byId(args.longAt(2));
        if (target == null || target.currentWait() == null) {
            reply.integer(0);
            return;
        }
        reply.integer(1);
        if (args.is(3, "error")) {
            engine.waits().answer(target, output -> engine.dispatcher().error(output, UNBLOCKED));
        } else {
            engine.waits().timeOut(target);
        }
    }
}
