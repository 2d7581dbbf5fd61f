package dev.cinnabar.server.internal.topology.node;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.ReplyReader;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;

/** Runs commands for the test that drives a topology, on the engine thread. No password, pause or fault stops them. */
public final class InternalClient {
    private final Engine engine;
    private final Session session;

    public InternalClient(Engine engine) {
        this.engine = engine;
        session = engine.sessions().internal();
    }

    public InternalClient in(int database) {
        session.select(database);
        return this;
    }

    /** Runs a subcommand, such as {@code client pause}. */
    public Bytes callSubcommand(Args args) {
        return call(args.text(0) + "|" + args.text(1), args);
    }

    /** Returns the reply if it is a bulk string, and otherwise nothing. An error is thrown. */
    public Bytes call(Args args) {
        return call(args.text(0), args);
    }

    private Bytes call(String name, Args args) {
        engine.dispatcher().execute(session, requireNonNull(engine.commands().byName(name), name), args);
        Bytes reply = session.output().contents().copy();
        session.output().consume(reply.length());
        String error = ReplyReader.firstError(reply);
        if (error != null) {
            throw new IllegalStateException(name + " failed: -" + error);
        }
        return ReplyReader.string(reply);
    }
}
