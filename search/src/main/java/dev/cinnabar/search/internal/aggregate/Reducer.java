package dev.cinnabar.search.internal.aggregate;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out one value from the rows of a group.
 *
 * @param properties those that it reads
 */
record Reducer(List<String> properties, Body body) {
    @FunctionalInterface
    interface Body {
        @Nullable
        Object of(List<Row> rows);
    }

    static Reducer parse(String function, Arguments arguments) {
        Reducer reducer = switch (function) {
            case "COUNT" -> new Reducer(List.of(), rows -> (double) rows.size());
            case "COUNT_DISTINCT", "COUNT_DISTINCTISH" ->
                ofValues(function, arguments, values ->
                        (double) values.distinct().count());
            case "TOLIST" ->
                ofValues(
                        function,
                        arguments,
                        values -> values.flatMap(Reducer::elements).distinct().toList());
            case "SUM" -> ofNumbers(function, arguments, DoubleStream::sum);
            case "MIN" ->
                ofNumbers(function, arguments, numbers -> numbers.min().orElse(Double.POSITIVE_INFINITY));
            case "MAX" ->
                ofNumbers(function, arguments, numbers -> numbers.max().orElse(Double.NEGATIVE_INFINITY));
            case "AVG" ->
                ofNumbers(function, arguments, numbers -> numbers.average().orElse(Double.NaN));
            case "STDDEV" -> ofNumbers(function, arguments, Reducer::deviation);
            case "QUANTILE" -> quantile(arguments);
            case "RANDOM_SAMPLE" -> sample(arguments);
            case "FIRST_VALUE" -> first(arguments);
            default -> throw Errors.unsupported("The reducer " + Errors.quote(function));
        };
        arguments.expectEnd();
        return reducer;
    }

    private static Reducer ofValues(String function, Arguments arguments, Function<Stream<Object>, Object> body) {
        String name = Pipeline.property(arguments.text(function));
        return new Reducer(List.of(name), rows -> body.apply(values(rows, name)));
    }

    private static Reducer ofNumbers(String function, Arguments arguments, ToDoubleFunction<DoubleStream> body) {
        return ofValues(function, arguments, values -> body.applyAsDouble(numbers(values)));
    }

    private static Stream<Object> values(List<Row> rows, String name) {
        return rows.stream().map(row -> row.get(name)).filter(Objects::nonNull);
    }

    private static Stream<?> elements(Object value) {
        return value instanceof List<?> list ? list.stream() : Stream.of(value);
    }

    private static DoubleStream numbers(Stream<Object> values) {
        return values.flatMap(Reducer::elements).mapToDouble(Values::number).filter(number -> !Double.isNaN(number));
    }

    /** The standard deviation of a sample. */
    private static double deviation(DoubleStream numbers) {
        double[] all = numbers.toArray();
        double mean = Arrays.stream(all).average().orElse(0);
        return all.length < 2
                ? 0
                : Math.sqrt(Arrays.stream(all).map(x -> (x - mean) * (x - mean)).sum() / (all.length - 1));
    }

    private static Reducer quantile(Arguments arguments) {
        String name = Pipeline.property(arguments.text("QUANTILE"));
        double quantile = arguments.number("QUANTILE", 0, 1);
        return new Reducer(List.of(name), rows -> {
            double[] sorted = numbers(values(rows, name)).sorted().toArray();
            return sorted.length == 0 ? Double.NaN : sorted[Math.max(0, (int) Math.ceil(quantile * sorted.length) - 1)];
        });
    }

    private static Reducer sample(Arguments arguments) {
        String name = Pipeline.property(arguments.text("RANDOM_SAMPLE"));
        int size = arguments.size("RANDOM_SAMPLE");
        return new Reducer(List.of(name), rows -> {
            List<Object> all = values(rows, name).collect(Collectors.toCollection(ArrayList::new));
            Collections.shuffle(all, ThreadLocalRandom.current());
            return List.copyOf(all.subList(0, Math.min(size, all.size())));
        });
    }

    private static Reducer first(Arguments arguments) {
        String name = Pipeline.property(arguments.text("FIRST_VALUE"));
        if (!arguments.accept("BY")) {
            return new Reducer(List.of(name), rows -> rows.get(0).get(name));
        }
        String by = Pipeline.property(arguments.text("BY"));
        boolean descending = !arguments.accept("ASC") && arguments.accept("DESC");
        return new Reducer(
                List.of(name, by),
                rows -> Collections.min(rows, (a, b) -> Values.order(a.get(by), b.get(by), descending))
                        .get(name));
    }
}
