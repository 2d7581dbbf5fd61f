package dev.cinnabar.lua.internal.syntax;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.runtime.Prototype;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parsed program, with names already resolved to variables. */
public final class Syntax {
    private Syntax() {}

    public static final class Variable {
        public final LuaString name;
        public final Function owner;
        public int slot;
        public boolean used;
        public boolean captured;
        boolean reassigned;
        /** Whether it is ever set to the result of arithmetic, or to another local. */
        public boolean computed;
        /** Whether it only ever holds numbers; hopeful until {@link NumberInference} has run. */
        public boolean numeric = true;
        /** The variables that are numeric only if this one is. */
        final List<Variable> dependents = new ArrayList<>(0);

        Variable(LuaString name, Function owner) {
            this.name = name;
            this.owner = owner;
        }

        public boolean isBoxed() {
            return captured && reassigned;
        }
    }

    public static final class Function implements Expression {
        final @Nullable Function parent;
        public final int line;
        public final List<Variable> parameters = new ArrayList<>();
        final List<Variable> inScope = new ArrayList<>();
        public final List<Variable> upvalues = new ArrayList<>();
        public List<Statement> body = List.of();
        public boolean vararg;
        public boolean usesDots;

        public @Nullable Variable varargTable;

        int loopDepth;
        /** Null until it is compiled. */
        public @Nullable Prototype code;

        Function(@Nullable Function parent, int line) {
            this.parent = parent;
            this.line = line;
        }
    }

    public sealed interface Expression {}

    public record Literal(@Nullable Object value) implements Expression {}

    record Dots() implements Expression {}

    public record LocalName(Variable variable) implements Expression {}

    public record GlobalName(LuaString name, int line) implements Expression {}

    public record Index(Expression target, Expression key, int line) implements Expression {}

    public record Invocation(Expression head, @Nullable LuaString method, List<Expression> args, int line)
            implements Expression, Statement {}

    public record Parenthesized(Expression inner) implements Expression {}

    public record Unary(Token operator, Expression operand, int line) implements Expression {}

    public record Binary(Token operator, Expression left, Expression right, int line) implements Expression {}

    public record TableField(@Nullable Expression key, Expression value) {}

    public record TableLiteral(List<TableField> fields, int line) implements Expression {}

    public sealed interface Statement {}

    public record Declaration(List<Variable> variables, List<Expression> values) implements Statement {}

    public record Assignment(List<Expression> targets, List<Expression> values, int line) implements Statement {}

    public record Sequence(List<Statement> body) implements Statement {}

    public record Branching(List<Expression> conditions, List<List<Statement>> branches) implements Statement {}

    /** A {@code while} or a {@code repeat}, with its condition as a statement that leaves the loop. */
    public record EndlessLoop(List<Statement> body, int line) implements Statement {}

    public record CountingLoop(Variable variable, List<Expression> range, List<Statement> body, int line)
            implements Statement {}

    public record IteratingLoop(
            Variable state, List<Variable> variables, List<Expression> sources, List<Statement> body, int line)
            implements Statement {}

    public record Return(List<Expression> values) implements Statement {
        public @Nullable Invocation tailCall() {
            return values.size() == 1 && values.get(0) instanceof Invocation invocation ? invocation : null;
        }
    }

    record LeaveLoop() implements Statement {}
}
