package dev.cinnabar.search.internal.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Expression.Formula;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringTokenizer;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The functions that an expression can call. */
final class Functions {
    private static final int LONGEST_RESULT = 1 << 24;

    @FunctionalInterface
    private interface Body {
        @Nullable
        Object of(List<@Nullable Object> arguments);
    }

    private final String name;
    private final List<Formula> arguments;

    private Functions(String name, List<Formula> arguments) {
        this.name = name;
        this.arguments = arguments;
    }

    static Formula call(String name, List<Formula> arguments) {
        return new Functions(name, arguments).formula();
    }

    private Formula formula() {
        return switch (name) {
            case "exists" -> taking(1, 1, values -> Values.of(values.get(0) != null));
            case "case" -> choice();
            case "abs" -> math(Math::abs);
            case "ceil" -> math(Math::ceil);
            case "floor" -> math(Math::floor);
            case "exp" -> math(Math::exp);
            case "sqrt" -> math(Math::sqrt);
            case "log" -> math(Math::log);
            case "log2" -> math(x -> Math.log(x) / Math.log(2));
            case "to_number" -> taking(1, 1, values -> Values.operand(values.get(0)));
            case "to_str" -> ofText(text -> text);
            case "upper" -> ofText(text -> text.toUpperCase(Locale.ROOT));
            case "lower" -> ofText(Strings::lower);
            case "strlen" -> ofText(text -> (double) text.getBytes(UTF_8).length);
            case "startswith" ->
                taking(2, 2, values -> Values.of(text(values, 0).startsWith(text(values, 1))));
            case "contains" -> taking(2, 2, values -> occurrences(text(values, 0), text(values, 1)));
            case "substr" -> taking(3, 3, Functions::substring);
            case "format" -> taking(1, Integer.MAX_VALUE, Functions::format);
            case "split" -> taking(1, 3, Functions::split);
            case "timefmt" ->
                taking(1, 2, values -> TimeFormat.format(Values.number(values.get(0)), text(values, 1, "%FT%TZ")));
            case "parsetime" -> taking(2, 2, values -> TimeFormat.parse(text(values, 0), text(values, 1)));
            case "minute" -> ofTime(time -> time.truncatedTo(ChronoUnit.MINUTES).toEpochSecond());
            case "hour" -> ofTime(time -> time.truncatedTo(ChronoUnit.HOURS).toEpochSecond());
            case "day" -> ofTime(time -> time.truncatedTo(ChronoUnit.DAYS).toEpochSecond());
            case "month" ->
                ofTime(time ->
                        time.truncatedTo(ChronoUnit.DAYS).withDayOfMonth(1).toEpochSecond());
            case "dayofweek" -> ofTime(time -> time.getDayOfWeek().getValue() % 7);
            case "dayofmonth" -> ofTime(ZonedDateTime::getDayOfMonth);
            case "dayofyear" -> ofTime(time -> time.getDayOfYear() - 1L);
            case "monthofyear" -> ofTime(time -> time.getMonthValue() - 1L);
            case "year" -> ofTime(ZonedDateTime::getYear);
            case "geodistance" -> taking(2, 4, Functions::distance);
            case "matched_terms" -> throw Errors.unsupported("The function matched_terms");
            default -> throw Errors.notUnderstood("Unknown function name " + Errors.quote(name));
        };
    }

    private void requireCount(int min, int max) {
        if (arguments.size() < min || arguments.size() > max) {
            throw Errors.of("Function " + Errors.quote(name) + " does not take " + arguments.size() + " arguments");
        }
    }

    private Formula taking(int min, int max, Body body) {
        requireCount(min, max);
        return row -> {
            List<@Nullable Object> values = new ArrayList<>(arguments.size());
            arguments.forEach(argument -> values.add(argument.of(row)));
            return body.of(values);
        };
    }

    private Formula choice() {
        requireCount(3, 3);
        return row ->
                arguments.get(Values.isTrue(arguments.get(0).of(row)) ? 1 : 2).of(row);
    }

    private Formula math(DoubleUnaryOperator function) {
        return taking(1, 1, values -> function.applyAsDouble(Values.number(values.get(0))));
    }

    private Formula ofText(Function<String, Object> function) {
        return taking(1, 1, values -> values.get(0) == null ? null : function.apply(text(values, 0)));
    }

    private Formula ofTime(ToLongFunction<ZonedDateTime> function) {
        return taking(1, 1, values -> {
            ZonedDateTime time = TimeFormat.time(Values.number(values.get(0)));
            return time == null ? null : (Object) (double) function.applyAsLong(time);
        });
    }

    private static String text(List<@Nullable Object> values, int index) {
        return Values.text(values.get(index));
    }

    private static String text(List<@Nullable Object> values, int index, String otherwise) {
        return index < values.size() ? text(values, index) : otherwise;
    }

    private static double occurrences(String text, String part) {
        if (part.isEmpty()) {
            return text.length() + 1;
        }
        int count = 0;
        for (int at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
            count++;
        }
        return count;
    }

    /** A negative offset counts from the end, and so does a negative length, of which -1 means all the rest. */
    private static String substring(List<@Nullable Object> values) {
        String text = text(values, 0);
        long size = text.codePointCount(0, text.length());
        long offset = (int) Values.operand(values.get(1));
        long length = (int) Values.operand(values.get(2));
        long start = Math.min(size, Math.max(0, offset < 0 ? size + offset : offset));
        long end = Math.max(start, Math.min(size, length < 0 ? size + length + 1 : start + length));
        return text.substring(text.offsetByCodePoints(0, (int) start), text.offsetByCodePoints(0, (int) end));
    }

    private static String format(List<@Nullable Object> values) {
        String format = text(values, 0);
        StringBuilder out = new StringBuilder();
        int next = 1;
        for (int i = 0; i < format.length(); i++) {
            if (format.charAt(i) != '%' || format.startsWith("%", ++i)) {
                out.append(format.charAt(i));
            } else if (!format.startsWith("s", i)) {
                throw Errors.of("Unknown format specifier passed");
            } else if (next == values.size()) {
                throw Errors.of("Not enough arguments for format");
            } else {
                Object value = values.get(next++);
                out.append(value == null ? "(null)" : Values.text(value));
            }
            if (out.length() > LONGEST_RESULT) {
                throw Errors.of("The result of format may have at most " + LONGEST_RESULT + " characters");
            }
        }
        return out.toString();
    }

    private static List<String> split(List<@Nullable Object> values) {
        String strip = text(values, 2, " ");
        List<String> parts = new ArrayList<>();
        StringTokenizer tokens = new StringTokenizer(text(values, 0), text(values, 1, ","));
        while (tokens.hasMoreTokens()) {
            String part = tokens.nextToken();
            int start = 0;
            int end = part.length();
            while (start < end && strip.indexOf(part.charAt(start)) >= 0) {
                start++;
            }
            while (start < end && strip.indexOf(part.charAt(end - 1)) >= 0) {
                end--;
            }
            if (start < end) {
                parts.add(part.substring(start, end));
            }
        }
        return parts;
    }

    /** Each of the two places is either one text or two numbers. */
    private static double distance(List<@Nullable Object> values) {
        String[] numbers = values.stream()
                .map(Values::text)
                .collect(Collectors.joining(","))
                .split(",", -1);
        if (numbers.length != 4) {
            return Double.NaN;
        }
        Place from = Place.of(numbers[0], numbers[1]);
        Place to = Place.of(numbers[2], numbers[3]);
        return from == null || to == null ? Double.NaN : Math.round(from.metersTo(to) * 100) / 100.0;
    }
}
