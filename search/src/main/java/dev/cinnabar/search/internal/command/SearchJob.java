package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Replies;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.keys.Projection;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.match.Criteria;
import dev.cinnabar.search.internal.match.Finder;
import dev.cinnabar.search.internal.match.Hit;
import dev.cinnabar.search.internal.match.Matches;
import dev.cinnabar.search.internal.query.Filters;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.server.extension.CommandHandler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** FT.SEARCH. */
final class SearchJob implements QueryJob {
    /** The name under which the sort value is loaded. It is a lone surrogate, so that no attribute can have it. */
    private static final String SORT_KEY = "\uD800";

    private final QueryOptions options;
    private final Highlighting highlighting = new Highlighting();
    private final List<Node> filters = new ArrayList<>();
    /** What RETURN asked for, by the name that it gets. */
    private final Map<String, String> returned = new LinkedHashMap<>();

    private final Criteria criteria;
    private final Projection projection;
    private boolean withContent = true;
    private boolean withScores;
    private boolean withSortKeys;
    private Finder.@Nullable Order order;
    private int offset;
    private int limit = 10;
    private Matches matches = Matches.NONE;

    SearchJob(QueryOptions options, Arguments arguments, Settings settings) {
        this.options = options;
        String query = arguments.text("the query");
        while (arguments.hasNext()) {
            if (!parseOption(arguments) && !options.parseOption(arguments) && !highlighting.parseOption(arguments)) {
                throw arguments.unknown();
            }
        }
        if (Math.max(offset, limit) > settings.maxSearchResults().get()) {
            throw Errors.of(
                    "LIMIT exceeds maximum of " + settings.maxSearchResults().get());
        }
        criteria = options.criteria(options.parse(query, filters));
        Schema schema = criteria.schema();
        highlighting.check(schema);
        projection = new Projection(schema, options.dialect, false);
        Set<String> distances = criteria.root().distanceNames();
        if (order != null && !distances.contains(order.name())) {
            Attribute attribute = schema.find(order.name());
            if (attribute == null) {
                throw Errors.notLoaded(order.name());
            }
            if (attribute.type() == Attribute.Type.VECTOR || attribute.type() == Attribute.Type.GEOSHAPE) {
                throw Errors.unsupported("SORTBY on a " + attribute.type() + " field");
            }
            if (withSortKeys) {
                projection.add(order.name(), SORT_KEY);
            }
        }
        if (withContent && returned.isEmpty()) {
            projection.addAll();
        }
        returned.forEach((name, source) -> {
            if (withContent && !distances.contains(source)) {
                projection.add(source, name);
            }
        });
    }

    private boolean parseOption(Arguments arguments) {
        if (arguments.accept("LIMIT")) {
            offset = arguments.size("LIMIT");
            limit = arguments.size("LIMIT");
        } else if (arguments.accept("RETURN")) {
            Arguments fields = arguments.counted("RETURN");
            withContent &= fields.hasNext();
            while (fields.hasNext()) {
                String source = fields.text("RETURN");
                returned.put(fields.accept("AS") ? fields.text("AS") : source, source);
            }
        } else if (arguments.accept("SORTBY")) {
            String name = arguments.text("SORTBY");
            order = new Finder.Order(
                    name.startsWith("@") ? name.substring(1) : name,
                    !arguments.accept("ASC") && arguments.accept("DESC"));
        } else if (arguments.accept("NOCONTENT")) {
            withContent = false;
        } else if (arguments.accept("WITHSCORES")) {
            withScores = true;
        } else if (arguments.accept("WITHSORTKEYS")) {
            withSortKeys = true;
        } else if (arguments.accept("FILTER")) {
            filters.add(Filters.range(
                    field(arguments, "FILTER", Attribute.Type.NUMERIC),
                    arguments.text("FILTER"),
                    arguments.text("FILTER")));
        } else if (arguments.accept("GEOFILTER")) {
            Attribute field = field(arguments, "GEOFILTER", Attribute.Type.GEO);
            filters.add(Filters.circle(
                    field,
                    Stream.generate(() -> arguments.text("GEOFILTER")).limit(4).toList()));
        } else {
            // The total is always counted exactly, so neither option changes anything.
            return arguments.accept("WITHCOUNT") || arguments.accept("WITHOUTCOUNT");
        }
        return true;
    }

    private Attribute field(Arguments arguments, String option, Attribute.Type type) {
        String name = arguments.text(option);
        Attribute field = options.index.schema().find(name);
        if (field == null || field.type() != type) {
            throw Errors.badArgument(option, Errors.quote(name) + " is not a " + type + " field");
        }
        return field;
    }

    @Override
    public Node root() {
        return criteria.root();
    }

    @Override
    public int form() {
        return Objects.hash(
                criteria.root().form(),
                order,
                withScores,
                criteria.language(),
                Long.numberOfLeadingZeros((long) offset + limit));
    }

    @Override
    public List<String> search(View view, Deadline deadline) throws IOException {
        matches = new Finder(view, criteria, deadline).page(order, offset, limit, withScores);
        return matches.keys();
    }

    @Override
    public Projection projection() {
        return projection;
    }

    @Override
    public boolean finishesSlowly(int keys) {
        return keys > 200 || (keys > 0 && highlighting.isOn());
    }

    @Override
    public CommandHandler finish(List<Row> rows, Deadline deadline) throws IOException {
        if (highlighting.isOn()) {
            highlighting.apply(rows, returned, criteria, deadline);
        }
        List<@Nullable Object> sortKeys = new ArrayList<>();
        List<Map<Object, @Nullable Object>> contents = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Hit hit = matches.hits().get(i);
            sortKeys.add(withSortKeys ? sortKey(hit, rows.get(i).values().remove(SORT_KEY)) : null);
            contents.add(content(hit, rows.get(i)));
        }
        return (call, reply) ->
                Replies.write(reply, reply.resp3() ? asMaps(sortKeys, contents) : asArray(sortKeys, contents));
    }

    private @Nullable Object sortKey(Hit hit, @Nullable Object value) {
        if (order == null) {
            return null;
        }
        Double distance = hit.distances().get(order.name());
        Attribute attribute = criteria.schema().find(order.name());
        if (distance != null || value == null || attribute == null) {
            return distance == null ? null : "#" + Numbers.format(distance);
        }
        String text = Values.text(value);
        return (attribute.type() == Attribute.Type.NUMERIC ? "#" : "$")
                + (attribute.sortsInLowerCase() ? Strings.lower(text) : text);
    }

    private Map<Object, @Nullable Object> content(Hit hit, Row row) {
        if (hit.distances().isEmpty()) {
            return row.values();
        }
        Map<Object, @Nullable Object> content = new LinkedHashMap<>();
        if (returned.isEmpty()) {
            hit.distances().forEach((name, distance) -> content.put(name, Numbers.format(distance)));
        }
        returned.forEach((name, source) -> {
            Double distance = hit.distances().get(source);
            if (distance != null) {
                content.put(name, Numbers.format(distance));
            }
        });
        row.values().forEach(content::putIfAbsent);
        return content;
    }

    private Object asArray(List<@Nullable Object> sortKeys, List<Map<Object, @Nullable Object>> contents) {
        List<@Nullable Object> flat = new ArrayList<>();
        flat.add(matches.total());
        for (int i = 0; i < contents.size(); i++) {
            Hit hit = matches.hits().get(i);
            flat.add(Strings.bytes(hit.key()));
            if (withScores) {
                flat.add(hit.score());
            }
            if (withSortKeys) {
                flat.add(sortKeys.get(i));
            }
            if (withContent) {
                flat.add(contents.get(i));
            }
        }
        return flat;
    }

    private Object asMaps(List<@Nullable Object> sortKeys, List<Map<Object, @Nullable Object>> contents) {
        List<Object> results = new ArrayList<>();
        for (int i = 0; i < contents.size(); i++) {
            Hit hit = matches.hits().get(i);
            Map<Object, @Nullable Object> result = Replies.map("id", Strings.bytes(hit.key()));
            if (withScores) {
                result.put("score", hit.score());
            }
            if (withSortKeys) {
                result.put("sortkey", sortKeys.get(i));
            }
            if (withContent) {
                result.put("extra_attributes", contents.get(i));
            }
            result.put("values", List.of());
            results.add(result);
        }
        return Replies.results(matches.total(), results);
    }
}
