package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Attribute.Option;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.search.internal.text.Words;
import java.util.ArrayList;
import java.util.List;

/** Parses the clauses on fields that are not text: tags, numbers, places, shapes and vectors. */
final class FieldClauses {
    private static final List<String> RELATIONS = List.of("WITHIN", "CONTAINS", "INTERSECTS", "DISJOINT");

    private final QueryText in;

    FieldClauses(QueryText in) {
        this.in = in;
    }

    /** Returns whether a field has a type. Only dialect 1 lets a clause on another type pass, and match nothing. */
    boolean is(Attribute field, Attribute.Type type) {
        if (field.type() != type && in.dialect > 1) {
            throw in.error("Expected a " + type + " field, which " + Errors.quote(field.name()) + " is not");
        }
        return field.type() == type;
    }

    private Node ifIs(Attribute field, Attribute.Type type, Node node) {
        return is(field, type) ? node : new Node.None();
    }

    Node bracketed(Attribute field) {
        if (in.accept("{")) {
            return ifIs(field, Attribute.Type.TAG, tags(field));
        }
        in.expect("[");
        Node node = inBrackets(field);
        in.expect("]");
        return node;
    }

    private Node inBrackets(Attribute field) {
        if (in.dialect > 1 && in.accept("VECTOR_RANGE")) {
            is(field, Attribute.Type.VECTOR);
            double radius = Numbers.number("VECTOR_RANGE", in.value(), 0, Double.POSITIVE_INFINITY);
            return new Node.VectorRange(new VectorClause(field, in.parameter(), null), radius);
        }
        for (String relation : RELATIONS) {
            if (in.accept(relation)) {
                return ifIs(
                        field, Attribute.Type.GEOSHAPE, new Node.Shape(field, relation, Strings.text(in.parameter())));
            }
        }
        List<String> values = new ArrayList<>();
        do {
            values.add(bound());
            in.accept(",");
        } while (values.size() < 4 && in.peek() != ']');
        if (values.size() == 4) {
            return ifIs(field, Attribute.Type.GEO, Filters.circle(field, values));
        }
        if (values.size() == 3
                || (values.size() == 1 && (in.dialect == 1 || values.get(0).startsWith("(")))) {
            throw in.error("expected two bounds, or a longitude, latitude, radius and unit");
        }
        return ifIs(field, Attribute.Type.NUMERIC, Filters.range(field, values.get(0), values.get(values.size() - 1)));
    }

    /** Returns a value, with a parenthesis before it if it is excluded. */
    private String bound() {
        String open = in.accept("(") ? "(" : "";
        boolean negated = in.startsWith("-$");
        in.at += negated || in.startsWith("+$") ? 1 : 0;
        String value = in.value();
        if (value.startsWith("(")) {
            throw in.error("expected a number");
        }
        return open + (negated ? Double.toString(-Numbers.parse(value)) : value);
    }

    Node comparison(Attribute field) {
        for (String operator : List.of("==", "!=", ">=", "<=", ">", "<")) {
            if (in.accept(operator)) {
                is(field, Attribute.Type.NUMERIC);
                String value = bound();
                return switch (operator) {
                    case "==" -> Filters.range(field, value, value);
                    case "!=" -> new Node.Not(Filters.range(field, value, value));
                    case ">=" -> Filters.range(field, value, "inf");
                    case ">" -> Filters.range(field, "(" + value, "inf");
                    case "<=" -> Filters.range(field, "-inf", value);
                    default -> Filters.range(field, "-inf", "(" + value);
                };
            }
        }
        throw in.error("expected : or a comparison");
    }

    private Node tags(Attribute field) {
        List<String> values = new ArrayList<>();
        List<TermPattern> patterns = new ArrayList<>();
        do {
            if (in.dialect > 1 && in.startsWith("w'")) {
                patterns.add(wildcard());
                continue;
            }
            boolean starBefore = in.accept("*");
            String value = tag();
            boolean starAfter = in.acceptHere('*');
            if (starBefore || starAfter) {
                patterns.add(TermPattern.starred(starBefore, value, starAfter));
            } else {
                if (value.isEmpty()) {
                    requireIndexEmpty(List.of(field));
                }
                values.add(field.foldTag(value));
            }
        } while (in.accept("|"));
        in.expect("}");
        while (in.dialect == 1 && in.current() == '}') {
            in.at++;
        }
        if (!field.has(Option.CASESENSITIVE)) {
            patterns.replaceAll(TermPattern::lower);
        }
        return new Node.Tags(field, values, patterns);
    }

    /** A query for the empty string would otherwise find nothing, without saying why. */
    static void requireIndexEmpty(List<Attribute> fields) {
        if (fields.stream().noneMatch(field -> field.has(Option.INDEXEMPTY))) {
            throw Errors.of("Use `INDEXEMPTY` in field creation in order to index and query for empty strings");
        }
    }

    private String tag() {
        if (in.peek() == '"' || (in.current() == '\'' && in.dialect > 1)) {
            return Words.unescape(in.quoted());
        }
        if (in.atParameter() && in.dialect > 1) {
            return Strings.text(in.parameter());
        }
        String value = Words.unescape(in.until("|}*")).strip();
        if (value.isEmpty()) {
            throw in.error("expected a tag");
        }
        return value;
    }

    /** Takes {@code w'pattern'} or {@code w'$parameter'}. */
    TermPattern wildcard() {
        in.at++;
        String text = in.quoted();
        return new TermPattern(
                TermPattern.Kind.WILDCARD,
                text.startsWith("$") ? Strings.text(in.parameter(text.substring(1))) : text,
                0);
    }

    Node missing(Attribute field) {
        if (!field.has(Option.INDEXMISSING)) {
            throw Errors.of(
                    "'ismissing' requires field " + Errors.quote(field.name()) + " to be defined with 'INDEXMISSING'");
        }
        return new Node.Missing(field);
    }

    /** Takes the rest of a KNN clause, after its field. */
    Node nearest(Node filter, int k, Attribute field) {
        is(field, Attribute.Type.VECTOR);
        VectorClause vector = new VectorClause(field, in.parameter(), "__" + field.name() + "_score");
        while (!in.accept("]")) {
            vector.set(in.word(), in.value());
        }
        return new Node.Nearest(filter, vector, k);
    }
}
