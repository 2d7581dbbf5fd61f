package dev.cinnabar.search.internal.command;

import static dev.cinnabar.server.extension.CommandSpec.Flag.READONLY;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.index.Catalog;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.query.Explanation;
import dev.cinnabar.search.internal.run.Execution;
import dev.cinnabar.search.internal.run.Job;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.Registry;
import dev.cinnabar.server.extension.ReplyWriter;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** The commands that read an index. */
final class QueryCommands {
    private static final String SHARED =
            "[TIMEOUT <timeout:int>] [PARAMS <nargs:int> (<name> <value>) ...] [DIALECT <dialect:int>]";
    private static final String STEPS = "[LOAD <count:int> <field> ...]"
            + " [GROUPBY <nargs:int> <property> ... [REDUCE <function> <nargs:int> [<arg> ...] [AS <name>]] ...] ..."
            + " [SORTBY <nargs:int> (<property> [ASC|DESC]) ... [MAX <num:int>]] [APPLY <expression> AS <name>] ..."
            + " [FILTER <filter>] [LIMIT <offset:int> <num:int>] ";

    private final Catalog catalog;
    private final Settings settings;

    QueryCommands(Catalog catalog, Settings settings) {
        this.catalog = catalog;
        this.settings = settings;
    }

    void declare(Registry registry) {
        Commands.add(
                        registry,
                        "ft.search",
                        -3,
                        "Searches an index",
                        "<index> <query> [NOCONTENT] [VERBATIM] [NOSTOPWORDS] [WITHSCORES] [WITHSORTKEYS]"
                                + " [FILTER <field> <min:double> <max:double>] ..."
                                + " [GEOFILTER <field> <lon:double> <lat:double> <radius:double> (M|KM|MI|FT)] ..."
                                + " [INKEYS <count:int> <name> ...] [INFIELDS <count:int> <field> ...]"
                                + " [RETURN <count:int> (<identifier> [AS <property>]) ...]"
                                + " [SUMMARIZE [FIELDS <count:int> <field> ...] [FRAGS <num:int>] [LEN <words:int>] [SEPARATOR <separator>]]"
                                + " [HIGHLIGHT [FIELDS <count:int> <field> ...] [TAGS <open> <close>]]"
                                + " [SLOP <slop:int>] [INORDER] [LANGUAGE <language>] [SCORER <scorer>]"
                                + " [SORTBY <field> [ASC|DESC]] [LIMIT <offset:int> <num:int>] " + SHARED,
                        READONLY)
                .run(running((options, arguments) -> new SearchJob(options, arguments, settings)));
        Commands.add(
                        registry,
                        "ft.aggregate",
                        -3,
                        "Groups, transforms and sorts what a query finds",
                        "<index> <query> [VERBATIM] [ADDSCORES] " + STEPS
                                + "[WITHCURSOR [COUNT <rows:int>] [MAXIDLE <idle:int>]] " + SHARED,
                        READONLY)
                .run(running((options, arguments) -> new AggregateJob(options, arguments, catalog.cursors())));
        Commands.add(
                        registry,
                        "ft.hybrid",
                        -7,
                        "Ranks documents by both text and a vector",
                        "<index> SEARCH <query> [SCORER <scorer>] [YIELD_SCORE_AS <name>] VSIM <field> <vector>"
                                + " [KNN <count:int> K <k:int> [EF_RUNTIME <ef:int>]|RANGE <count:int> RADIUS <radius:double> [EPSILON <epsilon:double>]]"
                                + " [FILTER <filter>] [YIELD_SCORE_AS <name>] [COMBINE (RRF|LINEAR) <count:int> [<name> <value>] ...] "
                                + STEPS + SHARED,
                        READONLY)
                .run(running(HybridJob::new));
        Commands.add(
                        registry,
                        "ft.profile",
                        -5,
                        "Runs a query and reports where its time went",
                        "<index> (SEARCH|AGGREGATE) [LIMITED] QUERY <query> [<option> ...]",
                        READONLY)
                .run(running(this::profile));
        Commands.add(
                        registry,
                        "ft.spellcheck",
                        -3,
                        "Suggests corrections for the words of a query",
                        "<index> <query> [DISTANCE <distance:int>] [TERMS (INCLUDE|EXCLUDE) <dictionary>] ... [DIALECT <dialect:int>]",
                        READONLY)
                .run(running((options, arguments) -> new VocabularyJob(
                        options.index.schema(), new SpellCheck(options, arguments, catalog.dictionaries()))));
        Commands.add(registry, "ft.tagvals", 3, "Returns the values of a tag field", "<index> <field>", READONLY)
                .run(running(QueryCommands::tagValues));
        Commands.add(
                        registry,
                        "ft.explain",
                        -3,
                        "Shows how a query is understood",
                        "<index> <query> " + SHARED,
                        READONLY)
                .run((call, reply) -> reply.bulk(explain(call)));
        Commands.add(
                        registry,
                        "ft.explaincli",
                        -3,
                        "Shows how a query is understood, line by line",
                        "<index> <query> " + SHARED,
                        READONLY)
                .run((call, reply) -> Replies.write(reply, explain(call).lines().toList()));
        Commands.add(
                        registry,
                        "ft.cursor|read",
                        -4,
                        "Returns more rows of an aggregation",
                        "<index> <cursor:int> [COUNT <rows:int>]",
                        READONLY)
                .run(this::readCursor);
        Commands.add(registry, "ft.cursor|del", 4, "Ends a cursor", "<index> <cursor:int>", READONLY)
                .run((call, reply) -> {
                    catalog.cursors().delete(Access.index(catalog, call, 2), call.longAt(3));
                    reply.ok();
                });
    }

    private CommandHandler running(BiFunction<QueryOptions, Arguments, Job> parser) {
        return (call, reply) -> {
            QueryOptions options = new QueryOptions(Access.index(catalog, call, 1), settings);
            Job job = parser.apply(options, Arguments.of(call, 2));
            Execution.run(call, reply, options.index, job, options.timeoutMillis);
        };
    }

    private Job profile(QueryOptions options, Arguments arguments) {
        long start = System.nanoTime();
        String kind = arguments.keyword("FT.PROFILE");
        // LIMITED leaves out the terms that a pattern expands to. Our profile never lists them.
        arguments.accept("LIMITED");
        arguments.expect("QUERY");
        return new ProfiledJob(
                switch (kind) {
                    case "SEARCH" -> new SearchJob(options, arguments, settings);
                    case "AGGREGATE" -> new AggregateJob(options, arguments, catalog.cursors());
                    default -> throw Errors.unsupported("FT.PROFILE " + Errors.quote(kind));
                },
                start);
    }

    private static Job tagValues(QueryOptions options, Arguments arguments) {
        Attribute field = options.index.schema().find(arguments.text("the field"));
        if (field == null || field.type() != Attribute.Type.TAG) {
            throw Errors.of(field == null ? "No such field" : "Not a tag field");
        }
        return new VocabularyJob(options.index.schema(), (vocabulary, deadline) -> {
            Set<String> tags = vocabulary
                    .find(List.of(field), TermPattern.starred(false, "", true))
                    .keySet();
            return (call, reply) -> Replies.write(reply, tags);
        });
    }

    private String explain(Call call) {
        QueryOptions options = new QueryOptions(Access.index(catalog, call, 1), settings);
        return Explanation.of(new SearchJob(options, Arguments.of(call, 2), settings).root());
    }

    private void readCursor(Call call, ReplyWriter reply) {
        Index index = Access.index(catalog, call, 2);
        Arguments arguments = Arguments.of(call, 4);
        int count = arguments.accept("COUNT") ? arguments.size("COUNT") : 0;
        arguments.expectEnd();
        AggregateJob.write(
                reply,
                catalog.cursors()
                        .read(index, call.longAt(3), count, index.host().now()));
    }
}
