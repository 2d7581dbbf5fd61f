package dev.cinnabar.lua.internal.compiler;

import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.jit.Warming;
import dev.cinnabar.lua.internal.runtime.Chunk;
import dev.cinnabar.lua.internal.runtime.Closure;
import dev.cinnabar.lua.internal.runtime.Frame;
import dev.cinnabar.lua.internal.runtime.Metamethod;
import dev.cinnabar.lua.internal.runtime.Prototype;
import dev.cinnabar.lua.internal.runtime.Site;
import dev.cinnabar.lua.internal.runtime.Stat;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.syntax.Lexer;
import dev.cinnabar.lua.internal.syntax.NumberInference;
import dev.cinnabar.lua.internal.syntax.Parser;
import dev.cinnabar.lua.internal.syntax.Syntax.Assignment;
import dev.cinnabar.lua.internal.syntax.Syntax.Binary;
import dev.cinnabar.lua.internal.syntax.Syntax.Branching;
import dev.cinnabar.lua.internal.syntax.Syntax.CountingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Declaration;
import dev.cinnabar.lua.internal.syntax.Syntax.EndlessLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Expression;
import dev.cinnabar.lua.internal.syntax.Syntax.Function;
import dev.cinnabar.lua.internal.syntax.Syntax.GlobalName;
import dev.cinnabar.lua.internal.syntax.Syntax.Index;
import dev.cinnabar.lua.internal.syntax.Syntax.Invocation;
import dev.cinnabar.lua.internal.syntax.Syntax.IteratingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Literal;
import dev.cinnabar.lua.internal.syntax.Syntax.LocalName;
import dev.cinnabar.lua.internal.syntax.Syntax.Parenthesized;
import dev.cinnabar.lua.internal.syntax.Syntax.Return;
import dev.cinnabar.lua.internal.syntax.Syntax.Sequence;
import dev.cinnabar.lua.internal.syntax.Syntax.Statement;
import dev.cinnabar.lua.internal.syntax.Syntax.TableField;
import dev.cinnabar.lua.internal.syntax.Syntax.TableLiteral;
import dev.cinnabar.lua.internal.syntax.Syntax.Unary;
import dev.cinnabar.lua.internal.syntax.Syntax.Variable;
import dev.cinnabar.lua.internal.syntax.Token;
import dev.cinnabar.lua.internal.tree.Arithmetic;
import dev.cinnabar.lua.internal.tree.Call;
import dev.cinnabar.lua.internal.tree.Concat;
import dev.cinnabar.lua.internal.tree.Conditions;
import dev.cinnabar.lua.internal.tree.Expr;
import dev.cinnabar.lua.internal.tree.Indexing;
import dev.cinnabar.lua.internal.tree.Length;
import dev.cinnabar.lua.internal.tree.Loop;
import dev.cinnabar.lua.internal.tree.Place;
import dev.cinnabar.lua.internal.tree.Statements;
import dev.cinnabar.lua.internal.tree.Variables;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns one parsed function into a tree of nodes. */
public sealed class Compiler permits ResumableCompiler {
    /** Chains such as {@code a + b + c} do not count as nesting in the source, but they do deepen the tree. */
    private static final int MAX_HEIGHT = 5000;

    private final Chunk chunk;
    private final Function function;
    private final int baseDepth;
    /** The line to blame if the function is too complex. */
    private final int line;

    private int depth;
    private int height;
    private int slotCount;
    private int numberCount;

    Compiler(Chunk chunk, Function function, int baseDepth, int line) {
        this.chunk = chunk;
        this.function = function;
        this.baseDepth = baseDepth;
        this.line = line;
    }

    public static Closure compile(Frame frame, byte[] source, Chunk chunk) {
        return frame.state.onLargeStack(() -> compileHere(frame, source, chunk));
    }

    private static Closure compileHere(Frame frame, byte[] source, Chunk chunk) {
        Lexer lexer = new Lexer(frame, source, chunk);
        Function main = new Parser(lexer).parse();
        return new Closure(new Compiler(chunk, main, 0, lexer.line).prototype(), Values.NONE, chunk.globals);
    }

    final Prototype prototype() {
        List<Stat> body = new ArrayList<>();
        slotCount = function.parameters.size();
        for (Variable parameter : function.parameters) {
            if (parameter.isBoxed()) {
                body.add(declaration(parameter, new Variables.Local(parameter.slot)));
            }
        }
        Variable table = function.varargTable;
        if (table != null && table.used) {
            body.add(
                    declaration(table, function.usesDots ? new Variables.Constant(null) : new Variables.VarargTable()));
        }
        for (Statement statement : function.body) {
            body.add(statement(statement));
        }
        Function source = function;
        Prototype code = new Prototype(
                chunk,
                source.parameters.size(),
                source.vararg,
                Statements.sequence(body),
                slotCount,
                numberCount,
                height,
                plain -> new ResumableCompiler(plain, source).prototype());
        code.body = new Warming(code.tree, faster -> code.body = faster);
        return code;
    }

    private static Loop warming(Loop loop) {
        loop.body = new Warming(loop.body, faster -> loop.body = faster);
        return loop;
    }

    /** The code of a function that this one defines. */
    Prototype inner(Function inner) {
        inner.code = new Compiler(chunk, inner, baseDepth + depth, line).prototype();
        return inner.code;
    }

    private void descend() {
        height = Math.max(height, ++depth);
        if (baseDepth + depth > MAX_HEIGHT) {
            throw chunk.syntaxError(line, "function or expression too complex");
        }
    }

    final Stat block(List<Statement> statements) {
        descend();
        List<Stat> body = new ArrayList<>();
        for (Statement statement : statements) {
            body.add(statement(statement));
        }
        depth--;
        return Statements.sequence(body);
    }

    Stat statement(Statement statement) {
        if (statement instanceof Invocation invocation) {
            return invocation(call(invocation));
        }
        if (statement instanceof Declaration declaration) {
            return declaration(declaration);
        }
        if (statement instanceof Assignment assignment) {
            return assignment(assignment);
        }
        if (statement instanceof Sequence sequence) {
            return block(sequence.body());
        }
        if (statement instanceof Branching branching) {
            Stat[] branches = new Stat[branching.branches().size()];
            for (int i = 0; i < branches.length; i++) {
                branches[i] = block(branching.branches().get(i));
            }
            return new Statements.If(expressions(branching.conditions()), branches);
        }
        if (statement instanceof EndlessLoop loop) {
            return warming(new Loop.Endless(block(loop.body()), new Site(loop.line())));
        }
        if (statement instanceof CountingLoop loop) {
            return warming(new Loop.Counting(
                    local(loop.variable()), expressions(loop.range()), block(loop.body()), new Site(loop.line())));
        }
        if (statement instanceof IteratingLoop loop) {
            return warming(new Loop.Iterating(
                    locals(loop.variables()),
                    expressions(loop.sources()),
                    local(loop.state()).valueSlot,
                    block(loop.body()),
                    new Site(loop.line(), "local", "(for generator)")));
        }
        if (statement instanceof Return result) {
            Invocation tailCall = result.tailCall();
            if (tailCall != null) {
                return new Statements.TailCall(call(tailCall));
            }
            Expr[] values = expressions(result.values());
            return values.length == 1 && !values[0].isOpen()
                    ? new Statements.ReturnOne(values[0])
                    : new Statements.ReturnList(values);
        }
        return new Statements.Break();
    }

    Stat invocation(Call call) {
        return new Statements.Invoke(call);
    }

    private Stat declaration(Declaration declaration) {
        List<Variable> variables = declaration.variables();
        Expr[] values = expressions(declaration.values());
        if (variables.size() != values.length) {
            return new Statements.Declare(locals(variables), values);
        }
        // The values cannot see the new variables, so each can be stored at once.
        List<Stat> steps = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            steps.add(declaration(variables.get(i), values[i]));
        }
        return Statements.sequence(steps);
    }

    private Stat declaration(Variable variable, Expr value) {
        return variable.isBoxed()
                ? new Statements.Declare(new Place[] {local(variable)}, new Expr[] {value})
                : store(local(variable), value);
    }

    private Stat assignment(Assignment assignment) {
        Place[] targets = new Place[assignment.targets().size()];
        for (int i = 0; i < targets.length; i++) {
            Expression target = assignment.targets().get(i);
            // A store happens, and so fails, on the last line of the statement.
            if (target instanceof Index index) {
                target = new Index(index.target(), index.key(), assignment.line());
            } else if (target instanceof GlobalName global) {
                target = new GlobalName(global.name(), assignment.line());
            }
            targets[i] = (Place) node(target);
        }
        Expr[] values = expressions(assignment.values());
        return targets.length == 1 && values.length == 1
                ? store(targets[0], values[0])
                : new Statements.AssignList(targets, values);
    }

    private static Stat store(Place target, Expr value) {
        if (target.numberSlot >= 0) {
            return new Statements.SetNumber(target.numberSlot, value);
        }
        return target.valueSlot >= 0
                ? new Statements.SetLocal(target.valueSlot, value)
                : new Statements.Assign(target, value);
    }

    private Place[] locals(List<Variable> variables) {
        Place[] places = new Place[variables.size()];
        for (int i = 0; i < places.length; i++) {
            places[i] = local(variables.get(i));
        }
        return places;
    }

    private Place local(Variable variable) {
        if (variable.numeric) {
            numberCount = Math.max(numberCount, variable.slot + 1);
            return new Variables.NumberLocal(variable.slot);
        }
        reserveSlot(variable.slot);
        if (variable.computed && !variable.captured) {
            numberCount = Math.max(numberCount, variable.slot + 1);
            return new Variables.MixedLocal(variable.slot);
        }
        return variable.isBoxed() ? new Variables.BoxedLocal(variable.slot) : new Variables.Local(variable.slot);
    }

    final void reserveSlot(int slot) {
        slotCount = Math.max(slotCount, slot + 1);
    }

    final Expr[] expressions(List<Expression> list) {
        Expr[] nodes = new Expr[list.size()];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = expression(list.get(i));
        }
        return nodes;
    }

    Expr expression(Expression expression) {
        descend();
        Expr node = node(expression);
        depth--;
        return node;
    }

    private Expr node(Expression expression) {
        if (expression instanceof Literal literal) {
            return new Variables.Constant(literal.value());
        }
        if (expression instanceof LocalName name) {
            Variable variable = name.variable();
            if (variable.owner == function) {
                return local(variable);
            }
            int index = function.upvalues.indexOf(variable);
            return variable.isBoxed() ? new Variables.BoxedUpvalue(index) : new Variables.Upvalue(index);
        }
        if (expression instanceof GlobalName global) {
            return new Indexing.Global(global.name(), new Site(global.line()));
        }
        if (expression instanceof Index index) {
            Expr target = expression(index.target());
            Expr key = expression(index.key());
            Site site = site(index.target(), index.line());
            return key.constant instanceof LuaString name
                    ? new Indexing.Field(target, name, site)
                    : new Indexing.Element(target, key, site);
        }
        if (expression instanceof Invocation invocation) {
            return call(invocation);
        }
        if (expression instanceof Binary binary) {
            return binary.operator() == Token.CONCAT ? concat(binary) : binary(binary);
        }
        if (expression instanceof Unary unary) {
            return unary(unary);
        }
        if (expression instanceof TableLiteral table) {
            return table(table);
        }
        if (expression instanceof Function inner) {
            return closure(inner);
        }
        if (expression instanceof Parenthesized parenthesized) {
            Expr inner = expression(parenthesized.inner());
            return inner.isOpen() ? new Variables.FirstResult(inner) : inner;
        }
        return new Variables.Varargs();
    }

    private Expr closure(Function inner) {
        Expr[] captures = new Expr[inner.upvalues.size()];
        for (int i = 0; i < captures.length; i++) {
            Variable variable = inner.upvalues.get(i);
            captures[i] = variable.owner == function
                    ? new Variables.Local(variable.slot)
                    : new Variables.Upvalue(function.upvalues.indexOf(variable));
        }
        return new Variables.NewClosure(inner(inner), captures);
    }

    private Expr table(TableLiteral table) {
        @Nullable Expr[] keys = new Expr[table.fields().size()];
        Expr[] values = new Expr[keys.length];
        for (int i = 0; i < keys.length; i++) {
            TableField field = table.fields().get(i);
            Expression key = field.key();
            keys[i] = key == null ? null : expression(key);
            values[i] = expression(field.value());
        }
        return new Indexing.Constructor(keys, values, new Site(table.line()));
    }

    private Call call(Invocation invocation) {
        Expr head = expression(invocation.head());
        Site site = site(invocation.head(), invocation.line());
        LuaString method = invocation.method();
        return method == null
                ? newCall(head, null, invocation.args(), site)
                : newCall(
                        head,
                        new Indexing.Field(head, method, site),
                        invocation.args(),
                        new Site(invocation.line(), "method", method.toString()));
    }

    Call newCall(Expr head, Indexing.@Nullable Field method, List<Expression> args, Site site) {
        return new Call(head, method, expressions(args), site);
    }

    private Expr unary(Unary unary) {
        Expr operand = expression(unary.operand());
        Site site = site(unary.operand(), unary.line());
        return switch (unary.operator()) {
            case NOT -> new Conditions.Not(operand);
            case HASH -> new Length(operand, site);
            default -> new Arithmetic(Metamethod.UNM, operand, new Variables.Constant(0.0), site, site);
        };
    }

    private Expr concat(Binary chain) {
        List<Expression> parts = new ArrayList<>();
        Expression rest = chain;
        while (rest instanceof Binary link && link.operator() == Token.CONCAT) {
            parts.add(link.left());
            rest = link.right();
        }
        parts.add(rest);
        Site[] sites = new Site[parts.size()];
        for (int i = 0; i < sites.length; i++) {
            sites[i] = site(parts.get(i), chain.line());
        }
        return new Concat(expressions(parts), sites);
    }

    Expr binary(Binary binary) {
        Expr left = expression(binary.left());
        Expr right = expression(binary.right());
        Token operator = binary.operator();
        Site site = new Site(binary.line());
        return switch (operator) {
            case AND, OR -> new Conditions.Logical(left, right, operator == Token.OR);
            case EQUAL, NOT_EQUAL ->
                NumberInference.isNumber(binary.right())
                        ? new Conditions.EqualNumber(left, right, operator == Token.EQUAL)
                        : new Conditions.Equal(left, right, operator == Token.EQUAL, site);
            case LESS, LESS_EQUAL -> new Conditions.Order(left, right, false, operator == Token.LESS_EQUAL, site);
            case GREATER, GREATER_EQUAL ->
                new Conditions.Order(left, right, true, operator == Token.GREATER_EQUAL, site);
            default ->
                new Arithmetic(
                        event(operator),
                        left,
                        right,
                        site(binary.left(), binary.line()),
                        site(binary.right(), binary.line()));
        };
    }

    private static Metamethod event(Token operator) {
        return switch (operator) {
            case PLUS -> Metamethod.ADD;
            case MINUS -> Metamethod.SUB;
            case STAR -> Metamethod.MUL;
            case SLASH -> Metamethod.DIV;
            case PERCENT -> Metamethod.MOD;
            default -> Metamethod.POW;
        };
    }

    /** How error messages refer to the value of an expression. */
    private Site site(Expression subject, int line) {
        if (subject instanceof Parenthesized parenthesized) {
            return site(parenthesized.inner(), line);
        }
        if (subject instanceof LocalName name) {
            return new Site(
                    line,
                    name.variable().owner == function ? "local" : "upvalue",
                    name.variable().name.toString());
        }
        if (subject instanceof GlobalName global) {
            return new Site(line, "global", global.name().toString());
        }
        if (subject instanceof Index index) {
            return new Site(
                    line,
                    "field",
                    index.key() instanceof Literal key && key.value() instanceof LuaString name
                            ? name.toString()
                            : "?");
        }
        return new Site(line);
    }
}
