package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.LuaTable;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandId;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Lifecycle;
import dev.cinnabar.server.internal.engine.Session;
import java.util.EnumSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs scripts and functions, and keeps the server answering while one takes long. */
final class ScriptRunner {
    /** How long a script may go on once the server has been told to close. */
    private static final long CLOSING_GRACE_MILLIS = 1000;
    /** The same limit for a script that has written. It is longer, because stopping such a script loses its writes. */
    private static final long CLOSING_GRACE_AFTER_WRITE_MILLIS = 5000;

    private static final long LARGE_REQUEST_BYTES = 64 << 10;

    private final Engine engine;
    private final Setting<Long> busyMillis;
    private final Session session;
    private final CommandBridge bridge;
    private @Nullable ScriptRun running;

    ScriptRunner(Engine engine, Setting<Long> busyMillis) {
        this.engine = engine;
        this.busyMillis = busyMillis;
        session = engine.sessions().internal();
        bridge = new CommandBridge(engine, session);
    }

    Engine engine() {
        return engine;
    }

    CommandBridge bridge() {
        return bridge;
    }

    @Nullable
    ScriptRun running() {
        return running;
    }

    /** The keys of {@code request} start at index 3, and the other arguments follow them. */
    void run(Session caller, Routine routine, Args request, int keyCount, boolean readOnlyForm, Reply reply) {
        session.actFor(caller);
        if (routine.flags() != null) {
            bridge.admit(routine, request, readOnlyForm);
        }
        ScriptRun run =
                new ScriptRun(routine, request, session, readOnlyForm || routine.declares(ScriptFlag.NO_WRITES));
        running = run;
        try {
            Object result = routine.sandbox()
                    .call(routine, list(request, 3, 3 + keyCount), list(request, 3 + keyCount, request.count()));
            ResultWriter.write(caller, run, result, reply);
        } catch (LuaError e) {
            String name = engine.dialect().pick(routine.name() + ", ", "");
            String position = e.line() == 0 ? "" : " script: " + name + "on " + e.chunkName() + ":" + e.line() + ".";
            ResultWriter.writeError(
                    engine.stats(), e.value(), LuaString.of(ReplyTables.errorText(e) + position), reply);
        } finally {
            running = null;
            finish(run, caller);
        }
    }

    private void finish(ScriptRun run, Session caller) {
        if (session.resp3()) {
            session.setResp3(false);
        }
        if (run.request.payloadBytes() > LARGE_REQUEST_BYTES) {
            run.routine.sandbox().forgetArguments();
        }
        // A server that is stopping stays busy, so that nobody sees half of the script's writes.
        boolean stopping = engine.lifecycle().isStopping();
        if ((run.busy && stopping) || (run.killed && engine.lifecycle().isStopRequested())) {
            engine.sessions().close(caller); // its next request may be the same script
        }
        if (run.busy && !stopping) {
            engine.admission().setGate(Gate.Stage.BUSY, null);
        }
    }

    private static LuaTable list(Args request, int from, int to) {
        @Nullable Object[] items = new Object[to - from];
        for (int i = 0; i < items.length; i++) {
            items[i] = ReplyTables.string(request.at(from + i));
        }
        return LuaTable.wrap(items);
    }

    void kill(Routine.Kind kind) {
        ScriptRun run = running;
        if (run == null) {
            throw new CommandException("NOTBUSY No scripts in execution right now.");
        }
        if (run.hasWritten) {
            throw new CommandException(
                    "UNKILLABLE Sorry the script already executed write commands against the dataset."
                            + " You can either wait the script termination or kill the server in a hard way using the"
                            + " SHUTDOWN NOSAVE command.");
        }
        if (run.routine.kind() != kind) {
            throw run.routine.kind().busy(engine.dialect());
        }
        run.killed = true;
    }

    /** The interpreter calls this every few microseconds of a script's work. */
    void interrupt(LuaFrame frame) {
        ScriptRun run = running;
        if (run == null) {
            return; // a source is being compiled, which takes time in proportion to its length
        }
        long elapsed = run.elapsedMillis();
        if (!run.busy && busyMillis.get() > 0 && elapsed >= busyMillis.get()) {
            engine.log()
                    .warning("Slow script detected: " + run.routine.name() + " has run for " + elapsed + " ms. "
                            + run.routine.kind() + " KILL stops it unless it has written.");
            becomeBusy(run);
        }
        if (run.busy && elapsed != run.lastServedAt) {
            run.lastServedAt = elapsed;
            engine.scheduler().serveOthers();
        }
        if (engine.lifecycle().isStopRequested()
                && elapsed >= (run.hasWritten ? CLOSING_GRACE_AFTER_WRITE_MILLIS : CLOSING_GRACE_MILLIS)) {
            stopServer(run);
        }
        if (engine.lifecycle().isStopping()) {
            engine.journal().abandonUnit();
            throw frame.abort(ReplyTables.error("ERR The server is shutting down."));
        }
        if (run.killed) {
            String message = "Script killed by user with " + run.routine.kind() + " KILL.";
            engine.log().notice(message);
            throw frame.abort(ReplyTables.error("ERR " + message));
        }
    }

    /**
     * Stops a script because the server is closing. If it has written, its partial writes must reach neither a snapshot
     * nor the log.
     */
    private void stopServer(ScriptRun run) {
        if (run.hasWritten) {
            engine.log().warning("Closing without a snapshot, since a script that has written does not end");
            becomeBusy(run);
            engine.lifecycle().shutDown(EnumSet.of(Lifecycle.ShutdownOption.NOSAVE, Lifecycle.ShutdownOption.FORCE));
        } else {
            run.killed = true;
        }
    }

    private void becomeBusy(ScriptRun run) {
        run.busy = true;
        CommandException busy = run.routine.kind().busy(engine.dialect());
        engine.admission().setGate(Gate.Stage.BUSY, (client, command, args, flags) -> {
            if (!command.has(Flag.ALLOW_BUSY) || (command.id() == CommandId.SHUTDOWN && !saysNoSave(args))) {
                throw busy;
            }
        });
    }

    private static boolean saysNoSave(Args args) {
        return IntStream.range(1, args.count()).anyMatch(i -> args.is(i, "nosave"));
    }
}
