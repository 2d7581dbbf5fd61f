package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** EVAL, its variants, and SCRIPT. */
final class ScriptCommands implements CommandFamily {
    private final Scripting scripting;

    ScriptCommands(Scripting scripting) {
        this.scripting = scripting;
    }

    @Override
    public void define(CommandTable table) {
        table.group("scripting", Category.SCRIPTING);
        defineEval(
                table.add("eval", -3, "Runs a Lua script").usage("<script> <numkeys:int> [<key> ...] [<arg> ...]"),
                false);
        defineEval(
                table.add("eval_ro", -3, "Runs a Lua script that may not write")
                        .usage("<script> <numkeys:int> [<key> ...] [<arg> ...]"),
                true);
        defineEvalSha(
                table.add("evalsha", -3, "Runs a cached Lua script")
                        .usage("<sha1> <numkeys:int> [<key> ...] [<arg> ...]"),
                false);
        defineEvalSha(
                table.add("evalsha_ro", -3, "Runs a cached Lua script that may not write")
                        .usage("<sha1> <numkeys:int> [<key> ...] [<arg> ...]"),
                true);

        table.add("script|load", 3, "Caches a script until SCRIPT FLUSH, and returns its SHA-1")
                .usage("<script>")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.STALE)
                .run((client, args, reply) -> {
                    if (!scripting.cache().has(args.at(2))) {
                        scripting.requireRoom();
                    }
                    reply.bulk(scripting.cache().keep(args.at(2)).routine.name());
                });
        table.add("script|exists", -3, "Tells which scripts are cached")
                .usage("<sha1> ...")
                .tips(Tip.TO_ALL_SHARDS, Tip.AND_REPLIES)
                .flags(Flag.NOSCRIPT, Flag.STALE)
                .run((client, args, reply) -> {
                    reply.array(args.count() - 2);
                    for (int i = 2; i < args.count(); i++) {
                        reply.integer(scripting.cache().find(args.at(i)) != null);
                    }
                });
        table.add("script|show", 3, "Returns the source of a cached script")
                .usage("<sha1>")
                .flags(Flag.NOSCRIPT, Flag.STALE)
                .run((client, args, reply) -> reply.bulk(cached(args.at(2)).source));
        table.add("script|flush", -2, "Empties the cache of scripts")
                .usage("[ASYNC|SYNC]")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .flags(Flag.NOSCRIPT, Flag.STALE)
                .run((client, args, reply) -> {
                    if (!hasFlushOptions(args)) {
                        throw Errors.of("SCRIPT FLUSH only support SYNC|ASYNC option");
                    }
                    scripting.flushScripts();
                    reply.ok();
                });
        table.add("script|kill", 2, "Stops a busy script that has not written")
                .tips(Tip.TO_ALL_SHARDS, Tip.ONE_SUCCEEDS)
                .flags(Flag.NOSCRIPT, Flag.ALLOW_BUSY)
                .run((client, args, reply) -> {
                    scripting.runner().kill(Routine.Kind.SCRIPT);
                    reply.ok();
                });
        table.add("script|debug", -3, "Accepts only NO, since there is no debugger")
                .usage("NO")
                .flags(Flag.NOSCRIPT)
                .run((client, args, reply) -> {
                    switch (args.keyword(2)) {
                        case "no" -> reply.ok();
                        case "yes", "sync" -> throw Errors.of("This server has no Lua debugger");
                        default -> throw Errors.of("Use SCRIPT DEBUG YES/SYNC/NO");
                    }
                });
    }

    private void defineEval(Command command, boolean readOnly) {
        runsRoutine(command, readOnly, args -> ScriptCache.declaredFlags(args.at(1)))
                .run((client, args, reply) -> {
                    int keys = keyCount(args, Errors.NOT_AN_INTEGER);
                    ScriptCache cache = scripting.cache();
                    scripting.runner().run(client, cache.use(cache.obtain(args.at(1))), args, keys, readOnly, reply);
                });
    }

    private void defineEvalSha(Command command, boolean readOnly) {
        runsRoutine(command, readOnly, args -> {
                    ScriptCache.Script script = scripting.cache().find(args.at(1));
                    return script == null ? null : script.routine.flags();
                })
                .run((client, args, reply) -> {
                    int keys = keyCount(args, Errors.NOT_AN_INTEGER);
                    Routine routine = scripting.cache().use(cached(args.at(1)));
                    scripting.runner().run(client, routine, args, keys, readOnly, reply);
                });
    }

    private ScriptCache.Script cached(Bytes sha) {
        ScriptCache.Script script = scripting.cache().find(sha);
        if (script == null) {
            throw new CommandException("NOSCRIPT No matching script."
                    + scripting.runner().engine().dialect().pick(" Please use EVAL.", ""));
        }
        return script;
    }

    /** Declares what EVAL, FCALL and their variants have in common. */
    static Command runsRoutine(Command command, boolean readOnly, Function<Args, @Nullable Set<ScriptFlag>> declared) {
        return command.flags(Flag.NOSCRIPT, Flag.SKIP_MONITOR, Flag.NO_MANDATORY_KEYS, Flag.STALE)
                .flags(readOnly ? Flag.READONLY : Flag.MAY_REPLICATE)
                .flagsByRequest(args -> Routine.commandFlags(command.flagBits(), declared.apply(args)))
                .countedKeys(2, readOnly ? KeyAccess.READS : KeyAccess.READS_AND_UPDATES);
    }

    static int keyCount(Args args, CommandException notANumber) {
        long count = Numbers.parse(args.at(2), notANumber);
        if (count > args.count() - 3) {
            throw Errors.TOO_MANY_KEYS;
        }
        if (count < 0) {
            throw Errors.of("Number of keys can't be negative");
        }
        return (int) count;
    }

    static boolean hasFlushOptions(Args args) {
        return args.count() == 2 || (args.count() == 3 && (args.is(2, "sync") || args.is(2, "async")));
    }
}
