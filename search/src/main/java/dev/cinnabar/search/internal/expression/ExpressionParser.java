package dev.cinnabar.search.internal.expression;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.expression.Expression.Formula;
import dev.cinnabar.search.internal.text.Words;
import dev.cinnabar.server.extension.ErrorReply;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses an expression by recursive descent. Operators of one level are worked out in a loop, so only nesting uses the stack. */
final class ExpressionParser {
    private static final int MAX_DEPTH = 64;
    private static final int MAX_LENGTH = 1 << 16;
    /** From the loosest to the tightest. An operator precedes any that it starts with. */
    private static final List<List<String>> LEVELS = List.of(
            List.of("||"),
            List.of("&&"),
            List.of("==", "!=", "<=", ">=", "<", ">"),
            List.of("+", "-"),
            List.of("*", "/", "%"));

    private final String text;
    private final Map<String, byte[]> parameters;
    private final Set<String> properties = new LinkedHashSet<>();
    private int at;
    private int depth;

    ExpressionParser(String text, Map<String, byte[]> parameters) {
        this.text = text;
        this.parameters = parameters;
    }

    Expression parse() {
        if (text.length() > MAX_LENGTH) {
            throw Errors.of("An expression may have at most " + MAX_LENGTH + " characters");
        }
        Formula formula = binary(0);
        if (peek() >= 0) {
            throw error("expected an operator");
        }
        return new Expression(text, properties, formula);
    }

    private Formula binary(int level) {
        if (level == LEVELS.size()) {
            return unary();
        }
        Formula first = binary(level + 1);
        List<String> operators = new ArrayList<>();
        List<Formula> operands = new ArrayList<>();
        for (String operator = operator(level); operator != null; operator = operator(level)) {
            operators.add(operator);
            operands.add(binary(level + 1));
        }
        if (operators.isEmpty()) {
            return first;
        }
        return row -> {
            Object value = first.of(row);
            for (int i = 0; i < operators.size(); i++) {
                value = apply(operators.get(i), value, operands.get(i), row);
            }
            return value;
        };
    }

    private @Nullable String operator(int level) {
        for (String operator : LEVELS.get(level)) {
            if (accept(operator)) {
                return operator;
            }
        }
        return null;
    }

    private static Double apply(String operator, @Nullable Object left, Formula right, Row row) {
        return switch (operator) {
            case "||" -> Values.of(Values.isTrue(left) || Values.isTrue(right.of(row)));
            case "&&" -> Values.of(Values.isTrue(left) && Values.isTrue(right.of(row)));
            case "+" -> Values.operand(left) + Values.operand(right.of(row));
            case "-" -> Values.operand(left) - Values.operand(right.of(row));
            case "*" -> Values.operand(left) * Values.operand(right.of(row));
            case "/" -> Values.operand(left) / Values.operand(right.of(row));
            case "%" -> Values.operand(left) % Values.operand(right.of(row));
            default -> Values.of(compare(operator, left, right.of(row)));
        };
    }

    private static boolean compare(String operator, @Nullable Object left, @Nullable Object right) {
        if (left == null || right == null) {
            return operator.equals(left == null && right == null ? "==" : "!=");
        }
        int order = Values.compareOperands(left, right);
        return switch (operator) {
            case "==" -> order == 0;
            case "!=" -> order != 0;
            case "<" -> order < 0;
            case "<=" -> order <= 0;
            case ">" -> order > 0;
            default -> order >= 0;
        };
    }

    private Formula unary() {
        if (++depth > MAX_DEPTH) {
            throw error("an expression may nest " + MAX_DEPTH + " deep");
        }
        Formula formula;
        if (accept("!")) {
            Formula operand = unary();
            formula = row -> Values.of(!Values.isTrue(operand.of(row)));
        } else if (accept("-")) {
            Formula operand = unary();
            formula = row -> -Values.operand(operand.of(row));
        } else {
            formula = accept("+") ? unary() : power();
        }
        depth--;
        return formula;
    }

    private Formula power() {
        Formula base = primary();
        if (!accept("^")) {
            return base;
        }
        Formula exponent = unary();
        return row -> Math.pow(Values.operand(base.of(row)), Values.operand(exponent.of(row)));
    }

    private Formula primary() {
        int c = peek();
        if (accept("(")) {
            Formula inner = binary(0);
            expect(")");
            return inner;
        }
        if (accept("@")) {
            String property = name();
            properties.add(property);
            return row -> row.get(property);
        }
        if (accept("$")) {
            String name = name();
            byte[] value = parameters.get(name);
            if (value == null) {
                throw Errors.of("No such parameter " + Errors.quote(name));
            }
            return constant(Strings.textOrBytes(value));
        }
        if (c == '"' || c == '\'') {
            return constant(string((char) c));
        }
        if (c == '.' || (c >= '0' && c <= '9')) {
            return constant(number());
        }
        String name = Strings.lower(name());
        if (accept("(")) {
            return call(name);
        }
        return switch (name) {
            case "null" -> constant(null);
            case "inf" -> constant(Double.POSITIVE_INFINITY);
            default -> throw Errors.notUnderstood("Unknown symbol " + Errors.quote(name));
        };
    }

    private Formula call(String name) {
        List<Formula> arguments = new ArrayList<>();
        if (!accept(")")) {
            do {
                arguments.add(binary(0));
            } while (accept(","));
            expect(")");
        }
        return Functions.call(name, arguments);
    }

    private static Formula constant(@Nullable Object value) {
        return row -> value;
    }

    private String name() {
        int start = at;
        while (at < text.length() && (Words.isEscape(text, at) || !Words.isSeparator(text.charAt(at)))) {
            at += Words.isEscape(text, at) ? 2 : 1;
        }
        if (at == start) {
            throw error("expected a value");
        }
        return Words.unescape(text.substring(start, at));
    }

    private String string(char quote) {
        int start = ++at;
        while (at < text.length() && text.charAt(at) != quote) {
            at += text.charAt(at) == '\\' ? 2 : 1;
        }
        if (at >= text.length()) {
            at = start;
            throw error("the string has no end");
        }
        return Words.unescape(text.substring(start, at++));
    }

    private double number() {
        int start = at;
        while (at < text.length()) {
            char c = text.charAt(at);
            boolean signsExponent = (c == '-' || c == '+') && Character.toLowerCase(text.charAt(at - 1)) == 'e';
            if (!signsExponent && "0123456789.eE".indexOf(c) < 0) {
                break;
            }
            at++;
        }
        double value = Numbers.parse(text.substring(start, at));
        if (Double.isNaN(value)) {
            at = start;
            throw error("expected a number");
        }
        return value;
    }

    private int peek() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        return at < text.length() ? text.charAt(at) : -1;
    }

    private boolean accept(String symbol) {
        boolean found = peek() >= 0 && text.startsWith(symbol, at);
        at += found ? symbol.length() : 0;
        return found;
    }

    private void expect(String symbol) {
        if (!accept(symbol)) {
            throw error("expected " + symbol);
        }
    }

    private ErrorReply error(String problem) {
        return Errors.syntax(text, at, problem);
    }
}
