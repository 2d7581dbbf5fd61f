package dev.cinnabar.server.internal.feature.extension;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Handler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Wait;

/** Runs an extension's handler as a command, and settles what it did, whether it returned or threw. */
final class HandlerAdapter implements Handler {
    final Command command;
    final Types types;
    final boolean writes;
    private final CommandHandler handler;

    HandlerAdapter(Command command, CommandHandler handler, Types types) {
        this.command = command;
        this.handler = handler;
        this.types = types;
        writes = command.has(Flag.WRITE);
    }

    @Override
    public void run(Session client, Args args, Reply reply) {
        Wait wait = client.currentWait();
        if (wait == null) {
            run(handler, client, args, reply);
        } else {
            requireNonNull(wait.next()).run(client, args, reply);
        }
    }

    void run(CommandHandler step, Session client, Args args, Reply reply) {
        CheckedReply checked = new CheckedReply(client, reply);
        ExtensionCall call = new ExtensionCall(this, client, args, checked);
        try {
            step.run(call, checked);
            call.finish();
        } catch (Throwable failure) {
            call.abort();
            if (failure instanceof OutOfMemoryError full) {
                throw full;
            }
            throw failure instanceof CommandException error
                    ? error
                    : failure instanceof ErrorReply error
                            ? new CommandException(error.reply())
                            : new IllegalStateException("an extension's command has failed", failure);
        }
        // The dispatcher's check that a long reply was reserved would end the server, and users run their tests with
        // -ea.
        assert client.excuseReply();
    }
}
