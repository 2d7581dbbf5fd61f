package dev.cinnabar.search.internal.expression;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A parsed expression.
 *
 * @param properties the names that it reads
 */
public record Expression(String text, Set<String> properties, Formula formula) {
    /** Works out a value from a row. */
    @FunctionalInterface
    public interface Formula {
        @Nullable
        Object of(Row row);
    }

    public static Expression parse(String text) {
        return new ExpressionParser(text, Map.of()).parse();
    }

    /** Parses an expression in which {@code $name} stands for a parameter's value. */
    public static Expression parse(String text, Map<String, byte[]> parameters) {
        return new ExpressionParser(text, parameters).parse();
    }

    public boolean accepts(Row row) {
        return Values.isTrue(formula.of(row));
    }
}
