package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.aggregate.Pipeline;
import dev.cinnabar.search.internal.aggregate.Scope;
import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.index.Cursors;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.match.Criteria;
import dev.cinnabar.search.internal.match.Finder;
import dev.cinnabar.search.internal.match.Hit;
import dev.cinnabar.search.internal.match.Matches;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.server.extension.CommandHandler;
import dev.cinnabar.server.extension.ReplyWriter;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** FT.AGGREGATE. */
final class AggregateJob implements QueryJob {
    private static final int ROWS_PER_READ = 1000;
    private static final long MAX_IDLE_MILLIS = 300_000;

    private final Index index;
    private final Cursors cursors;
    private final Pipeline pipeline = new Pipeline();
    private final Criteria criteria;
    private final Scope scope;
    private boolean withScores;
    /** The rows per read, or 0 without a cursor. */
    private int cursorCount;

    private long maxIdleMillis = MAX_IDLE_MILLIS;
    private Matches matches = Matches.NONE;

    AggregateJob(QueryOptions options, Arguments arguments, Cursors cursors) {
        index = options.index;
        this.cursors = cursors;
        String query = arguments.text("the query");
        while (arguments.hasNext()) {
            if (!pipeline.parseStep(arguments) && !parseOption(arguments) && !options.parseOption(arguments)) {
                throw arguments.unknown();
            }
        }
        criteria = options.criteria(options.parse(query, List.of()));
        Set<String> given = criteria.root().distanceNames();
        if (withScores) {
            given.add(Scope.SCORE);
        }
        scope = new Scope(criteria.schema(), options.dialect, options.parameters, given);
        pipeline.resolve(scope);
    }

    private boolean parseOption(Arguments arguments) {
        if (arguments.accept("ADDSCORES")) {
            withScores = true;
        } else if (arguments.accept("WITHCURSOR")) {
            cursorCount = ROWS_PER_READ;
        } else if (cursorCount > 0 && arguments.accept("COUNT")) {
            cursorCount = Math.max(1, arguments.size("COUNT"));
        } else if (cursorCount > 0 && arguments.accept("MAXIDLE")) {
            maxIdleMillis = Math.min(MAX_IDLE_MILLIS, arguments.integer("MAXIDLE", 1, Long.MAX_VALUE));
        } else {
            return arguments.accept("WITHCOUNT") || arguments.accept("WITHOUTCOUNT");
        }
        return true;
    }

    @Override
    public Node root() {
        return criteria.root();
    }

    @Override
    public int form() {
        return 0;
    }

    @Override
    public List<String> search(View view, Deadline deadline) throws IOException {
        Matches all = new Finder(view, criteria, deadline).all(withScores);
        matches = new Matches(
                all.total(), all.hits().subList(0, Math.min(all.hits().size(), pipeline.documentsNeeded())));
        return matches.keys();
    }

    @Override
    public Projection projection() {
        return scope.projection();
    }

    @Override
    public boolean finishesSlowly(int keys) {
        return keys > 0;
    }

    @Override
    public CommandHandler finish(List<Row> rows, Deadline deadline) {
        for (int i = 0; i < rows.size(); i++) {
            Hit hit = matches.hits().get(i);
            Row row = rows.get(i);
            scope.keyNames().forEach(name -> row.put(name, Strings.textOrBytes(Strings.bytes(hit.key()))));
            hit.distances().forEach(row::put);
            if (withScores) {
                row.put(Scope.SCORE, hit.score());
            }
        }
        Pipeline.Result result = pipeline.run(rows, matches.total(), deadline);
        result.rows().forEach(row -> row.values().replaceAll((name, value) -> Values.forReply(value)));
        if (cursorCount == 0) {
            return (call, reply) -> Replies.write(reply, rows(reply, result.total(), result.rows()));
        }
        Cursors.Cursor cursor = new Cursors.Cursor(index, result.rows(), result.total(), cursorCount, maxIdleMillis);
        return (call, reply) -> write(reply, cursors.open(cursor, index.host().now()));
    }

    static void write(ReplyWriter reply, Cursors.Batch batch) {
        Replies.write(reply, List.of(rows(reply, batch.total(), batch.rows()), batch.cursor()));
    }

    private static Object rows(ReplyWriter reply, long total, List<Row> rows) {
        if (reply.resp3()) {
            return Replies.results(
                    total,
                    rows.stream()
                            .map(row -> Replies.map("extra_attributes", row.values(), "values", List.of()))
                            .toList());
        }
        return Stream.concat(Stream.of(total), rows.stream().map(Row::values)).toList();
    }
}
