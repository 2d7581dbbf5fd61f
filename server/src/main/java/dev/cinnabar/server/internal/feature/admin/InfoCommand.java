package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandStats;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Info.Section;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.engine.SlowCalls;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Database;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/** INFO, and the fields that the engine itself knows. */
public final class InfoCommand implements CommandFamily {
    private final Engine engine;

    public InfoCommand(Engine engine, String version) {
        this.engine = engine;
        Info info = engine.info();
        ServerInfo server = new ServerInfo(engine, version);
        ActivityInfo activity = new ActivityInfo(engine);
        info.add(Section.SERVER, server::server);
        info.add(Section.CLIENTS, activity::clients);
        info.add(Section.STATS, activity::stats);
        info.add(Section.DEBUG, fields -> engine.stats().loop.describeInDetail(fields));
        info.add(Section.CPU, server::cpu);
        info.add(Section.CLUSTER, fields -> fields.add("cluster_enabled", engine.mode() == Mode.CLUSTER ? 1 : 0));
        info.add(Section.JVM, JvmInfo::describe);
        info.add(Section.MODULES, this::modules);
        info.add(Section.COMMANDSTATS, this::commandStats);
        info.add(
                Section.ERRORSTATS,
                fields -> engine.stats()
                        .errorsByCode()
                        .forEach((code, count) -> fields.add("errorstat_" + code, "count=" + count)));
        info.add(Section.KEYSPACE, this::keyspace);
        info.add(Section.KEYSIZES, fields -> KeySizes.describe(engine.keyspace(), fields));
    }

    @Override
    public void define(CommandTable table) {
        table.group("server", Category.DANGEROUS);
        table.add("info", -1, "Describes the server")
                .usage("[<section> ...]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.TO_ALL_SHARDS, Tip.SPECIAL_REPLY)
                .flags(LOADING, STALE)
                .run((client, args, reply) ->
                        reply.text(engine.info().print(sections(args), title -> asksForExtension(args, title))));
    }

    private static boolean asksForExtension(Args args, String title) {
        return IntStream.range(1, args.count())
                .anyMatch(i -> args.is(i, title) || args.is(i, "modules") || args.is(i, "everything"));
    }

    private Set<Section> sections(Args args) {
        Set<Section> everything = EnumSet.complementOf(EnumSet.of(Section.KEYSIZES));
        if (!engine.dialect().listsHotKeysInInfo()) {
            everything.remove(Section.HOTKEYS);
        }
        Set<Section> all = EnumSet.copyOf(everything);
        all.remove(Section.DEBUG);
        Set<Section> usual = EnumSet.copyOf(all);
        usual.removeAll(EnumSet.of(Section.COMMANDSTATS, Section.LATENCYSTATS));

        Set<Section> chosen = EnumSet.noneOf(Section.class);
        for (int i = 1; i < args.count(); i++) {
            String word = args.keyword(i);
            switch (word) {
                case "everything" -> chosen.addAll(everything);
                case "all" -> chosen.addAll(all);
                case "default" -> chosen.addAll(usual);
                default ->
                    Arrays.stream(Section.values())
                            .filter(section -> Config.spell(section).equals(word))
                            .forEach(chosen::add);
            }
        }
        return args.count() == 1 ? usual : chosen;
    }

    private void modules(Info.Fields fields) {
        for (ModuleInfo module : engine.commands().modules()) {
            fields.add(
                    "module",
                    "name=" + module.name() + ",ver=" + module.version()
                            + ",api=1,filters=0,usedby=[],using=[],options=[]");
        }
    }

    private void commandStats(Info.Fields fields) {
        for (Command command : engine.commands().defined()) {
            CommandStats stats = command.stats();
            if (stats.calls() + stats.rejected() + stats.failed() > 0) {
                fields.add(
                        "cmdstat_" + command.name(),
                        String.format(
                                        Locale.ROOT,
                                        "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
                                        stats.calls(),
                                        stats.nanos() / 1000,
                                        stats.nanos() / 1000.0 / (double) Math.max(1, stats.calls()),
                                        stats.rejected(),
                                        stats.failed())
                                + slowCalls(stats.slowCalls()));
            }
        }
    }

    private String slowCalls(SlowCalls calls) {
        return calls.count() == 0 || !engine.dialect().countsSlowCommands()
                ? ""
                : ",slowlog_count=" + calls.count() + ",slowlog_time_ms_sum=" + calls.totalMillis()
                        + ",slowlog_time_ms_max=" + calls.maxMillis();
    }

    private void keyspace(Info.Fields fields) {
        for (int i = 0; i < engine.keyspace().databaseCount(); i++) {
            Database db = engine.keyspace().database(i);
            if (db.size() > 0) {
                fields.add(
                        "db" + i,
                        "keys=" + db.size() + ",expires=" + db.expiringKeys() + ",avg_ttl=" + db.averageTtlMillis()
                                + engine.dialect().pick(",subexpiry=", ",keys_with_volatile_items=")
                                + db.keysWithExpiringFields());
            }
        }
    }
}
