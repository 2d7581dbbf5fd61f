package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;

/** Runs a command whose arity has been checked. It throws {@link CommandException} before it changes anything. */
public interface Handler {
    void run(Session client, Args args, Reply reply);
}
