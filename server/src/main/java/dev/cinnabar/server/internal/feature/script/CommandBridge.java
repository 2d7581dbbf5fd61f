package dev.cinnabar.server.internal.feature.script;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.lua.LuaFrame;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Admission;
import dev.cinnabar.server.internal.engine.Admission.Checkpoint;
import dev.cinnabar.server.internal.engine.CallerThread;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.Dispatcher;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.HashSlots;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import org.jspecify.annotations.Nullable;

/** Takes a script's calls through the checks that apply inside scripts, and to the dispatcher. */
final class CommandBridge {
    /** The interpreter's steps that a command counts as, so that a loop of slow commands is soon noticed. */
    private static final int STEPS_PER_COMMAND = 20;

    private static final int WRITES_PER_HEAP_CHECK = 16;

    private static final String DENIAL = "NOPERM ";
    private static final int REMEMBERED_NAMES = 512;
    private static final int SCRATCH_BYTES = 4096;
    private static final int MAX_COPIED_BYTES = 128;
    private static final int NOSCRIPT_BIT = Flag.NOSCRIPT.bit();
    private static final double MAX_EXACT_INTEGER = 0x1p62;

    private final Engine engine;
    private final Dispatcher dispatcher;
    private final Admission admission;
    private final Session session;
    private final Args args = new Args();
    /** Copying a short argument here is cheaper than the collector's barrier for pointing a view at a new array. */
    private final byte[] scratch = new byte[SCRATCH_BYTES];

    private final @Nullable Object[] names = new Object[REMEMBERED_NAMES];
    private final @Nullable Command[] commands = new Command[REMEMBERED_NAMES];
    private boolean holdsLargeArguments;

    CommandBridge(Engine engine, Session session) {
        this.engine = engine;
        this.dispatcher = engine.dispatcher();
        this.admission = engine.admission();
        this.session = session;
    }

    /** Refuses a script, before it starts, for what its flags say that it may do. */
    void admit(Routine routine, Args request, boolean readOnlyForm) {
        if (routine.declares(ScriptFlag.NO_CLUSTER) && engine.mode() == Mode.CLUSTER) {
            throw Errors.of("Can not run script on cluster, 'no-cluster' flag is set.");
        }
        if (readOnlyForm && !routine.declares(ScriptFlag.NO_WRITES)) {
            throw Errors.of("Can not execute a script with write flag using *_ro command.");
        }
        if (admission.hasGates()) {
            Command whole = Command.standIn("script", Routine.commandFlags(0, routine.flags()));
            admission.check(Checkpoint.SCRIPT, session, whole, request);
        }
    }

    @Nullable
    Object call(ScriptRun run, LuaFrame frame, @Nullable Object[] values, boolean raises) {
        frame.work(STEPS_PER_COMMAND);
        String fault = convert(values);
        if (fault != null) {
            return failed(frame, ReplyTables.error(fault), raises);
        }
        LuaReply reply = new LuaReply(frame, session.resp3());
        Command command = find(values[0]);
        try {
            execute(run, check(run, command), reply);
        } catch (CommandException refusal) {
            dispatcher.reject(command, reply, refusal.reply());
        } finally {
            releaseArguments();
        }
        Object result = reply.toLua();
        return reply.isError() ? failed(frame, result, raises) : result;
    }

    boolean isPermitted(LuaFrame frame, @Nullable Object[] values) {
        String fault = convert(values);
        if (fault != null) {
            throw frame.raise(ReplyTables.error(fault));
        }
        Command command = engine.commands().find(args);
        if (command == null || !command.accepts(args.count())) {
            String invalid = "Invalid command passed to ";
            String problem = command == null ? invalid : engine.dialect().pick("Wrong number of args for ", invalid);
            throw ReplyTables.failure(frame, problem + engine.dialect().luaTable() + ".acl_check_cmd()");
        }
        return engine.authentication().policy().permits(session, command, args);
    }

    /**
     * Finds a command. Its name is nearly always a constant of the script, which knows its hash, so the lookup is
     * cached.
     */
    private @Nullable Command find(@Nullable Object name) {
        int slot = requireNonNull(name).hashCode() & (REMEMBERED_NAMES - 1);
        if (names[slot] == name || name.equals(names[slot])) {
            return commands[slot];
        }
        Command command = engine.commands().find(args);
        if (command != null && command.parent() == null && command.subcommands().isEmpty()) {
            names[slot] = name;
            commands[slot] = command;
        }
        return command;
    }

    private static @Nullable Object failed(LuaFrame frame, @Nullable Object error, boolean raises) {
        if (raises) {
            throw frame.raise(error);
        }
        return error;
    }

    private void execute(ScriptRun run, Command command, LuaReply reply) {
        boolean hidden = !(run.logged && run.replicated) && engine.journal().isActive();
        if (hidden) {
            engine.journal().recordFor(run.logged, run.replicated);
        }
        try {
            if (CallerThread.needsServerThread(command.flagBits())) {
                engine.callerThread().onServerThread(() -> {
                    dispatcher.call(session, command, args, reply);
                    return reply;
                });
            } else {
                dispatcher.call(session, command, args, reply);
            }
        } finally {
            if (hidden) {
                engine.journal().suspend(false);
            }
        }
    }

    private Command check(ScriptRun run, @Nullable Command command) {
        if (command == null) {
            throw Errors.of("Unknown " + engine.dialect().pick("Redis ", "") + "command called from script");
        }
        if (!command.accepts(args.count())) {
            throw Errors.of(
                    "Wrong number of args calling " + engine.dialect().pick("Redis ", "") + "command from script");
        }
        if ((command.flagBits() & NOSCRIPT_BIT) != 0) {
            throw Errors.of("This " + engine.dialect().title() + " command is not allowed from script");
        }
        boolean writes = command.isWrite();
        if (admission.hasGates()) {
            askGates(run, command);
        }
        if (run.readOnly && (writes || command.has(Flag.MAY_REPLICATE))) {
            throw Errors.of("Write commands are not allowed from read-only scripts.");
        }
        if (writes) {
            if (run.hasWritten) {
                engine.journal().mustFinishUnit();
            }
            guardHeap(run, command);
            run.hasWritten = true;
        }
        return command;
    }

    /**
     * A script that has written may pass {@code maxmemory}, and is stopped only if its data outgrows the heap. Its waste is
     * compacted on the way, and effects that would crowd out the data are given up for a snapshot.
     */
    private void guardHeap(ScriptRun run, Command command) {
        run.uncheckedWrites += holdsLargeArguments ? WRITES_PER_HEAP_CHECK / 2 : 1;
        if (run.uncheckedWrites < WRITES_PER_HEAP_CHECK) {
            return;
        }
        engine.keyspace().compact();
        long excess = engine.keyspace().usedBytes() - engine.memory().dataCeiling();
        if (excess > 0 && command.has(Flag.DENYOOM) && !engine.keyspace().isReplaying()) {
            run.uncheckedWrites = WRITES_PER_HEAP_CHECK;
            throw new CommandException("OOM the script's writes do not fit in the heap.");
        }
        if (Math.min(0, excess) + engine.journal().heldBytes() > engine.memory().requestBytes() / 2) {
            engine.journal().loseUnit();
        }
        run.uncheckedWrites = excess > 0 ? WRITES_PER_HEAP_CHECK : 0;
    }

    private void askGates(ScriptRun run, Command command) {
        try {
            admission.check(Checkpoint.SCRIPT_CALL, session, command, args);
        } catch (CommandException refusal) {
            throw refusal.reply().startsWith(DENIAL)
                    ? Errors.of("ACL failure in script: " + refusal.reply().substring(DENIAL.length()))
                    : refusal;
        }
        if (engine.mode() == Mode.CLUSTER) {
            keepToOneSlot(run, command);
        }
        // Once a script has written it must be able to finish, or it would not be atomic.
        if (!run.hasWritten) {
            if (command.has(Flag.DENYOOM) && run.routine.flags() == null) {
                admission.check(Checkpoint.SCRIPT_GROWTH, session, command, args);
            }
            if (!run.readOnly || !command.has(Flag.WRITE)) {
                admission.check(Checkpoint.SCRIPT_BEFORE_WRITE, session, command, args);
            }
        }
    }

    /** A script without flags may use any slot of its node. */
    private void keepToOneSlot(ScriptRun run, Command command) {
        int slot = HashSlots.of(command, args);
        if (slot == HashSlots.NONE
                || run.routine.flags() == null
                || run.routine.declares(ScriptFlag.ALLOW_CROSS_SLOT_KEYS)) {
            return;
        }
        if (run.slot == HashSlots.NONE) {
            run.slot = run.request.longAt(2) > 0 ? HashSlots.of(run.request.at(3)) : slot;
        }
        if (run.slot != slot) {
            throw Errors.of("Script attempted to access keys that do not hash to the same slot");
        }
    }

    /** Fills {@link #args}, or returns what is wrong with the values. */
    private @Nullable String convert(@Nullable Object[] values) {
        args.clear();
        int used = 0;
        for (Object value : values) {
            if (value instanceof LuaString string) {
                byte[] bytes = string.bytes();
                if (bytes.length <= MAX_COPIED_BYTES && used <= SCRATCH_BYTES - MAX_COPIED_BYTES) {
                    System.arraycopy(bytes, 0, scratch, used, bytes.length);
                    args.add(scratch, used, bytes.length);
                    used += bytes.length;
                } else {
                    args.add(bytes, 0, bytes.length);
                    holdsLargeArguments |= bytes.length > SCRATCH_BYTES;
                }
            } else if (!(value instanceof Double number)) {
                return "ERR " + engine.dialect().pick("Lua redis lib command", "Command")
                        + " arguments must be strings or integers";
            } else if (used <= SCRATCH_BYTES - Doubles.MAX_LENGTH) {
                used = addNumber(number, scratch, used);
            } else {
                addNumber(number, new byte[Doubles.MAX_LENGTH], 0);
            }
        }
        return values.length == 0
                ? "ERR Please specify at least one argument for this "
                        + engine.dialect().pick("redis lib call", "call")
                : null;
    }

    private int addNumber(double number, byte[] target, int at) {
        long whole = (long) number;
        int end = (double) whole == number && Math.abs(number) <= MAX_EXACT_INTEGER
                ? Numbers.write(whole, target, at)
                : Doubles.write(number, target, at);
        args.add(target, at, end - at);
        return end;
    }

    private void releaseArguments() {
        if (holdsLargeArguments) {
            holdsLargeArguments = false;
            args.release();
        }
    }
}
