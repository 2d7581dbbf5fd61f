package dev.cinnabar.lua.internal.syntax;

import java.util.Locale;

/** The kinds of token. */
public enum Token {
    AND,
    BREAK,
    DO,
    ELSE,
    ELSEIF,
    END,
    FALSE,
    FOR,
    FUNCTION,
    IF,
    IN,
    LOCAL,
    NIL,
    NOT,
    OR,
    REPEAT,
    RETURN,
    THEN,
    TRUE,
    UNTIL,
    WHILE,
    DOTS("..."),
    CONCAT(".."),
    EQUAL("=="),
    NOT_EQUAL("~="),
    LESS_EQUAL("<="),
    GREATER_EQUAL(">="),
    LESS("<"),
    GREATER(">"),
    PLUS("+"),
    MINUS("-"),
    STAR("*"),
    SLASH("/"),
    PERCENT("%"),
    CARET("^"),
    HASH("#"),
    ASSIGN("="),
    OPEN_PAREN("("),
    CLOSE_PAREN(")"),
    OPEN_BRACE("{"),
    CLOSE_BRACE("}"),
    OPEN_BRACKET("["),
    CLOSE_BRACKET("]"),
    SEMICOLON(";"),
    COLON(":"),
    COMMA(","),
    DOT("."),
    NAME("<name>"),
    NUMBER("<number>"),
    STRING("<string>"),
    EOF("<eof>"),
    UNKNOWN("<unknown>");

    static final int UNARY_PRECEDENCE = 8;
    final String text;

    Token() {
        text = name().toLowerCase(Locale.ROOT);
    }

    Token(String text) {
        this.text = text;
    }

    /** How tightly the token binds as a binary operator; 0 if it is none. */
    int precedence() {
        return switch (this) {
            case OR -> 1;
            case AND -> 2;
            case EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL -> 3;
            case CONCAT -> 5;
            case PLUS, MINUS -> 6;
            case STAR, SLASH, PERCENT -> 7;
            case CARET -> 10;
            default -> 0;
        };
    }

    boolean isArithmetic() {
        return precedence() >= PLUS.precedence();
    }
}
