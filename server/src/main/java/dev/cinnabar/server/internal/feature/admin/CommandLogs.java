package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Origin;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.SlowCalls;
import dev.cinnabar.server.internal.engine.Stopwatch;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.concurrent.TimeUnit;

/** SLOWLOG and COMMANDLOG. */
public final class CommandLogs implements CommandFamily, LatencyListener {
    /** With a lower threshold even a quick command may belong in the log, so each must be timed. */
    private static final long QUICK_MICROS = 100;

    private final Engine engine;
    private final CommandLog slow;
    private final CommandLog largeRequests;
    private final CommandLog largeReplies;
    private final Setting<Integer> maxWords;
    private final Setting<Long> maxWordBytes;
    private final SlowCalls slowCalls = new SlowCalls();
    private long slowNanos;
    private long largeRequestBytes;
    private long largeReplyBytes;

    public CommandLogs(Engine engine) {
        this.engine = engine;
        Config config = engine.config();
        Runnable apply = this::apply;
        maxWords = config.integer("slowlog-entry-max-argc", RedactedArgs.MAX_WORDS, 2, Integer.MAX_VALUE);
        maxWordBytes = config.memory("slowlog-entry-max-string-len", RedactedArgs.MAX_WORD_BYTES, 1, Long.MAX_VALUE);
        slow = new CommandLog(
                config,
                "commandlog-execution-slower-than slowlog-log-slower-than",
                10_000,
                "commandlog-slow-execution-max-len slowlog-max-len",
                apply);
        largeRequests = new CommandLog(
                config, "commandlog-request-larger-than", 1 << 20, "commandlog-large-request-max-len", apply);
        largeReplies = new CommandLog(
                config, "commandlog-reply-larger-than", 1 << 20, "commandlog-large-reply-max-len", apply);
        engine.lifecycle().onStart(apply);
        engine.stats().onReset(slowCalls::reset);
        engine.info().add(Info.Section.STATS, fields -> {
            if (engine.dialect().countsSlowCommands()) {
                fields.add("slowlog_commands_count", slowCalls.count());
                fields.add("slowlog_commands_time_ms_max", slowCalls.maxMillis());
                fields.add("slowlog_commands_time_ms_sum", slowCalls.totalMillis());
            }
        });
    }

    @Override
    public void measured(Session session, Command command, Args args, long nanos, int replyBytes) {
        if (nanos >= slowNanos && log(slow, session, command, args, nanos / 1000)) {
            slowCalls.add(nanos);
            command.stats().slowCalls().add(nanos);
        }
        long requestBytes = args.requestBytes();
        if (requestBytes >= largeRequestBytes) {
            log(largeRequests, session, command, args, requestBytes);
        }
        if (replyBytes >= largeReplyBytes) {
            log(largeReplies, session, command, args, replyBytes);
        }
    }

    /** Returns whether the command is one that logs take. */
    private boolean log(CommandLog log, Session session, Command command, Args args, long amount) {
        boolean taken = !command.has(Flag.SKIP_COMMANDLOG) && session.origin() != Origin.SERVER;
        if (taken) {
            log.add(
                    session,
                    RedactedArgs.inBrief(engine.config(), command, args, maxWords.get(), maxWordBytes.get()),
                    amount);
        }
        return taken;
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        add(table, "slowlog|get", -2, "Returns the latest slow commands; a count of -1 means all")
                .usage("[<count:int>]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES)
                .run((client, args, reply) -> {
                    if (args.count() > 3) {
                        throw CommandTable.badSubcommand(args);
                    }
                    slow.write(args.count() == 2 ? 10 : count(args), reply);
                });
        add(table, "slowlog|len", 2, "Counts the entries")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SUM_REPLIES)
                .run((client, args, reply) -> reply.integer(slow.size()));
        add(table, "slowlog|reset", 2, "Empties the log")
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .run((client, args, reply) -> {
                    slow.clear();
                    reply.ok();
                });
        String kinds = "(SLOW|LARGE-REQUEST|LARGE-REPLY)";
        add(table, "commandlog|get", 4, "Returns the latest entries of a log; a count of -1 means all")
                .usage("<count:int> " + kinds)
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES)
                .run((client, args, reply) -> named(args, 3).write(count(args), reply));
        add(table, "commandlog|len", 3, "Counts the entries of a log")
                .usage(kinds)
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SUM_REPLIES)
                .run((client, args, reply) -> reply.integer(named(args, 2).size()));
        add(table, "commandlog|reset", 3, "Empties a log")
                .usage(kinds)
                .tips(Tip.TO_ALL_NODES, Tip.ALL_SUCCEED)
                .run((client, args, reply) -> {
                    named(args, 2).clear();
                    reply.ok();
                });
    }

    private static Command add(CommandTable table, String name, int arity, String summary) {
        return table.add(name, arity, summary).flags(ADMIN, LOADING, STALE);
    }

    private static long count(Args args) {
        return args.longAtLeast(2, -1, Errors.of("count should be greater than or equal to -1"));
    }

    private CommandLog named(Args args, int index) {
        return switch (args.keyword(index)) {
            case "slow" -> slow;
            case "large-request" -> largeRequests;
            case "large-reply" -> largeReplies;
            default -> throw Errors.of("type should be one of the following: slow, large-request, large-reply");
        };
    }

    private void apply() {
        slowNanos = TimeUnit.MICROSECONDS.toNanos(slow.threshold());
        largeRequestBytes = largeRequests.threshold();
        largeReplyBytes = largeReplies.threshold();
        engine.stopwatch()
                .setExact(
                        this,
                        slow.threshold() < QUICK_MICROS
                                || Math.min(largeRequestBytes, largeReplyBytes) < Stopwatch.SMALL_BYTES);
        engine.dispatcher().measure(this, true);
    }
}
