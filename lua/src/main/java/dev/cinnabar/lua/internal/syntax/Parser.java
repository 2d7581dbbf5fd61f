package dev.cinnabar.lua.internal.syntax;

import dev.cinnabar.lua.LuaError;
import dev.cinnabar.lua.LuaString;
import dev.cinnabar.lua.internal.runtime.Values;
import dev.cinnabar.lua.internal.syntax.Syntax.Assignment;
import dev.cinnabar.lua.internal.syntax.Syntax.Binary;
import dev.cinnabar.lua.internal.syntax.Syntax.Branching;
import dev.cinnabar.lua.internal.syntax.Syntax.CountingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Declaration;
import dev.cinnabar.lua.internal.syntax.Syntax.Dots;
import dev.cinnabar.lua.internal.syntax.Syntax.EndlessLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.Expression;
import dev.cinnabar.lua.internal.syntax.Syntax.Function;
import dev.cinnabar.lua.internal.syntax.Syntax.GlobalName;
import dev.cinnabar.lua.internal.syntax.Syntax.Index;
import dev.cinnabar.lua.internal.syntax.Syntax.Invocation;
import dev.cinnabar.lua.internal.syntax.Syntax.IteratingLoop;
import dev.cinnabar.lua.internal.syntax.Syntax.LeaveLoop;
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
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A recursive-descent parser with Lua 5.1's limits and messages. */
public final class Parser {
    private static final int MAX_NESTING = 200;
    private static final int MAX_LOCALS = 200;
    private static final int MAX_UPVALUES = 60;
    private static final List<Statement> BREAK = List.of(new LeaveLoop());

    private final Lexer lexer;
    private final NumberInference inference = new NumberInference();
    private Function function = new Function(null, 0);
    private int nesting;

    public Parser(Lexer lexer) {
        this.lexer = lexer;
    }

    public Function parse() {
        function.vararg = true;
        lexer.advance();
        function.body = statements();
        check(Token.EOF);
        inference.finish();
        return function;
    }

    private boolean accept(Token token) {
        if (lexer.token != token) {
            return false;
        }
        lexer.advance();
        return true;
    }

    private void check(Token token) {
        if (lexer.token != token) {
            throw lexer.error("'" + token.text + "' expected");
        }
    }

    private void expect(Token token) {
        check(token);
        lexer.advance();
    }

    private void close(Token closer, Token opener, int line) {
        if (lexer.token != closer && line != lexer.line) {
            throw lexer.error("'" + closer.text + "' expected (to close '" + opener.text + "' at line " + line + ")");
        }
        expect(closer);
    }

    private LuaString name() {
        LuaString name = lexer.string;
        expect(Token.NAME);
        return name;
    }

    private void nest() {
        if (++nesting > MAX_NESTING) {
            throw lexer.plainError("chunk has too many syntax levels");
        }
    }

    private LuaError tooMany(Function where, int limit, String what) {
        return lexer.plainError((where.line == 0 ? "main function" : "function at line " + where.line)
                + " has more than " + limit + " " + what);
    }

    private Variable declare(LuaString name) {
        if (function.inScope.size() >= MAX_LOCALS) {
            throw tooMany(function, MAX_LOCALS, "local variables");
        }
        Variable variable = new Variable(name, function);
        variable.slot = function.inScope.size();
        function.inScope.add(variable);
        return variable;
    }

    private Variable declareUnknown(LuaString name) {
        Variable variable = declare(name);
        inference.refute(variable);
        return variable;
    }

    private void leaveScope(int size) {
        function.inScope.subList(size, function.inScope.size()).clear();
    }

    private Expression resolve(LuaString name) {
        for (Function owner = function; owner != null; owner = owner.parent) {
            for (int i = owner.inScope.size() - 1; i >= 0; i--) {
                Variable variable = owner.inScope.get(i);
                if (variable.name.equals(name)) {
                    use(variable);
                    return new LocalName(variable);
                }
            }
        }
        return new GlobalName(name, lexer.lastLine);
    }

    private void use(Variable variable) {
        variable.used = true;
        for (Function user = function; user != null && user != variable.owner; user = user.parent) {
            variable.captured = true;
            inference.refute(variable);
            if (!user.upvalues.contains(variable)) {
                if (user.upvalues.size() == MAX_UPVALUES) {
                    throw tooMany(user, MAX_UPVALUES, "upvalues");
                }
                user.upvalues.add(variable);
            }
        }
    }

    private boolean atBlockEnd() {
        return switch (lexer.token) {
            case ELSE, ELSEIF, END, UNTIL, EOF -> true;
            default -> false;
        };
    }

    private List<Statement> statements() {
        nest();
        List<Statement> body = new ArrayList<>();
        boolean last = false;
        while (!last && !atBlockEnd()) {
            last = lexer.token == Token.RETURN || lexer.token == Token.BREAK;
            body.add(statement());
            accept(Token.SEMICOLON);
        }
        nesting--;
        return body;
    }

    private List<Statement> block() {
        int scope = function.inScope.size();
        List<Statement> body = statements();
        leaveScope(scope);
        return body;
    }

    private List<Statement> loopBody(Token opener, int line) {
        expect(Token.DO);
        function.loopDepth++;
        List<Statement> body = block();
        function.loopDepth--;
        close(Token.END, opener, line);
        return body;
    }

    private Statement statement() {
        int line = lexer.line;
        if (accept(Token.IF)) {
            return branching(line);
        }
        if (accept(Token.WHILE)) {
            Statement turn = new Branching(List.of(expression()), List.of(loopBody(Token.WHILE, line), BREAK));
            return new EndlessLoop(List.of(turn), line);
        }
        if (accept(Token.FOR)) {
            return forLoop(line);
        }
        if (accept(Token.REPEAT)) {
            return repeatLoop(line);
        }
        if (accept(Token.FUNCTION)) {
            return functionStatement(line);
        }
        if (accept(Token.LOCAL)) {
            return accept(Token.FUNCTION) ? localFunction() : locals();
        }
        if (accept(Token.RETURN)) {
            return new Return(atBlockEnd() || lexer.token == Token.SEMICOLON ? List.of() : expressions());
        }
        if (accept(Token.DO)) {
            List<Statement> body = block();
            close(Token.END, Token.DO, line);
            return new Sequence(body);
        }
        if (accept(Token.BREAK)) {
            if (function.loopDepth == 0) {
                throw lexer.error("no loop to break");
            }
            return new LeaveLoop();
        }
        return callOrAssignment();
    }

    private Statement branching(int line) {
        List<Expression> conditions = new ArrayList<>();
        List<List<Statement>> branches = new ArrayList<>();
        do {
            conditions.add(expression());
            expect(Token.THEN);
            branches.add(block());
        } while (accept(Token.ELSEIF));
        if (accept(Token.ELSE)) {
            branches.add(block());
        }
        close(Token.END, Token.IF, line);
        return new Branching(conditions, branches);
    }

    private Statement repeatLoop(int line) {
        int scope = function.inScope.size();
        function.loopDepth++;
        List<Statement> body = statements();
        function.loopDepth--;
        close(Token.UNTIL, Token.REPEAT, line);
        body.add(new Branching(List.of(expression()), List.of(BREAK)));
        leaveScope(scope);
        return new EndlessLoop(body, line);
    }

    private Statement forLoop(int line) {
        int scope = function.inScope.size();
        LuaString first = name();
        Statement loop;
        if (accept(Token.ASSIGN)) {
            Expression start = expression();
            expect(Token.COMMA);
            List<Expression> range =
                    List.of(start, expression(), accept(Token.COMMA) ? expression() : new Literal(1.0));
            loop = new CountingLoop(declare(first), range, loopBody(Token.FOR, line), line);
        } else if (lexer.token == Token.COMMA || lexer.token == Token.IN) {
            List<LuaString> names = names(first);
            expect(Token.IN);
            int sourceLine = lexer.line;
            List<Expression> sources = expressions();
            Variable state = declareUnknown(Values.EMPTY_STRING);
            List<Variable> variables = new ArrayList<>();
            for (LuaString name : names) {
                variables.add(declareUnknown(name));
            }
            loop = new IteratingLoop(state, variables, sources, loopBody(Token.FOR, line), sourceLine);
        } else {
            throw lexer.error("'=' or 'in' expected");
        }
        leaveScope(scope);
        return loop;
    }

    private List<LuaString> names(LuaString first) {
        List<LuaString> names = new ArrayList<>(List.of(first));
        while (accept(Token.COMMA)) {
            names.add(name());
        }
        return names;
    }

    private Statement functionStatement(int line) {
        Expression target = resolve(name());
        boolean method = false;
        while (!method && (lexer.token == Token.DOT || lexer.token == Token.COLON)) {
            method = lexer.token == Token.COLON;
            lexer.advance();
            target = new Index(target, new Literal(name()), line);
        }
        return assignment(List.of(target), List.of(functionBody(method, line)), line);
    }

    private Statement localFunction() {
        Variable variable = declareUnknown(name());
        List<Expression> value = List.of(functionBody(false, lexer.line));
        if (!variable.captured) {
            return new Declaration(List.of(variable), value);
        }
        return new Sequence(List.of(
                new Declaration(List.of(variable), List.of()),
                assignment(List.of(new LocalName(variable)), value, lexer.lastLine)));
    }

    private Statement locals() {
        List<LuaString> names = names(name());
        List<Expression> values = accept(Token.ASSIGN) ? expressions() : List.of();
        List<Variable> variables = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            variables.add(declare(names.get(i)));
            inference.flow(variables.get(i), i < values.size() ? values.get(i) : null);
        }
        return new Declaration(variables, values);
    }

    private Statement callOrAssignment() {
        Expression first = suffixed();
        if (first instanceof Invocation invocation) {
            return invocation;
        }
        List<Expression> targets = new ArrayList<>(List.of(assignable(first)));
        while (accept(Token.COMMA)) {
            targets.add(assignable(suffixed()));
            if (targets.size() > MAX_NESTING) {
                throw tooMany(function, MAX_NESTING, "variables in assignment");
            }
        }
        expect(Token.ASSIGN);
        return assignment(targets, expressions(), lexer.lastLine);
    }

    private Expression assignable(Expression target) {
        if (target instanceof LocalName || target instanceof GlobalName || target instanceof Index) {
            return target;
        }
        throw lexer.error("syntax error");
    }

    private Statement assignment(List<Expression> targets, List<Expression> values, int line) {
        for (int i = 0; i < targets.size(); i++) {
            if (targets.get(i) instanceof LocalName name) {
                name.variable().reassigned = true;
                inference.flow(name.variable(), i < values.size() ? values.get(i) : null);
            }
        }
        return new Assignment(targets, values, line);
    }

    private Function functionBody(boolean method, int line) {
        Function outer = function;
        Function inner = new Function(outer, line);
        function = inner;
        expect(Token.OPEN_PAREN);
        if (method) {
            inner.parameters.add(declareUnknown(LuaString.of("self")));
        }
        if (lexer.token != Token.CLOSE_PAREN) {
            do {
                if (accept(Token.DOTS)) {
                    inner.vararg = true;
                    inner.varargTable = declareUnknown(LuaString.of("arg"));
                } else if (lexer.token == Token.NAME) {
                    inner.parameters.add(declareUnknown(name()));
                } else {
                    throw lexer.error("<name> or '...' expected");
                }
            } while (!inner.vararg && accept(Token.COMMA));
        }
        expect(Token.CLOSE_PAREN);
        inner.body = statements();
        close(Token.END, Token.FUNCTION, line);
        function = outer;
        return inner;
    }

    private List<Expression> expressions() {
        List<Expression> list = new ArrayList<>();
        do {
            list.add(expression());
        } while (accept(Token.COMMA));
        return list;
    }

    private Expression expression() {
        return operand(0);
    }

    /** Parses operators that bind more tightly than {@code limit}. */
    private Expression operand(int limit) {
        nest();
        Token prefix = lexer.token;
        Expression left;
        if (accept(Token.NOT) || accept(Token.MINUS) || accept(Token.HASH)) {
            Expression operand = operand(Token.UNARY_PRECEDENCE);
            left = prefix == Token.MINUS
                            && operand instanceof Literal literal
                            && literal.value() instanceof Double number
                    ? new Literal(-number)
                    : new Unary(prefix, operand, lexer.lastLine);
        } else {
            left = simple();
        }
        while (lexer.token.precedence() > limit) {
            Token operator = lexer.token;
            lexer.advance();
            boolean bindsRight = operator == Token.CONCAT || operator == Token.CARET;
            left = new Binary(operator, left, operand(operator.precedence() - (bindsRight ? 1 : 0)), lexer.lastLine);
        }
        nesting--;
        return left;
    }

    private Expression simple() {
        return switch (lexer.token) {
            case NUMBER -> consumed(new Literal(lexer.number));
            case STRING -> consumed(new Literal(lexer.string));
            case NIL -> consumed(new Literal(null));
            case TRUE, FALSE -> consumed(new Literal(lexer.token == Token.TRUE));
            case OPEN_BRACE -> table();
            case DOTS -> {
                if (!function.vararg) {
                    throw lexer.error("cannot use '...' outside a vararg function");
                }
                function.usesDots = true;
                yield consumed(new Dots());
            }
            case FUNCTION -> {
                lexer.advance();
                yield functionBody(false, lexer.line);
            }
            default -> suffixed();
        };
    }

    private Expression consumed(Expression expression) {
        lexer.advance();
        return expression;
    }

    private Expression primary() {
        int line = lexer.line;
        if (lexer.token == Token.NAME) {
            return resolve(name());
        }
        if (!accept(Token.OPEN_PAREN)) {
            throw lexer.error("unexpected symbol");
        }
        Expression inner = expression();
        close(Token.CLOSE_PAREN, Token.OPEN_PAREN, line);
        return new Parenthesized(inner);
    }

    private Expression suffixed() {
        Expression head = primary();
        while (true) {
            switch (lexer.token) {
                case DOT -> {
                    lexer.advance();
                    head = new Index(head, new Literal(name()), lexer.lastLine);
                }
                case OPEN_BRACKET -> head = new Index(head, bracketed(), lexer.lastLine);
                case COLON -> {
                    lexer.advance();
                    head = invocation(head, name());
                }
                case OPEN_PAREN, OPEN_BRACE, STRING -> head = invocation(head, null);
                default -> {
                    return head;
                }
            }
        }
    }

    private Expression bracketed() {
        expect(Token.OPEN_BRACKET);
        Expression key = expression();
        expect(Token.CLOSE_BRACKET);
        return key;
    }

    private Expression invocation(Expression head, @Nullable LuaString method) {
        int line = lexer.line;
        if (lexer.token == Token.STRING || lexer.token == Token.OPEN_BRACE) {
            return new Invocation(head, method, List.of(simple()), line);
        }
        if (lexer.token != Token.OPEN_PAREN) {
            throw lexer.error("function arguments expected");
        }
        if (line != lexer.lastLine) {
            throw lexer.error("ambiguous syntax (function call x new statement)");
        }
        lexer.advance();
        List<Expression> args = lexer.token == Token.CLOSE_PAREN ? List.of() : expressions();
        close(Token.CLOSE_PAREN, Token.OPEN_PAREN, line);
        return new Invocation(head, method, args, line);
    }

    private Expression table() {
        int line = lexer.line;
        expect(Token.OPEN_BRACE);
        List<TableField> fields = new ArrayList<>();
        while (lexer.token != Token.CLOSE_BRACE) {
            Expression key = null;
            if (lexer.token == Token.OPEN_BRACKET) {
                key = bracketed();
            } else if (lexer.token == Token.NAME && lexer.assignmentFollows()) {
                key = new Literal(name());
            }
            if (key != null) {
                expect(Token.ASSIGN);
            }
            fields.add(new TableField(key, expression()));
            if (!accept(Token.COMMA) && !accept(Token.SEMICOLON)) {
                break;
            }
        }
        close(Token.CLOSE_BRACE, Token.OPEN_BRACE, line);
        return new TableLiteral(fields, line);
    }
}
