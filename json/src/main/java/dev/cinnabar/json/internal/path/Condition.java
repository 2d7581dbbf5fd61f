package dev.cinnabar.json.internal.path;

import dev.cinnabar.json.internal.document.JsonValue;
import java.util.List;

/** What a filter asks of a value. */
sealed interface Condition {
    /** {@code a || b} */
    record Any(List<Condition> parts) implements Condition {}

    /** {@code a && b} */
    record All(List<Condition> parts) implements Condition {}

    /** {@code @.name} */
    record Exists(Operand operand) implements Condition {}

    /** {@code @.price < 10} */
    record Comparison(Operand left, Operator operator, Operand right) implements Condition {}

    /** Those of two characters come first, as the parser takes the first that fits. */
    enum Operator {
        EQUAL("=="),
        NOT_EQUAL("!="),
        MATCHES("=~"),
        AT_MOST("<="),
        AT_LEAST(">="),
        LESS("<"),
        GREATER(">");

        final String symbol;

        Operator(String symbol) {
            this.symbol = symbol;
        }
    }

    /** One side of a comparison. */
    sealed interface Operand {}

    /** {@code number} is the value as a double, if it is a number. */
    record Literal(JsonValue value, double number) implements Operand {
        Literal(JsonValue value) {
            this(value, value.isNumber() ? value.doubleValue() : Double.NaN);
        }
    }

    /** A path from {@code $} or from {@code @}. */
    record Query(boolean fromRoot, JsonPath path) implements Operand {}
}
