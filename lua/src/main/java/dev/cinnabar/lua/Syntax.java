package dev.cinnabar.lua;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parsed program, with names already resolved to variables. */
final class Syntax {
    private Syntax() {}

    static final class Variable {
        final LuaString name;
        final Function owner;
        int slot;
        boolean used;
        boolean captured;
        boolean reassigned;
        /** Whether it is ever set to the result of arithmetic, or to another local. */
        boolean computed;
        /** Whether it only ever holds numbers; hopeful until {@link NumberInference} has run. */
        boolean numeric = true;
        /** The variables that are numeric only if this one is. */
        final List<Variable> dependents = new ArrayList<>(0);

        Variable(LuaString name, Function owner) {
            this.name = name;
            this.owner = owner;
        }

        boolean isBoxed() {
            return captured && reassigned;
        }
    }

    static final class Function implements Expression {
        final @Nullable Function parent;
        final int line;
        final List<Variable> parameters = new ArrayList<>();
        final List<Variable> inScope = new ArrayList<>();
        final List<Variable> upvalues = new ArrayList<>();
        List<Statement> body = List.of();
        boolean vararg;
        boolean usesDots;

        @Nullable
        Variable varargTable;

        int loopDepth;
        /** Null until it is compiled. */
        @Nullable
        Prototype code;

        Function(@Nullable Function parent, int line) {
            this.parent = parent;
            this.line = line;
        }
    }

    sealed interface Expression {}

    record Literal(@Nullable Object value) implements Expression {}

    record Dots() implements Expression {}

    record LocalName(Variable variable) implements Expression {}

    record GlobalName(LuaString name, int line) implements Expression {}

    record Index(Expression target, Expression key, int line) implements Expression {}

    record Invocation(Expression head, @Nullable LuaString method, List<Expression> args, int line)
            implements Expression, Statement {}

    record Parenthesized(Expression inner) implements Expression {}

    record Unary(Token operator, Expression operand, int line) implements Expression {}

    record Binary(Token operator, Expression left, Expression right, int line) implements Expression {}

    record TableField(@Nullable Expression key, Expression value) {}

    record TableLiteral(List<TableField> fields, int line) implements Expression {}

    sealed interface Statement {}

    record Declaration(List<Variable> variables, List<Expression> values) implements Statement {}

    record Assignment(List<Expression> targets, List<Expression> values, int line) implements Statement {}

    record Sequence(List<Statement> body) implements Statement {}

    record Branching(List<Expression> conditions, List<List<Statement>> branches) implements Statement {}

    /** A {@code while} or a {@code repeat}, with its condition as a statement that leaves the loop. */
    record EndlessLoop(List<Statement> body, int line) implements Statement {}

    record CountingLoop(Variable variable, List<Expression> range, List<Statement> body, int line)
            implements Statement {}

    record IteratingLoop(
            Variable state, List<Variable> variables, List<Expression> sources, List<Statement> body, int line)
            implements Statement {}

    record Return(List<Expression> values) implements Statement {
        @Nullable
        Invocation tailCall() {
            return values.size() == 1 && values.get(0) instanceof Invocation invocation ? invocation : null;
        }
    }

    record LeaveLoop() implements Statement {}
}
