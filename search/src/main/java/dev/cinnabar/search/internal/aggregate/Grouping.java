package dev.cinnabar.search.internal.aggregate;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.QueryMemory;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** GROUPBY and its reducers. A row with a list belongs to the group of each element. */
final class Grouping {
    private final List<String> keys;
    private final Map<String, Reducer> reducers = new LinkedHashMap<>();

    Grouping(Arguments arguments) {
        keys = arguments.counted("GROUPBY").texts().stream()
                .map(Pipeline::property)
                .toList();
        while (arguments.accept("REDUCE")) {
            String function = arguments.keyword("REDUCE");
            Arguments own = arguments.counted(function);
            String given = new Arguments(own.remaining())
                    .texts().stream().map(Pipeline::property).collect(Collectors.joining(","));
            String name = arguments.accept("AS")
                    ? arguments.text("AS")
                    : "__generated_alias" + Strings.lower(function + given);
            if (keys.contains(name) || reducers.put(name, Reducer.parse(function, own)) != null) {
                throw Errors.of("Property " + Errors.quote(name) + " specified more than once");
            }
        }
    }

    Pipeline.Step resolve(Scope scope) {
        keys.forEach(scope::require);
        reducers.values().forEach(reducer -> reducer.properties().forEach(scope::require));
        scope.group(Stream.concat(keys.stream(), reducers.keySet().stream()).toList());
        return this::apply;
    }

    private List<Row> apply(List<Row> rows, Deadline deadline) {
        Map<List<@Nullable Object>, List<Row>> groups = new LinkedHashMap<>();
        long bytes = 0;
        for (Row row : rows) {
            for (List<@Nullable Object> key : combinations(row, deadline)) {
                bytes += groups.containsKey(key) ? 8 : 200L + 8L * key.size();
                QueryMemory.check(bytes);
                groups.computeIfAbsent(key, absent -> new ArrayList<>()).add(row);
            }
        }
        List<Row> result = new ArrayList<>(groups.size());
        for (Map.Entry<List<@Nullable Object>, List<Row>> group : groups.entrySet()) {
            Row row = new Row();
            for (int i = 0; i < keys.size(); i++) {
                row.put(keys.get(i), group.getKey().get(i));
            }
            reducers.forEach((name, reducer) -> {
                deadline.check();
                row.put(name, reducer.body().of(group.getValue()));
            });
            bytes += row.bytes();
            QueryMemory.check(bytes);
            result.add(row);
        }
        return result;
    }

    private List<List<@Nullable Object>> combinations(Row row, Deadline deadline) {
        List<List<@Nullable Object>> all = List.of(new ArrayList<>());
        for (String key : keys) {
            Object value = row.get(key);
            List<?> choices =
                    value instanceof List<?> list && !list.isEmpty() ? list : Collections.singletonList(value);
            QueryMemory.check((long) all.size() * choices.size() * (64 + 8L * keys.size()));
            List<List<@Nullable Object>> longer = new ArrayList<>();
            for (List<@Nullable Object> start : all) {
                for (Object choice : choices) {
                    deadline.step();
                    List<@Nullable Object> combination = choices.size() == 1 ? start : new ArrayList<>(start);
                    combination.add(choice);
                    longer.add(combination);
                }
            }
            all = longer;
        }
        return all;
    }
}
