package dev.cinnabar.search.internal.aggregate;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.QueryMemory;
import dev.cinnabar.search.internal.expression.Expression;
import dev.cinnabar.search.internal.expression.Row;
import dev.cinnabar.search.internal.expression.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The steps that turn documents into the rows of a result. Parsing them also works out which fields to load. */
public final class Pipeline {
    private static final int MAX_STEPS = 256;

    @FunctionalInterface
    interface Step {
        List<Row> apply(List<Row> rows, Deadline deadline);
    }

    /** The rows, and how many there were before the last LIMIT or MAX. */
    public record Result(long total, List<Row> rows) {}

    /** A step as it was written. It is resolved once all options are known, since PARAMS and DIALECT may come last. */
    @FunctionalInterface
    private interface Draft {
        Step resolve(Scope scope);
    }

    private record Limit(int offset, int count) implements Step {
        @Override
        public List<Row> apply(List<Row> rows, Deadline deadline) {
            return rows.subList(Math.min(offset, rows.size()), (int) Math.min((long) offset + count, rows.size()));
        }
    }

    private final List<Consumer<Scope>> loads = new ArrayList<>();
    private final List<Draft> drafts = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private boolean limited;
    private boolean grouped;
    private boolean loading;
    private int lastLimit = -1;
    private boolean lastLimitIsMax;

    /** Takes a step if one comes next. */
    public boolean parseStep(Arguments arguments) {
        if (arguments.accept("LOAD")) {
            load(arguments);
        } else if (arguments.accept("GROUPBY")) {
            grouped = true;
            drafts.add(new Grouping(arguments)::resolve);
        } else if (arguments.accept("SORTBY")) {
            sort(arguments);
        } else if (arguments.accept("APPLY")) {
            String text = arguments.text("APPLY");
            String name = arguments.accept("AS") ? arguments.text("AS") : text;
            drafts.add(scope -> apply(scope.expression(text), scope.define(name)));
        } else if (arguments.accept("FILTER")) {
            String text = arguments.text("FILTER");
            drafts.add(scope -> filter(scope.expression(text)));
        } else if (arguments.accept("LIMIT")) {
            limit(arguments.size("LIMIT"), arguments.size("LIMIT"));
        } else {
            return false;
        }
        if (drafts.size() > MAX_STEPS) {
            throw Errors.of("A pipeline may have at most " + MAX_STEPS + " steps");
        }
        return true;
    }

    /** Adds a LIMIT. It replaces one that it follows directly, as it does a sort's MAX. */
    public void limit(int offset, int count) {
        if (endsWithLimit()) {
            drafts.remove(lastLimit);
        }
        limited = true;
        lastLimitIsMax = false;
        lastLimit = drafts.size();
        drafts.add(scope -> new Limit(offset, count));
    }

    private boolean endsWithLimit() {
        return lastLimit >= 0 && lastLimit == drafts.size() - 1;
    }

    public boolean isLimited() {
        return limited;
    }

    public boolean hasLoad() {
        return loading;
    }

    private void load(Arguments arguments) {
        if (grouped) {
            throw Errors.of("LOAD cannot be applied after projectors or reducers");
        }
        loading = true;
        if (arguments.accept("*")) {
            loads.add(Scope::loadAll);
            return;
        }
        Arguments fields = arguments.counted("LOAD");
        while (fields.hasNext()) {
            String source = property(fields.text("LOAD"));
            String name = fields.accept("AS") ? fields.text("AS") : source;
            loads.add(scope -> scope.load(source, name));
        }
    }

    /** As in Redis, SORTBY and a LIMIT beside it are one step, whichever comes first. */
    private void sort(Arguments arguments) {
        Arguments keys = arguments.counted("SORTBY");
        Map<String, Boolean> descending = new LinkedHashMap<>();
        while (keys.hasNext()) {
            String name = property(keys.text("SORTBY"));
            descending.putIfAbsent(name, !keys.accept("ASC") && keys.accept("DESC"));
        }
        boolean beforeLimit = endsWithLimit() && !lastLimitIsMax;
        drafts.add(beforeLimit ? lastLimit++ : drafts.size(), scope -> {
            descending.keySet().forEach(scope::require);
            return (rows, deadline) -> sorted(rows, descending, deadline);
        });
        int max = arguments.accept("MAX") ? arguments.size("MAX") : 0;
        if (max > 0 && !beforeLimit) {
            limit(0, max);
            lastLimitIsMax = true;
        }
    }

    private static List<Row> sorted(List<Row> rows, Map<String, Boolean> descending, Deadline deadline) {
        List<Row> sorted = new ArrayList<>(rows);
        sorted.sort((a, b) -> {
            deadline.step();
            for (Map.Entry<String, Boolean> key : descending.entrySet()) {
                int order = Values.order(a.get(key.getKey()), b.get(key.getKey()), key.getValue());
                if (order != 0) {
                    return order;
                }
            }
            return 0;
        });
        return sorted;
    }

    private static Step apply(Expression expression, String name) {
        return (rows, deadline) -> {
            long bytes = 0;
            for (Row row : rows) {
                deadline.step();
                row.put(name, expression.formula().of(row));
                bytes += row.bytes();
                QueryMemory.check(bytes);
            }
            return rows;
        };
    }

    private static Step filter(Expression expression) {
        return (rows, deadline) -> rows.stream()
                .filter(row -> {
                    deadline.step();
                    return expression.accepts(row);
                })
                .toList();
    }

    /** Returns a property's name without its {@code @}. */
    static String property(String argument) {
        return argument.startsWith("@") ? argument.substring(1) : argument;
    }

    /** Checks the properties that the steps use, and adds those to be loaded to the scope. */
    public void resolve(Scope scope) {
        loads.forEach(load -> load.accept(scope));
        drafts.forEach(draft -> steps.add(draft.resolve(scope)));
    }

    /** Returns how many of the documents can reach the result: all, unless the first step is a LIMIT. */
    public int documentsNeeded() {
        return !steps.isEmpty() && steps.get(0) instanceof Limit limit
                ? (int) Math.min(Integer.MAX_VALUE, (long) limit.offset() + limit.count())
                : Integer.MAX_VALUE;
    }

    /** Runs the steps on the first {@link #documentsNeeded} of {@code matches} documents. */
    public Result run(List<Row> documents, long matches, Deadline deadline) {
        List<Row> rows = documents;
        long total = matches;
        for (Step step : steps) {
            deadline.check();
            rows = step.apply(rows, deadline);
            total = step instanceof Limit ? total : rows.size();
        }
        return new Result(total, rows);
    }
}
