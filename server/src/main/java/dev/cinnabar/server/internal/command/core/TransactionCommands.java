package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.ALLOW_BUSY;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.NO_MULTI;
import static dev.cinnabar.server.internal.engine.Flag.SKIP_COMMANDLOG;
import static dev.cinnabar.server.internal.engine.Flag.UNQUEUED;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;

import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Admission;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Dispatcher;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Transaction;
import dev.cinnabar.server.internal.engine.Watches;
import dev.cinnabar.server.internal.storage.journal.Journal;

/** MULTI and WATCH. The dispatcher does the queueing. */
public final class TransactionCommands implements CommandFamily {
    @Override
    public void define(CommandTable table) {
        table.group("transactions", Category.TRANSACTION);
        control(table.add("multi", 1, "Starts a transaction"))
                .flags(FAST, ALLOW_BUSY, UNQUEUED)
                .flagWhen(Dialect::nestingAbortsTransaction, NO_MULTI)
                .run((client, args, reply) -> {
                    requireClosed(client, "MULTI calls can not be nested");
                    client.transaction().begin();
                    reply.ok();
                });
        control(table.add("exec", 1, "Runs the transaction"))
                .flags(SKIP_COMMANDLOG, UNQUEUED)
                .run(TransactionCommands::exec);
        control(table.add("discard", 1, "Drops the transaction"))
                .flags(FAST, ALLOW_BUSY, UNQUEUED)
                .run((client, args, reply) -> {
                    requireOpen(client, "DISCARD");
                    client.engine().watches().discardTransaction(client);
                    reply.ok();
                });
        control(table.add("watch", -2, "Makes the next transaction fail if keys change")
                        .usage("<key> ..."))
                .flags(FAST, ALLOW_BUSY, UNQUEUED)
                .flagWhen(Dialect::nestingAbortsTransaction, NO_MULTI)
                .keys(1, -1, 1, INSPECTS)
                .run((client, args, reply) -> {
                    requireClosed(client, "WATCH inside MULTI is not allowed");
                    for (int i = 1; i < args.count(); i++) {
                        client.engine().watches().watch(client, args.at(i));
                    }
                    reply.ok();
                });
        control(table.add("unwatch", 1, "Forgets the watched keys"))
                .flags(FAST, ALLOW_BUSY)
                .run((client, args, reply) -> {
                    client.engine().watches().unwatch(client);
                    reply.ok();
                });
    }

    private static Command control(Command command) {
        return command.flags(Flag.NOSCRIPT, Flag.LOADING, Flag.STALE);
    }

    private static void requireOpen(Session client, String command) {
        if (!client.transaction().isOpen()) {
            throw Errors.of(command + " without MULTI");
        }
    }

    private static void requireClosed(Session client, String refusal) {
        if (client.transaction().isOpen()) {
            throw Errors.of(refusal);
        }
    }

    private static void runQueued(Session client, Transaction.Queued queued, Reply reply) {
        Dispatcher dispatcher = client.engine().dispatcher();
        try {
            client.engine().admission().check(Admission.Checkpoint.QUEUED, client, queued.command(), queued.args());
            dispatcher.call(client, queued.command(), queued.args(), reply);
        } catch (CommandException denial) {
            dispatcher.reject(queued.command(), reply, denial.reply());
        }
    }

    /** Refuses a transaction before it starts if the heap has no room for it, so that it cannot fail halfway. */
    private static void requireRoom(Session client) {
        Transaction transaction = client.transaction();
        if (client.isJournalled()) {
            long effects = 0;
            for (Transaction.Queued queued : transaction.queue()) {
                effects += Journal.bytesInUnit(queued.args());
            }
            client.engine().journal().reserve(effects);
        }
        PartialWrites.prevent(
                client,
                transaction.queuedBytes(),
                () -> transaction.queue().stream().map(Transaction.Queued::args));
    }

    private static void exec(Session client, Args args, Reply reply) {
        requireOpen(client, "EXEC");
        Watches watches = client.engine().watches();
        boolean mayBlock = client.mayBlock();
        try {
            if (client.transaction().wasRefused()) {
                throw new CommandException("EXECABORT Transaction discarded because of previous errors.");
            }
            if (watches.isBroken(client)) {
                reply.nilArray();
                return;
            }
            if (client.transaction().has(Flag.DENYOOM)) {
                requireRoom(client);
            }
            client.requireRoom(
                    reply,
                    Reply.FRAMING_BYTES
                            + (long) Long.BYTES * client.transaction().queue().size());
            client.engine().journal().mustFinishUnit();
            watches.unwatch(client);
            client.setMayBlock(false);
            reply.array(client.transaction().queue().size());
            for (Transaction.Queued queued : client.transaction().queue()) {
                runQueued(client, queued, reply);
            }
        } finally {
            client.setMayBlock(mayBlock);
            watches.discardTransaction(client);
        }
    }
}
