package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Histogram;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.LatencyListener;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** How long each command takes: LATENCY HISTOGRAM, and the percentiles of INFO. */
public final class LatencyStats implements CommandFamily, LatencyListener {
    private static final long FIRST_BOUND_NANOS = 1024;

    private final Engine engine;
    private final Setting<Boolean> enabled;
    private final Setting<List<Double>> percentiles;
    private boolean recording;

    public LatencyStats(Engine engine) {
        this.engine = engine;
        enabled = engine.config().flag("latency-tracking", true).onChange(this::apply);
        percentiles = engine.config()
                .declare(
                        "latency-tracking-info-percentiles",
                        List.of(50.0, 99.0, 99.9),
                        text -> Config.words(text).stream()
                                .map(LatencyStats::parsePercent)
                                .toList(),
                        all -> all.stream().map(LatencyStats::plain).collect(Collectors.joining(" ")))
                .with(Setting.Trait.WORDS);
        engine.lifecycle().onStart(this::apply);
        engine.info().add(Info.Section.LATENCYSTATS, this::describe);
    }

    @Override
    public void measured(Session session, Command command, Args args, long nanos, int replyBytes) {
        command.stats().record(nanos);
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("latency|histogram", -2, "Returns how many calls of each command took up to each duration")
                .usage("[<command> ...]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_NODES, Tip.SPECIAL_REPLY)
                .flags(ADMIN, NOSCRIPT, LOADING, STALE)
                .run(this::histograms);
    }

    private void apply() {
        engine.commands().defined().forEach(command -> command.stats().histogram(recording));
        recording = enabled.get();
        engine.dispatcher().measure(this, recording);
    }

    private Map<String, Histogram> histogramsOf(Collection<Command> commands) {
        Map<String, Histogram> found = new LinkedHashMap<>();
        for (Command command : commands) {
            Histogram histogram = command.stats().histogram(recording);
            if (histogram != null) {
                found.put(command.name(), histogram);
            }
        }
        return found;
    }

    private void describe(Info.Fields fields) {
        if (recording && !percentiles.get().isEmpty()) {
            histogramsOf(engine.commands().defined()).forEach((name, histogram) -> {
                StringJoiner line = new StringJoiner(",");
                for (double percent : percentiles.get()) {
                    double micros = (double) histogram.percentileNanos(percent) / 1000;
                    line.add(String.format(Locale.ROOT, "p%s=%.3f", plain(percent), micros));
                }
                fields.add("latency_percentiles_usec_" + name, line);
            });
        }
    }

    private void histograms(Session client, Args args, Reply reply) {
        List<Command> commands = args.count() == 2 ? engine.commands().defined() : new ArrayList<>();
        for (int i = 2; i < args.count(); i++) {
            Command named = engine.commands().byName(args.text(i));
            if (named != null) {
                commands.add(named);
                commands.addAll(named.subcommands());
            }
        }
        Map<String, Histogram> found = histogramsOf(commands);
        reply.map(found.size());
        found.forEach((name, histogram) -> {
            reply.bulk(name);
            reply.map(2);
            reply.bulk("calls");
            reply.integer(histogram.total());
            reply.bulk("histogram_usec");
            writeCumulative(histogram, reply);
        });
    }

    private static void writeCumulative(Histogram histogram, Reply reply) {
        int deferred = reply.defer();
        int steps = 0;
        for (long bound = FIRST_BOUND_NANOS, shown = 0; shown < histogram.total(); bound *= 2) {
            long below = histogram.countBelow(bound);
            if (below > shown) {
                reply.integer(bound / 1000);
                reply.integer(below);
                shown = below;
                steps++;
            }
        }
        reply.finish(deferred, Reply.Aggregate.MAP, steps);
    }

    private static double parsePercent(String text) {
        double percent = Doubles.parse(Bytes.of(text));
        if (Double.isNaN(percent)) {
            throw new ConfigException("Invalid latency-tracking-info-percentiles parameters");
        }
        if (percent < 0 || percent > 100) {
            throw new ConfigException("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]");
        }
        return percent;
    }

    private static String plain(double percent) {
        return BigDecimal.valueOf(percent).stripTrailingZeros().toPlainString();
    }
}
