package dev.cinnabar.lua.internal.compiler;

import dev.cinnabar.lua.internal.runtime.Prototype;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.syntax.Syntax.Assignment;
import dev.cinnabar.lua.internal.syntax.Syntax.Binary;
import dev.cinnabar.lua.internal.syntax.Syntax.Branching;
import dev.cinnabar.lua.internal.syntax.Syntax.CountingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Declaration;
import dev.cinnabar.lua.internal.syntax.Syntax.Expression;
import dev.cinnabar.lua.internal.syntax.Syntax.Function;
import dev.cinnabar.lua.internal.syntax.Syntax.Index;
import dev.cinnabar.lua.internal.syntax.Syntax.Invocation;
import dev.cinnabar.lua.internal.syntax.Syntax.IteratingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Parenthesized;
import dev.cinnabar.lua.internal.syntax.Syntax.Return;
import dev.cinnabar.lua.internal.syntax.Syntax.Statement;
import dev.cinnabar.lua.internal.syntax.Syntax.TableField;
import dev.cinnabar.lua.internal.syntax.Syntax.TableLiteral;
import dev.cinnabar.lua.internal.syntax.Syntax.Unary;
import dev.cinnabar.lua.internal.syntax.Token;
import dev.cinnabar.lua.internal.tree.Call;
import dev.cinnabar.lua.internal.tree.Conditions;
import dev.cinnabar.lua.internal.tree.Expr;
import dev.cinnabar.lua.internal.tree.Indexing;
import dev.cinnabar.lua.internal.tree.ResumableCall;
import dev.cinnabar.lua.internal.tree.Statements;
import dev.cinnabar.lua.internal.tree.Variables;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Compiles a function for coroutines. Every call becomes a statement of its own, so only statements need to know how to
 * resume. The operands beside a call become statements too, to keep their order: {@code x = t.a + f()} turns into {@code
 * local p = t.a; local q = f(); x = p + q}.
 */
final class ResumableCompiler extends Compiler {
    private final IdentityHashMap<Expression, Boolean> calls = new IdentityHashMap<>();
    /** What has to run before the statement that is being compiled. */
    private List<Stat> prelude = new ArrayList<>();
    /** Whether the expression that is being compiled stands beside a call. */
    private boolean besideCall;

    private int nextTemporary;

    ResumableCompiler(Prototype plain, Function source) {
        super(plain.chunk, source, 0, source.line);
        nextTemporary = plain.slotCount;
    }

    @Override
    Prototype inner(Function function) {
        return Objects.requireNonNull(function.code);
    }

    @Override
    Stat statement(Statement statement) {
        return withPrelude(
                operandsOf(statement),
                () -> statement instanceof Branching branching && callsLater(branching)
                        ? oneByOne(branching)
                        : super.statement(statement));
    }

    private Stat withPrelude(List<Expression> operands, Supplier<Stat> compilation) {
        List<Stat> outerPrelude = prelude;
        boolean outerBesideCall = besideCall;
        int temporaries = nextTemporary;
        List<Stat> steps = new ArrayList<>();
        prelude = steps;
        besideCall = needOrdering(operands);
        steps.add(compilation.get());
        prelude = outerPrelude;
        besideCall = outerBesideCall;
        nextTemporary = temporaries;
        return Statements.sequence(steps);
    }

    private boolean callsLater(Branching branching) {
        return branching.conditions().stream().skip(1).anyMatch(this::hasCall);
    }

    /** An {@code if} whose {@code elseif} has a prelude. Nesting would be simpler, but has a limit. */
    private Stat oneByOne(Branching branching) {
        Expr undecided = keep(new Variables.Constant(true));
        List<Stat> steps = new ArrayList<>();
        for (int i = 0; i < branching.branches().size(); i++) {
            Stat decide = new Statements.SetLocal(undecided.valueSlot, new Variables.Constant(false));
            Stat branch = Statements.sequence(
                    List.of(decide, block(branching.branches().get(i))));
            if (i < branching.conditions().size()) {
                Expression condition = branching.conditions().get(i);
                steps.add(when(undecided, withPrelude(List.of(), () -> when(expression(condition), branch))));
            } else {
                steps.add(when(undecided, branch));
            }
        }
        return Statements.sequence(steps);
    }

    private static Stat when(Expr condition, Stat branch) {
        return new Statements.If(new Expr[] {condition}, new Stat[] {branch});
    }

    @Override
    Stat invocation(Call call) {
        return new ResumableCall.Step(call, temporary());
    }

    @Override
    Expr expression(Expression expression) {
        boolean ordered = besideCall;
        besideCall = !isLogical(expression) && needOrdering(operands(expression));
        Expr node = super.expression(expression);
        besideCall = ordered;
        if (node instanceof Call call) {
            int slot = temporary();
            prelude.add(new ResumableCall.Step(call, slot));
            return new ResumableCall.Results(slot);
        }
        return ordered && !isSteady(node) ? keep(node) : node;
    }

    @Override
    Expr binary(Binary binary) {
        if (!isLogical(binary) || !hasCall(binary.right())) {
            return super.binary(binary);
        }
        Expr result = keep(expression(binary.left()));
        prelude.add(when(
                binary.operator() == Token.AND ? result : new Conditions.Not(result),
                withPrelude(List.of(), () -> new Statements.SetLocal(result.valueSlot, expression(binary.right())))));
        return result;
    }

    @Override
    Call newCall(Expr head, Indexing.@Nullable Field method, List<Expression> args, Site site) {
        if (method == null || !besideCall) {
            return new ResumableCall(head, method, expressions(args), site);
        }
        // The method is looked up before the arguments are evaluated.
        Expr function = keep(method);
        List<Expr> all = new ArrayList<>(List.of(head.isOpen() ? new Variables.FirstResult(head) : head));
        all.addAll(List.of(expressions(args)));
        return new ResumableCall(function, null, all.toArray(new Expr[0]), site);
    }

    private int temporary() {
        reserveSlot(nextTemporary);
        return nextTemporary++;
    }

    private Expr keep(Expr value) {
        int slot = temporary();
        prelude.add(new Statements.SetLocal(slot, value));
        return new Variables.Local(slot);
    }

    /** Whether it is all the same when the node is evaluated, because it has no effect and no call can change it. */
    private static boolean isSteady(Expr node) {
        return node instanceof Variables.Constant
                || node instanceof Variables.Local
                || node instanceof Variables.NumberLocal
                || node instanceof Variables.MixedLocal
                || node instanceof Variables.Upvalue
                || node instanceof Variables.Varargs;
    }

    private static boolean isLogical(Expression expression) {
        return expression instanceof Binary binary && (binary.operator() == Token.AND || binary.operator() == Token.OR);
    }

    private boolean needOrdering(List<Expression> operands) {
        return operands.size() > 1 && anyCall(operands);
    }

    private boolean anyCall(List<Expression> expressions) {
        for (Expression expression : expressions) {
            if (hasCall(expression)) {
                return true;
            }
        }
        return false;
    }

    private boolean hasCall(Expression expression) {
        Boolean known = calls.get(expression);
        if (known == null) {
            known = expression instanceof Invocation || anyCall(operands(expression));
            calls.put(expression, known);
        }
        return known;
    }

    /** The expressions that a statement evaluates together, when it starts. */
    private static List<Expression> operandsOf(Statement statement) {
        if (statement instanceof Invocation invocation) {
            return operands(invocation);
        }
        if (statement instanceof Declaration declaration) {
            return declaration.values();
        }
        if (statement instanceof Assignment assignment) {
            List<Expression> all = new ArrayList<>(assignment.values());
            assignment.targets().forEach(target -> all.addAll(operands(target)));
            return all;
        }
        if (statement instanceof Return result) {
            Invocation tailCall = result.tailCall();
            return tailCall == null ? result.values() : operands(tailCall);
        }
        if (statement instanceof CountingLoop loop) {
            return loop.range();
        }
        return statement instanceof IteratingLoop loop ? loop.sources() : List.of();
    }

    private static List<Expression> operands(Expression expression) {
        List<Expression> all = new ArrayList<>();
        if (expression instanceof Index index) {
            all.addAll(List.of(index.target(), index.key()));
        } else if (expression instanceof Binary binary) {
            all.addAll(List.of(binary.left(), binary.right()));
        } else if (expression instanceof Unary unary) {
            all.add(unary.operand());
        } else if (expression instanceof Parenthesized parenthesized) {
            all.add(parenthesized.inner());
        } else if (expression instanceof Invocation invocation) {
            all.add(invocation.head());
            all.addAll(invocation.args());
        } else if (expression instanceof TableLiteral table) {
            for (TableField field : table.fields()) {
                if (field.key() != null) {
                    all.add(field.key());
                }
                all.add(field.value());
            }
        }
        return all;
    }
}
