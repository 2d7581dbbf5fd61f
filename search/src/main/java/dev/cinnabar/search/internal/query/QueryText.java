package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.text.Words;
import dev.cinnabar.server.extension.ErrorReply;
import java.util.Map;

/** The text of a query, read from left to right. A parameter's value is handed out whole, and never read as syntax. */
final class QueryText {
    /** Other punctuation only separates words. */
    private static final String SYNTAX = "()[]{}|@-~*%\"$:;";

    private final String text;
    private final Map<String, byte[]> parameters;
    final int dialect;
    int at;

    QueryText(String text, Map<String, byte[]> parameters, int dialect) {
        this.text = text;
        this.parameters = parameters;
        this.dialect = dialect;
    }

    /** Returns the character here, or -1 at the end. */
    int current() {
        return at < text.length() ? text.charAt(at) : -1;
    }

    /** Skips white space, and returns the character after it. */
    int peek() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        return current();
    }

    /** Skips all that is neither a word nor syntax, and returns the character after it. */
    int peekToken() {
        while (at < text.length()
                && !atWord()
                && SYNTAX.indexOf(current()) < 0
                && !atSingleQuote()
                && !text.startsWith("=>", at)) {
            at++;
        }
        return current();
    }

    /** An apostrophe quotes only at the start of a word, and only if another follows. */
    private boolean atSingleQuote() {
        return dialect > 1
                && current() == '\''
                && (at == 0 || Words.isSeparator(text.charAt(at - 1)))
                && text.indexOf('\'', at + 1) > 0;
    }

    boolean atWord() {
        return at < text.length() && (Words.isEscape(text, at) || !Words.isSeparator(text.charAt(at)));
    }

    boolean atParameter() {
        return current() == '$' && at + 1 < text.length() && !Words.isSeparator(text.charAt(at + 1));
    }

    boolean startsWith(String symbol) {
        return peek() >= 0 && text.regionMatches(true, at, symbol, 0, symbol.length());
    }

    boolean accept(String symbol) {
        boolean found = startsWith(symbol);
        at += found ? symbol.length() : 0;
        return found;
    }

    /** Takes a character if it comes next, with no space before it. */
    boolean acceptHere(char c) {
        boolean found = current() == c;
        at += found ? 1 : 0;
        return found;
    }

    void expect(String symbol) {
        if (!accept(symbol)) {
            throw error("expected " + symbol);
        }
    }

    String word() {
        int start = at;
        while (atWord()) {
            at += Words.isEscape(text, at) ? 2 : 1;
        }
        if (at == start) {
            throw error("expected a word");
        }
        return Words.unescape(text.substring(start, at));
    }

    String wordOrParameter() {
        return current() == '$' ? Strings.text(parameter()) : word();
    }

    byte[] parameter() {
        if (dialect == 1) {
            throw error("parameters need DIALECT 2");
        }
        expect("$");
        return parameter(word());
    }

    byte[] parameter(String name) {
        byte[] value = parameters.get(name);
        if (value == null) {
            throw Errors.of("No such parameter " + Errors.quote(name));
        }
        return value;
    }

    /** Takes all up to one of some characters, unless it is escaped. The backslashes stay. */
    String until(String ends) {
        int start = at;
        while (at < text.length() && ends.indexOf(text.charAt(at)) < 0) {
            at += text.charAt(at) == '\\' && at + 1 < text.length() ? 2 : 1;
        }
        return text.substring(start, at);
    }

    /** Takes a text in the quotes that start here. The backslashes stay. */
    String quoted() {
        String quote = String.valueOf(text.charAt(at++));
        String content = until(quote);
        expect(quote);
        return content;
    }

    /** Takes a number, a name or a parameter inside brackets or braces. */
    String value() {
        if (peek() == '$') {
            return Strings.text(parameter());
        }
        String value = until(" \t\r\n,;]})|");
        if (value.isEmpty()) {
            throw error("expected a value");
        }
        return Words.unescape(value);
    }

    ErrorReply error(String problem) {
        return Errors.syntax(text, at, problem);
    }
}
