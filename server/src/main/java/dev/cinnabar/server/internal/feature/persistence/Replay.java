package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.ReplyReader;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Prefetcher;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.feature.persistence.LogReader.Damage;
import dev.cinnabar.server.internal.rdb.LoadLimit;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;

/**
 * Runs the commands in one file of the log. A transaction is read twice, first to find its EXEC and then to run it, so
 * that it takes no memory however long it is.
 */
final class Replay {
    private static final Set<CommandId> SCRIPT_COMMANDS =
            EnumSet.of(CommandId.EVAL, CommandId.EVAL_RO, CommandId.EVALSHA, CommandId.EVALSHA_RO);

    private static final int MAX_REPLY_BYTES = 64 * 1024;

    private final Engine engine;
    private final Session session;
    private final LogReader reader;
    private final LoadLimit limit;
    private final boolean verifies;
    private final RespWriter reply = new RespWriter();
    private final Args args;
    private final Prefetcher prefetcher;
    private long commands;
    private long failures;
    private String firstFailure = "";
    private long linkOffset;

    Replay(Engine engine, LogReader reader, LoadLimit limit, boolean verifies) {
        this.engine = engine;
        this.reader = reader;
        this.limit = limit;
        this.verifies = verifies;
        args = reader.args;
        prefetcher = new Prefetcher(engine);
        // Only errors are read, so a long reply is dropped instead of taking memory.
        reply.failCommandsWhile(() -> true);
        reply.softLimit(MAX_REPLY_BYTES);
        session = engine.sessions().internal();
        session.setRole(Session.Kind.PRIMARY); // what the log holds was accepted once, under the limits of that time
    }

    /**
     * Returns the offset after the last whole command or transaction.
     *
     * @throws OutOfMemoryError if the data does not fit
     */
    long run() throws IOException, Damage {
        while (reader.next()) {
            if (!args.is(0, "multi")) {
                execute();
                continue;
            }
            long start = reader.commandOffset();
            long first = reader.offset();
            linkOffset = reader.linkOffset();
            if (!findExec()) {
                return end(start);
            }
            reader.rewind(first);
            while (reader.next() && !args.is(0, "exec")) {
                execute();
            }
        }
        linkOffset = reader.linkOffset();
        return end(reader.offset());
    }

    long commands() {
        return commands;
    }

    /** Where the bytes begin that a checksum after the last whole command or transaction has to cover. */
    long linkOffset() {
        return linkOffset;
    }

    private long end(long wholeTo) {
        if (failures > 0) {
            engine.log()
                    .warning(
                            "Skipped " + failures + " of the log's commands, which fail. The first is " + firstFailure);
        }
        return wholeTo;
    }

    private boolean findExec() throws IOException, Damage {
        while (reader.next()) {
            if (args.is(0, "exec")) {
                return true;
            } else if (args.is(0, "multi")) {
                throw new Damage("MULTI inside a transaction", reader.commandOffset());
            }
            find(); // so that a damaged EXEC is not taken for a torn transaction
        }
        return false;
    }

    private Command find() throws Damage {
        Command command = engine.commands().find(args);
        if (command == null) {
            // rename-command may have hidden it.
            command = engine.commands().byName(args.text(0));
        }
        if (command == null || !command.accepts(args.count())) {
            Bytes name = args.at(0).slice(0, Math.min(args.at(0).length(), 64));
            throw new Damage(
                    (command == null ? "unknown command " : "wrong number of arguments for ") + Words.quote(name),
                    reader.commandOffset());
        }
        return command;
    }

    private void execute() throws Damage {
        Command command = find();
        reader.prefetch(prefetcher, session.db());
        long changes = engine.keyspace().changes();
        long memoryFailures = engine.dispatcher().memoryFailures();
        long unsupported = engine.dispatcher().unsupportedRequests();
        engine.dispatcher().call(session, command, args, reply);
        if (engine.dispatcher().memoryFailures() != memoryFailures
                && engine.keyspace().changes() == changes) {
            reply.consume(reply.size());
            engine.keyspace().compactFully();
            engine.dispatcher().call(session, command, args, reply);
        }
        commands++;
        if (reply.size() > 0 && reply.array()[reply.offset()] == '-') {
            String error = requireNonNull(ReplyReader.firstError(reply.contents()));
            failed(command, error, engine.dispatcher().unsupportedRequests() != unsupported);
        }
        reply.consume(reply.size());
        limit.afterCommand();
    }

    /**
     * An unsupported command stops the start, since the log's writer could run it. Any other error depends on the data,
     * so the writer met it too: the first release logged a command that failed halfway.
     */
    private void failed(Command command, String error, boolean unsupported) throws Damage {
        if (Errors.isOutOfMemory(error)) {
            throw new OutOfMemoryError(command.name() + " has no room");
        }
        // Old servers logged scripts as they came, also those that failed after a write.
        boolean expected = reader.hasGaps() || SCRIPT_COMMANDS.contains(command.id());
        if (verifies && unsupported && !expected) {
            throw new Damage(
                    command.name() + " fails with -" + error
                            + ". To go on without such commands, start once with --aof-load-unverified yes",
                    reader.commandOffset());
        } else if (failures++ == 0) {
            firstFailure = command.name() + " at offset " + reader.commandOffset() + ": -" + error;
        }
    }
}
