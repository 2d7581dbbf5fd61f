package dev.cinnabar.search.internal.command;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.aggregate.Pipeline;
import dev.cinnabar.search.internal.aggregate.Scope;
import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.match.Criteria;
import dev.cinnabar.search.internal.match.Finder;
import dev.cinnabar.search.internal.match.Hit;
import dev.cinnabar.search.internal.match.Ranking;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.query.VectorClause;
import dev.cinnabar.search.internal.run.Job;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.VectorSpec;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** FT.HYBRID: a text query and a vector query on one view, fused into one ranking that then goes through a pipeline. */
final class HybridJob implements Job {
    private static final String DISTANCE = "distance";

    private final long startNanos = System.nanoTime();
    private final Fusion fusion = new Fusion();
    private final Pipeline pipeline = new Pipeline();
    private final Criteria text;
    private final Criteria vector;
    private final VectorSpec.Metric metric;
    private final Scope scope;
    private final @Nullable String textScoreName;
    private final @Nullable String vectorScoreName;
    /** Each document's scores by name, the best document first. */
    private List<Map.Entry<String, Map<String, Double>>> fused = List.of();

    HybridJob(QueryOptions options, Arguments arguments) {
        options.dialect = Math.max(2, options.dialect);
        arguments.expect("SEARCH");
        String query = arguments.text("SEARCH");
        if (arguments.accept("SCORER")) {
            options.ranking = Ranking.of(arguments.text("SCORER"));
        }
        textScoreName = scoreName(arguments);
        arguments.expect("VSIM");
        String fieldName = arguments.text("VSIM");
        Attribute field = options.index.schema().find(fieldName.startsWith("@") ? fieldName.substring(1) : fieldName);
        if (field == null || field.type() != Attribute.Type.VECTOR) {
            throw Errors.badArgument("VSIM", Errors.quote(fieldName) + " is not a VECTOR field");
        }
        metric = field.vector().metric();
        String parameter = arguments.text("VSIM");
        boolean range = arguments.accept("RANGE");
        Arguments method = range || arguments.accept("KNN") ? arguments.counted("VSIM") : new Arguments(List.of());
        List<String> filters = new ArrayList<>();
        while (arguments.accept("FILTER")) {
            filters.add(arguments.text("FILTER"));
        }
        vectorScoreName = scoreName(arguments);
        if (arguments.accept("COMBINE")) {
            fusion.parse(arguments);
        }
        while (arguments.hasNext()) {
            // NOSORT allows any order, so the results stay sorted by score.
            if (!pipeline.parseStep(arguments) && !arguments.accept("NOSORT") && !options.parseOption(arguments)) {
                throw arguments.unknown();
            }
        }
        if (!pipeline.isLimited()) {
            pipeline.limit(0, 10);
        }
        byte[] blob = parameter.startsWith("$") ? options.parameters.get(parameter.substring(1)) : null;
        if (blob == null) {
            throw Errors.badArgument("VSIM", "Expected the vector as a $parameter that PARAMS gives");
        }
        text = options.criteria(plain(options, query));
        vector = options.criteria(vectorQuery(
                new VectorClause(field, blob, DISTANCE),
                range,
                method,
                filters.stream().map(filter -> plain(options, filter)).toList()));
        Set<String> given = Stream.of(Scope.SCORE, textScoreName, vectorScoreName, fusion.scoreName)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        scope = new Scope(options.index.schema(), options.dialect, options.parameters, given);
        pipeline.resolve(scope);
    }

    private static @Nullable String scoreName(Arguments arguments) {
        return arguments.accept("YIELD_SCORE_AS") ? arguments.text("YIELD_SCORE_AS") : null;
    }

    private static Node plain(QueryOptions options, String query) {
        Node node = options.parse(query, List.of());
        if (!node.distanceNames().isEmpty()) {
            throw Errors.of("Vector expressions are not allowed in FT.HYBRID's SEARCH or FILTER");
        }
        return node;
    }

    private static Node vectorQuery(VectorClause clause, boolean range, Arguments method, List<Node> filters) {
        int k = 10;
        double radius = -1;
        while (method.hasNext()) {
            if (!range && method.accept("K")) {
                k = method.size("K");
            } else if (range && method.accept("RADIUS")) {
                radius = method.number("RADIUS", 0, Double.POSITIVE_INFINITY);
            } else if (method.peek().equals(range ? "EPSILON" : "EF_RUNTIME")) {
                clause.set(method.text("VSIM"), method.text("VSIM"));
            } else {
                throw method.unknown();
            }
        }
        if (!range) {
            return new Node.Nearest(filters.isEmpty() ? new Node.All() : new Node.And(filters), clause, k);
        }
        if (radius < 0) {
            throw Errors.badArgument("RANGE", "Expected RADIUS");
        }
        return new Node.And(Stream.concat(Stream.of(new Node.VectorRange(clause, radius)), filters.stream())
                .toList());
    }

    @Override
    public int form() {
        return 0;
    }

    @Override
    public List<String> search(View view, Deadline deadline) throws IOException {
        Map<String, Map<String, Double>> scores = new LinkedHashMap<>();
        add(
                scores,
                new Finder(view, text, deadline)
                        .page(null, 0, fusion.window, true)
                        .hits(),
                true);
        add(
                scores,
                new Finder(view, vector, deadline)
                        .page(new Finder.Order(DISTANCE, false), 0, fusion.window, false)
                        .hits(),
                false);
        fused = scores.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                        document -> -document.getValue().getOrDefault(Scope.SCORE, 0.0)))
                .toList();
        return fused.stream().map(Map.Entry::getKey).toList();
    }

    private void add(Map<String, Map<String, Double>> scores, List<Hit> hits, boolean ofText) {
        String name = ofText ? textScoreName : vectorScoreName;
        for (int place = 0; place < hits.size(); place++) {
            Hit hit = hits.get(place);
            double score = ofText
                    ? hit.score()
                    : similarity(requireNonNull(hit.distances().get(DISTANCE)));
            Map<String, Double> named = scores.computeIfAbsent(hit.key(), key -> new LinkedHashMap<>());
            named.merge(Scope.SCORE, fusion.share(ofText, place, score), Double::sum);
            if (name != null) {
                named.put(name, score);
            }
        }
    }

    /** Turns a distance into a score that is 1 for the same vector and falls towards 0. */
    private double similarity(double distance) {
        return metric == VectorSpec.Metric.L2 ? 1 / (1 + distance) : 1 - distance / 2;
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
            Row row = rows.get(i);
            Object key = Strings.textOrBytes(Strings.bytes(fused.get(i).getKey()));
            (pipeline.hasLoad() ? scope.keyNames() : List.of(Scope.KEY)).forEach(name -> row.put(name, key));
            fused.get(i).getValue().forEach(row::put);
            if (fusion.scoreName != null) {
                row.put(fusion.scoreName, row.get(Scope.SCORE));
            }
        }
        Pipeline.Result result = pipeline.run(rows, rows.size(), deadline);
        if (pipeline.hasLoad() ? !scope.isLoaded(Scope.SCORE) : fusion.scoreName != null) {
            result.rows().forEach(row -> row.values().remove(Scope.SCORE));
        }
        result.rows().forEach(row -> row.values().replaceAll((name, value) -> Values.forReply(value)));
        Object answer = Replies.map(
                "total_results",
                result.total(),
                "results",
                result.rows().stream().map(Row::values).toList(),
                "warnings",
                List.of(),
                "execution_time",
                (System.nanoTime() - startNanos) / 1e6);
        return (call, reply) -> Replies.write(reply, answer);
    }
}
