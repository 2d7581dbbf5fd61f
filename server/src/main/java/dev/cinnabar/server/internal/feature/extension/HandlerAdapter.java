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
import org.jspecify.annotations.Nullable;

/** Runs an extension's handler as a command, and settles what it did, whether it returned or threw. */
final class HandlerAdapter implements Handler {
    /**
     * Allocating a call's objects costs memory fences on ARM, and so does storing a reference in an old object. So they are reused, but
     * only this often, which keeps them young.
     */
    private static final int USES_PER_CALL = 1024;

    final Types types;
    final boolean writes;
    private final CommandHandler handler;
    private @Nullable ExtensionCall reused;
    private int uses;

    HandlerAdapter(Command command, CommandHandler handler, Types types) {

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
        if (reused == null || ++uses % USES_PER_CALL == 0) {
            reused = new ExtensionCall(this);
        }
        ExtensionCall call = reused;
        try {
            step.run(call, call.begin(client, args, reply));
            call.finish();
        } catch (Throwable failure) {
            call.abort();
            if (failure instanceof OutOfMemoryError full) {
                throw full;
            }
            throw failure instanceof CommandException error
                    ? error
                    : failure instanceof ErrorReply error
                            ? new CommandException(error)
                            : new IllegalStateException("an extension's command has failed", failure);
        } finally {
            call.end();
        }
        // The dispatcher's check that a long reply was reserved would end the server, and users run their tests with
        // -ea.
        assert client.skipReplyCheck();
    }
}
