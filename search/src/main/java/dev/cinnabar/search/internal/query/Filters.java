package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Attribute;
import java.util.List;

/** Builds the numeric and geographic clauses, which come both in queries and as arguments of FT.SEARCH. */
public final class Filters {
    private Filters() {}

    /** A bound is excluded if it starts with a parenthesis. */
    public static Node range(Attribute field, String min, String max) {
        double low = min.startsWith("(") ? Math.nextUp(number(min.substring(1))) : number(min);
        double high = max.startsWith("(") ? Math.nextDown(number(max.substring(1))) : number(max);
        return new Node.Range(field, low, high);
    }

    /** Takes a longitude, a latitude, a radius and its unit. */
    public static Node circle(Attribute field, List<String> values) {
        Place center = Place.of(values.get(0), values.get(1));
        if (center == null) {
            throw Errors.of("Invalid GeoFilter lat/lon");
        }
        double unit = switch (Strings.lower(values.get(3))) {
            case "m" -> 1;
            case "km" -> 1000;
            case "mi" -> 1609.34;
            case "ft" -> 0.3048;
            default -> throw Errors.of("Invalid GeoFilter unit");
        };
        return new Node.Circle(field, center, unit * Numbers.number("radius", values.get(2), 0, 1e12));
    }

    private static double number(String text) {
        double value = Numbers.parse(text);
        if (Double.isNaN(value)) {
            throw Errors.of("Syntax error: expected a number, not " + Errors.quote(text));
        }
        return value;
    }
}
