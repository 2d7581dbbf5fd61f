package dev.cinnabar.server.internal.command.core;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;

/** The CLIENT subcommands with which a connection describes and adjusts itself. */
public final class ClientCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("connection", Category.CONNECTION);
        own(table.add("client|id", 2, "Returns the connection's id"))
                .run((client, args, reply) -> reply.integer(client.id()));
        own(table.add("client|getname", 2, "Returns the connection's name"))
                .run((client, args, reply) ->
                        reply.bulkOrNil(client.details().name.isEmpty() ? null : Bytes.of(client.details().name)));
        own(table.add("client|setname", 3, "Names the connection").tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED))
                .usage("<name>")
                .run((client, args, reply) -> {
                    client.details().name = validName(args.at(2));
                    reply.ok();
                });
        own(table.add("client|setinfo", 4, "Names the client library").tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED))
                .usage("LIB-NAME <name> | LIB-VER <version>")
                .run(ClientCommands::setInfo);
        own(table.add("client|reply", 3, "Turns replies on or off"))
                .usage("ON|OFF|SKIP")
                .flags(Flag.NO_MULTI)
                .run(ClientCommands::setReplies);
        own(table.add("client|no-touch", 3, "Keeps the connection's commands from counting as uses of keys"))
                .usage("ON|OFF")
                .run((client, args, reply) -> {
                    client.setTouchesKeys(!isOn(args, 2));
                    reply.ok();
                });
        own(table.add("client|no-evict", 3, "Keeps the connection open when clients take too much memory"))
                .usage("ON|OFF")
                .flags(Flag.ADMIN)
                .run((client, args, reply) -> {
                    client.details().mark(ClientFlag.NO_EVICT, isOn(args, 2));
                    reply.ok();
                });
        own(table.add("client|capa", -3, "Declares what the client understands"))
                .usage("<capability> ...")
                .run((client, args, reply) -> {
                    for (int i = 2; i < args.count(); i++) {
                        client.details().followsRedirects |= args.is(i, "redirect");
                    }
                    reply.ok();
                });
    }

    /** Reads an argument that must be ON or OFF. */
    public static boolean isOn(Args args, int index) {
        return MultiPop.isFirst(args, index, "on", "off");
    }

    private static Command own(Command command) {
        return command.flags(Flag.NOSCRIPT, Flag.LOADING, Flag.STALE, Flag.ALLOW_BUSY);
    }

    static String validName(Bytes name) {
        return printable(name, "Client names");
    }

    /** These end up in CLIENT LIST, whose fields are separated by spaces. */
    private static String printable(Bytes text, String what) {
        for (int i = 0; i < text.length(); i++) {
            if (text.at(i) < '!' || text.at(i) > '~') {
                throw Errors.of(what + " cannot contain spaces, newlines or special characters.");
            }
        }
        return text.toString();
    }

    private static void setInfo(Session client, Args args, Reply reply) {
        switch (args.keyword(2)) {
            case "lib-name" -> client.details().libraryName = printable(args.at(3), args.text(2));
            case "lib-ver" -> client.details().libraryVersion = printable(args.at(3), args.text(2));
            default -> throw Errors.unsupported("Unrecognized option '" + args.text(2) + "'");
        }
        reply.ok();
    }

    private static void setReplies(Session client, Args args, Reply reply) {
        client.setReplies(
                switch (args.keyword(2)) {
                    case "on" -> Session.Replies.ON;
                    case "off" -> Session.Replies.OFF;
                    case "skip" ->
                        client.replies() == Session.Replies.OFF ? Session.Replies.OFF : Session.Replies.SKIP_NEXT;
                    default -> throw Errors.SYNTAX;
                });
        reply.ok();
    }
}
