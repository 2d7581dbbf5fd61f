package dev.cinnabar.json.internal.path;

import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Numbers;
import dev.cinnabar.server.extension.ErrorReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One search of a document for a path that may match many values. Each step turns the list of values so far into the next, so only
 * filters recurse. Descents and unions multiply each other's work, so the work has a budget that grows with the document.
 */
final class Selection {
    private static final long BASE_BUDGET = 1_000_000;
    private static final int BUDGET_PER_BYTE = 16;

    /** About how many bytes can be compared in the time that it takes to visit a value. */
    private static final int BYTES_PER_UNIT = 32;

    private static final int RESULTS_PER_REPORT = 1 << 14;
    private static final int BYTES_PER_RESULT = 96;

    private JsonValue root;
    private LongConsumer memory;
    private long budget;

    /** Paths from the root give the same for every value that a filter tests. */
    private @Nullable IdentityHashMap<JsonPath, List<JsonValue>> fromRoot;

    private @Nullable JsonPath lastPath;
    private @Nullable JsonValue lastStart;
    private @Nullable JsonValue lastFound;
    private @Nullable Regex lastRegex;

    Selection(JsonValue root, LongConsumer memory) {
        this.root = root;
        this.memory = memory;
        budget = BASE_BUDGET + (long) BUDGET_PER_BYTE * root.length();
    }

    List<JsonValue> select(JsonPath path, JsonValue start) {
        List<JsonValue> values = List.of(start);
        for (int i = 0; i < path.steps.length && !values.isEmpty(); i++) {
            List<JsonValue> found = new ArrayList<>();
            boolean descends = path.steps[i] instanceof Step.Descent;
            Step step = path.steps[descends ? ++i : i];
            for (int v = 0; v < values.size(); v++) {
                JsonValue top = values.get(v);
                for (JsonValue value = top; value != null; value = descends ? nextContainer(value, top) : null) {
                    apply(step, value, found);
                }
            }
            values = found;
        }
        return values;
    }

    /** The next object or array within {@code top}, in the order of the text. */
    private @Nullable JsonValue nextContainer(JsonValue value, JsonValue top) {
        JsonValue next = value.first();
        while (next == null || !next.isContainer()) {
            spend(1);
            if (next != null) {
                value = next;
            } else if (value.depth() == top.depth()) {
                return null;
            }
            next = value.next();
            if (next == null) {
                value = Objects.requireNonNull(value.parent());
            }
        }
        return next;
    }

    private void apply(Step step, JsonValue value, List<JsonValue> found) {
        spend(1);
        if (step instanceof Step.Member member) {
            spend(member.name().length() / BYTES_PER_UNIT);
            add(value.member(member.name()), found);
        } else if (step instanceof Step.Index index) {
            add(index.of(value), found);
        } else if (step instanceof Step.Union union) {
            for (Step choice : union.choices()) {
                apply(choice, value, found);
            }
        } else if (step instanceof Step.Slice slice) {
            if (value.isArray()) {
                addSlice(slice, value, found);
            }
        } else {
            Condition condition = step instanceof Step.Filter filter ? filter.condition() : null;
            for (JsonValue member = value.first(); member != null; member = member.next()) {
                if (condition == null || test(condition, member)) {
                    add(member, found);
                }
            }
        }
    }

    private void addSlice(Step.Slice slice, JsonValue array, List<JsonValue> found) {
        int size = array.size();
        int end = Step.clamp(slice.end(), size);
        JsonValue element = array.child(Step.clamp(slice.start(), size));
        while (element != null && element.position() < end) {
            add(element, found);
            element = element.after((int) Math.min(slice.stride(), size));
        }
    }

    private void add(@Nullable JsonValue value, List<JsonValue> found) {
        if (value != null) {
            spend(1);
            found.add(value);
            if (found.size() % RESULTS_PER_REPORT == 0) {
                memory.accept((long) BYTES_PER_RESULT * (found.size() + RESULTS_PER_REPORT));
            }
        }
    }

    private void spend(long units) {
        budget -= units;
        if (budget < 0) {
            throw new ErrorReply("ERR the JSON path takes too many steps for a document of this size");
        }
    }

    private boolean test(Condition condition, JsonValue current) {
        spend(1);
        if (condition instanceof Condition.Comparison comparison) {
            return compare(comparison, current);
        }
        if (condition instanceof Condition.Exists exists) {
            return !values(exists.operand(), current).isEmpty();
        }
        boolean all = condition instanceof Condition.All;
        List<Condition> parts = all ? ((Condition.All) condition).parts() : ((Condition.Any) condition).parts();
        for (int i = 0; i < parts.size(); i++) {
            if (test(parts.get(i), current) != all) {
                return !all;
            }
        }
        return all;
    }

    /** A comparison holds if it does for any pair of its sides' values. {@code !=} holds when {@code ==} does not. */
    private boolean compare(Condition.Comparison comparison, JsonValue current) {
        Condition.Operator operator = comparison.operator();
        boolean negated = operator == Condition.Operator.NOT_EQUAL;
        if (comparison.right() instanceof Condition.Literal literal
                && comparison.left() instanceof Condition.Query query
                && !query.fromRoot()
                && query.path().isDefinite()) {
            // The usual kind, which needs no lists.
            JsonValue value = find(query.path(), current);
            if (value != null && value.isNumber() && literal.value().isNumber()) {
                return accepts(operator, Numbers.compare(value, literal.value(), literal.number())) != negated;
            }
            return (value != null && holds(value, operator, literal.value())) != negated;
        }
        List<JsonValue> right = values(comparison.right(), current);
        for (JsonValue a : values(comparison.left(), current)) {
            for (JsonValue b : right) {
                if (holds(a, operator, b)) {
                    return !negated;
                }
            }
        }
        return negated;
    }

    /** Caches the last lookup, since a filter that tests a range reads the same member twice. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable JsonValue find(JsonPath definite, JsonValue current) {
        if (definite != lastPath || current != lastStart) {
            spend(definite.steps.length);
            lastFound = definite.find(current);
            lastPath = definite;
            lastStart = current;
        }
        return lastFound;
    }

    private List<JsonValue> values(Condition.Operand operand, JsonValue current) {
        if (!(operand instanceof Condition.Query query)) {
            return List.of(((Condition.Literal) operand).value());
        }
        if (!query.fromRoot()) {
            return select(query.path(), current);
        }
        if (fromRoot == null) {
            fromRoot = new IdentityHashMap<>();
        }
        List<JsonValue> values = fromRoot.get(query.path());
        if (values == null) {
            values = select(query.path(), root);
            fromRoot.put(query.path(), values);
        }
        return values;
    }

    private boolean holds(JsonValue a, Condition.Operator operator, JsonValue b) {
        if (operator == Condition.Operator.MATCHES) {
            return a.isString() && b.isString() && matches(a, b);
        }
        spend(1 + Math.min(a.length(), b.length()) / (a.isContainer() ? 1 : BYTES_PER_UNIT));
        int order;
        if (a.isNumber() && b.isNumber()) {
            order = Numbers.compare(a, b, b.doubleValue());
        } else if (operator == Condition.Operator.EQUAL || operator == Condition.Operator.NOT_EQUAL) {
            return a.sameAs(b);
        } else if (a.isContainer() || a.kind() != b.kind()) {
            return false;
        } else if (a.isString()) {
            spend(Math.max(a.length(), b.length()) / BYTES_PER_UNIT);
            order = Arrays.compareUnsigned(a.utf8(), b.utf8());
        } else {
            order = Boolean.compare(a.booleanValue(), b.booleanValue());
        }
        return accepts(operator, order);
    }

    private static boolean accepts(Condition.Operator operator, int order) {
        return switch (operator) {
            case LESS -> order < 0;
            case AT_MOST -> order <= 0;
            case GREATER -> order > 0;
            case AT_LEAST -> order >= 0;
            case EQUAL, NOT_EQUAL -> order == 0;
            case MATCHES -> false;
        };
    }

    private boolean matches(JsonValue subject, JsonValue pattern) {
        if (lastRegex == null || !lastRegex.source().sameAs(pattern)) {
            lastRegex = new Regex(pattern);
            spend(8L * lastRegex.size());
        }
        spend(1 + (long) subject.length() * lastRegex.size() / BYTES_PER_UNIT);
        return lastRegex.isFoundIn(subject);
    }
}
