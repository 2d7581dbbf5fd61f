package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import java.util.ArrayList;
import java.util.List;

/** FCALL and FUNCTION. */
final class FunctionCommands implements CommandFamily {
    private final Scripting scripting;
    private final Rdb rdb;

    FunctionCommands(Scripting scripting, Rdb rdb) {
        this.rdb = rdb;
        this.scripting = scripting;
    }

    @Override
    public void define(CommandTable table) {
        table.group("scripting", Category.SCRIPTING);
        defineCall(
                table.add("fcall", -3, "Runs a function").usage("<function> <numkeys:int> [<key> ...] [<arg> ...]"),
                false);
        defineCall(
                table.add("fcall_ro", -3, "Runs a function that may not write")
                        .usage("<function> <numkeys:int> [<key> ...] [<arg> ...]"),
                true);

        table.add("function|load", -3, "Adds a library of functions, and returns its name")
                .usage("[REPLACE] <code>")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.WRITE, Flag.DENYOOM)
                .run(this::load);
        table.add("function|delete", 3, "Removes a library")
                .usage("<library>")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.WRITE)
                .run((client, args, reply) -> {
                    scripting.libraries().remove(args.text(2));
                    changed(client, reply);
                });
        table.add("function|flush", -2, "Removes all libraries")
                .usage("[ASYNC|SYNC]")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.WRITE)
                .run((client, args, reply) -> {
                    if (!ScriptCommands.hasFlushOptions(args)) {
                        throw args.count() > 3
                                ? CommandTable.badSubcommand(args)
                                : Errors.of("FUNCTION FLUSH only supports SYNC|ASYNC option");
                    }
                    scripting.replace(List.of());
                    changed(client, reply);
                });
        table.add("function|dump", 2, "Returns all libraries in the form that FUNCTION RESTORE takes")
                .flags(Flag.NOSCRIPT)
                .run((client, args, reply) -> reply.bulk(dump(scripting.sources())));
        table.add("function|restore", -3, "Adds the libraries that FUNCTION DUMP returned")
                .usage("<payload> [FLUSH|APPEND|REPLACE]")
                .tips(Tip.TO_ALL_SHARDS, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.WRITE, Flag.DENYOOM)
                .run(this::restore);
        table.add("function|list", -2, "Describes the libraries and their functions")
                .usage("[LIBRARYNAME <pattern>] [WITHCODE]")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(Flag.NOSCRIPT)
                .run(this::list);
        table.add("function|stats", 2, "Tells which function is running, and how many there are")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .flags(Flag.NOSCRIPT, Flag.ALLOW_BUSY)
                .run((client, args, reply) -> stats(reply));
        table.add("function|kill", 2, "Stops a busy function that has not written")
                .tips(Tip.TO_ALL_SHARDS, Tip.ONE_SUCCEEDS)
                .flags(Flag.NOSCRIPT, Flag.ALLOW_BUSY)
                .run((client, args, reply) -> {
                    scripting.runner().kill(Routine.Kind.FUNCTION);
                    reply.ok();
                });
    }

    private void defineCall(Command command, boolean readOnly) {
        CommandException badKeyCount = Errors.of("Bad number of keys provided");
        ScriptCommands.runsRoutine(command, readOnly, args -> {
                    Routine function = scripting.libraries().function(args.at(1));
                    return function == null ? null : function.flags();
                })
                .run((client, args, reply) -> {
                    Routine function = scripting.libraries().function(args.at(1));
                    if (function == null) {
                        throw Errors.of("Function not found");
                    }
                    int keys = ScriptCommands.keyCount(args, badKeyCount);
                    scripting.runner().run(client, function, args, keys, readOnly, reply);
                });
    }

    private void load(Session client, Args args, Reply reply) {
        for (int i = 2; i < args.count() - 1; i++) {
            if (!args.is(i, "replace")) {
                throw Errors.unsupported("Unknown option given: " + args.text(i));
            }
        }
        boolean replace = args.count() > 3;
        scripting.requireRoom();
        Library library = scripting.libraries().compile(args.at(args.count() - 1), isTimed(client));
        if (!replace && scripting.libraries().has(library.name())) {
            throw Errors.of("Library '" + library.name() + "' already exists");
        }
        client.requireRoom(reply, Reply.FRAMING_BYTES + (long) library.name().length());
        scripting.libraries().add(List.of(library), replace);
        client.keyspace().countChange();
        reply.bulk(library.name());
    }

    private Bytes dump(List<Bytes> sources) {
        RdbOutput out = rdb.newOutput();
        for (Bytes source : sources) {
            out.writeByte(RdbCode.FUNCTION);
            out.writeString(source);
        }
        return Rdb.seal(out, RdbCode.COMMON_VERSION);
    }

    private void restore(Session client, Args args, Reply reply) {
        if (args.count() > 4) {
            throw CommandTable.badSubcommand(args);
        }
        String policy = args.count() == 4 ? args.keyword(3) : "append";
        if (!List.of("flush", "append", "replace").contains(policy)) {
            throw Errors.unsupported("Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
        }
        List<Bytes> sources = sourcesIn(args.at(2));
        if (client.isJournalled()) { // in the version that every replica reads
            Bytes payload = dump(sources);
            client.engine().journal().reserve(payload.length());
            client.journalAs("FUNCTION", args.at(1), payload, args.count() == 4 ? args.at(3) : Bytes.of("APPEND"));
        }
        if (policy.equals("flush")) {
            scripting.replace(sources, isTimed(client));
        } else {
            scripting.requireRoom();
            Libraries libraries = scripting.libraries();
            libraries.add(libraries.compileAll(sources, isTimed(client)), policy.equals("replace"));
        }
        changed(client, reply);
    }

    private List<Bytes> sourcesIn(Bytes payload) {
        RdbInput in = rdb.unseal(payload);
        if (in == null) {
            throw Errors.unsupported("DUMP payload version or checksum are wrong");
        }
        List<Bytes> sources = new ArrayList<>();
        try {
            while (in.readAhead().length() > 0) {
                if (in.readByte() != RdbCode.FUNCTION) {
                    throw Errors.unsupported("given type is not a function");
                }
                sources.add(in.readString().copy());
            }
        } catch (RdbException e) {
            throw Errors.unsupported("failed loading the given functions payload");
        }
        return sources;
    }

    /** What a primary or the log has accepted must load here too, however slow the machine is just now. */
    private static boolean isTimed(Session client) {
        return !client.isTrusted();
    }

    private static void changed(Session client, Reply reply) {
        client.keyspace().countChange();
        reply.ok();
    }

    private void list(Session client, Args args, Reply reply) {
        boolean withCode = false;
        String pattern = null;
        for (int i = 2; i < args.count(); i++) {
            if (!withCode && args.is(i, "withcode")) {
                withCode = true;
            } else if (pattern != null || !args.is(i, "libraryname")) {
                throw Errors.unsupported("Unknown argument " + args.text(i));
            } else if (++i == args.count()) {
                throw Errors.of("library name argument was not given");
            } else {
                pattern = args.text(i);
            }
        }
        int deferred = reply.defer();
        int count = 0;
        for (Library library : scripting.libraries().all()) {
            if (pattern == null || Glob.matchesName(pattern, library.name())) {
                library.describe(reply, withCode);
                count++;
            }
        }
        reply.finishArray(deferred, count);
    }

    private void stats(Reply reply) {
        ScriptRun run = scripting.runner().running();
        if (run != null && run.routine.kind() == Routine.Kind.SCRIPT) {
            throw Routine.Kind.SCRIPT.busy(scripting.runner().engine().dialect());
        }
        reply.map(2);
        reply.bulk("running_script");
        if (run == null) {
            reply.nil();
        } else {
            reply.map(3);
            reply.bulk("name");
            reply.bulk(run.routine.name());
            reply.bulk("command");
            reply.array(run.request.count());
            for (int i = 0; i < run.request.count(); i++) {
                reply.bulk(run.request.at(i));
            }
            reply.bulk("duration_ms");
            reply.integer(run.elapsedMillis());
        }
        reply.bulk("engines");
        reply.map(1);
        reply.bulk("LUA");
        reply.map(2);
        reply.bulk("libraries_count");
        reply.integer(scripting.libraries().all().size());
        reply.bulk("functions_count");
        reply.integer(scripting.libraries().functionCount());
    }
}
