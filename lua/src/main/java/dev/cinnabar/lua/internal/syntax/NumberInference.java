package dev.cinnabar.lua.internal.syntax;

import dev.cinnabar.lua.internal.syntax.Syntax.Binary;
import dev.cinnabar.lua.internal.syntax.Syntax.Expression;
import dev.cinnabar.lua.internal.syntax.Syntax.Literal;
import dev.cinnabar.lua.internal.syntax.Syntax.LocalName;
import dev.cinnabar.lua.internal.syntax.Syntax.Parenthesized;
import dev.cinnabar.lua.internal.syntax.Syntax.Unary;
import dev.cinnabar.lua.internal.syntax.Syntax.Variable;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Finds the local variables that only ever hold numbers, so that they can live unboxed. */
public final class NumberInference {
    private final ArrayDeque<Variable> refuted = new ArrayDeque<>();

    /** Notes that a variable can hold something else. */
    void refute(Variable variable) {
        if (variable.numeric) {
            variable.numeric = false;
            refuted.push(variable);
        }
    }

    /** Notes that a variable gets the value of an expression, or an unknown one. */
    void flow(Variable variable, @Nullable Expression value) {
        variable.computed |= value instanceof LocalName
                || (value instanceof Binary binary && binary.operator().isArithmetic());
        while (true) {
            if (value instanceof Binary binary && binary.operator().isArithmetic()) {
                flow(variable, binary.right());
                value = binary.left();
            } else if (value instanceof Unary unary && unary.operator() == Token.MINUS) {
                value = unary.operand();
            } else if (value instanceof Parenthesized parenthesized) {
                value = parenthesized.inner();
            } else {
                break;
            }
        }
        if (value instanceof LocalName name) {
            name.variable().dependents.add(variable);
        } else if (!isNumber(value)) {
            refute(variable);
        }
    }

    void finish() {
        while (!refuted.isEmpty()) {
            refuted.pop().dependents.forEach(this::refute);
        }
    }

    public static boolean isNumber(@Nullable Expression value) {
        return (value instanceof Literal literal && literal.value() instanceof Double)
                || (value instanceof LocalName name && name.variable().numeric);
    }
}
