package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Remembers the delays that reached {@code latency-monitor-threshold}: the worst of each second, for each kind of event. */
public final class LatencyMonitor implements CommandFamily, LatencyListener {
    private static final int MAX_SAMPLES = 160;
    private static final int GRAPH_ROWS = 4;

    private record Sample(long second, long millis) {}

    private static final class Series {
        final Deque<Sample> samples = new ArrayDeque<>();
        final LongSummaryStatistics ever = new LongSummaryStatistics();
    }

    private final Engine engine;
    private final Setting<Long> thresholdMillis;
    private final Map<String, Series> events = new TreeMap<>();

    public LatencyMonitor(Engine engine) {
        this.engine = engine;
        thresholdMillis = engine.config()
                .number("latency-monitor-threshold", 0, 0, Long.MAX_VALUE)
                .onChange(this::apply);
        engine.lifecycle().onStart(this::apply);
    }

    @Override
    public void measured(Session session, Command command, Args args, long nanos, int replyBytes) {
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos);
        if (millis >= thresholdMillis.get()) {
            Series series =
                    events.computeIfAbsent(command.has(Flag.FAST) ? "fast-command" : "command", unused -> new Series());
            series.ever.accept(millis);
            long second = session.now() / 1000;
            if (!series.samples.isEmpty() && series.samples.getLast().second == second) {
                millis = Math.max(millis, series.samples.removeLast().millis);
            } else if (series.samples.size() == MAX_SAMPLES) {
                series.samples.removeFirst();
            }
            series.samples.add(new Sample(second, millis));
        }
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        add(table, "latest", 2, "Returns the latest and the worst delay of each event")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SPECIAL_REPLY)
                .run((client, args, reply) -> latest(reply));
        add(table, "history", 3, "Returns the times and delays of an event")
                .usage("<event>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SPECIAL_REPLY)
                .run(this::history);
        add(table, "graph", 3, "Draws the delays of an event")
                .usage("<event>")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SPECIAL_REPLY)
                .run(this::graph);
        add(table, "doctor", 2, "Sums up the delays in words")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SPECIAL_REPLY)
                .run((client, args, reply) -> reply.text(report()));
        add(table, "reset", -2, "Forgets some events, or all")
                .usage("[<event> ...]")
                .tips(Tip.TO_ALL_NODES, Tip.SUM_REPLIES)
                .run((client, args, reply) -> {
                    int before = events.size();
                    if (args.count() == 2) {
                        events.clear();
                    }
                    for (int i = 2; i < args.count(); i++) {
                        events.remove(args.keyword(i));
                    }
                    reply.integer(before - events.size());
                });
    }

    private static Command add(CommandTable table, String name, int arity, String summary) {
        return table.add("latency|" + name, arity, summary).flags(ADMIN, NOSCRIPT, LOADING, STALE);
    }

    private void apply() {
        engine.dispatcher().measure(this, thresholdMillis.get() > 0);
    }

    private void latest(Reply reply) {
        reply.array(events.size());
        events.forEach((name, series) -> {
            reply.array(6);
            reply.bulk(name);
            reply.integer(series.samples.getLast().second);
            reply.integer(series.samples.getLast().millis);
            reply.integer(series.ever.getMax());
            reply.integer(series.ever.getSum());
            reply.integer(series.ever.getCount());
        });
    }

    private void history(Session client, Args args, Reply reply) {
        Deque<Sample> samples = events.getOrDefault(args.text(2), new Series()).samples;
        reply.array(samples.size());
        for (Sample sample : samples) {
            reply.array(2);
            reply.integer(sample.second);
            reply.integer(sample.millis);
        }
    }

    private void graph(Session client, Args args, Reply reply) {
        Series series = events.get(args.text(2));
        if (series == null) {
            throw Errors.of("No samples available for event '" + args.text(2) + "'");
        }
        LongSummaryStatistics shown =
                series.samples.stream().mapToLong(Sample::millis).summaryStatistics();
        StringBuilder graph = new StringBuilder(args.text(2) + " - high " + shown.getMax() + " ms, low "
                + shown.getMin() + " ms (all time high " + series.ever.getMax() + " ms)\n");
        for (int row = GRAPH_ROWS - 1; row >= 0; row--) {
            for (Sample sample : series.samples) {
                graph.append(sample.millis * GRAPH_ROWS > shown.getMax() * row ? '#' : ' ');
            }
            graph.append('\n');
        }
        long age = client.now() / 1000 - series.samples.getFirst().second;
        reply.text(graph + "One column for each second with a delay; the first was " + age + " s ago.\n");
    }

    private String report() {
        if (events.isEmpty()) {
            return thresholdMillis.get() == 0
                    ? "The latency monitor is off. Turn it on with CONFIG SET latency-monitor-threshold <milliseconds>.\n"
                    : "No command has taken " + thresholdMillis.get() + " ms or more.\n";
        }
        StringBuilder report = new StringBuilder();
        events.forEach((name, series) ->
                report.append(name + ": " + series.ever.getCount() + " delays, " + Math.round(series.ever.getAverage())
                        + " ms on average and " + series.ever.getMax() + " ms at worst.\n"));
        return report + "SLOWLOG GET names the slow commands. A delayed fast-command points to a pause of the JVM or"
                + " to a busy machine; -Xlog:gc tells which.\n";
    }
}
