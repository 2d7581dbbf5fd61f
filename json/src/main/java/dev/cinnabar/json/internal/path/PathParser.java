package dev.cinnabar.json.internal.path;

import dev.cinnabar.json.internal.document.Buffer;
import dev.cinnabar.json.internal.document.JsonParser;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.json.internal.document.Name;
import dev.cinnabar.json.internal.document.Utf8;
import dev.cinnabar.server.extension.ErrorReply;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads a path, by recursive descent. Spaces may stand between any two tokens. A legacy path is a JSONPath without its {@code $},
 * and perhaps without the first dot.
 */
final class PathParser {
    static final int MAX_LENGTH = 64 * 1024;

    /** The deepest nesting of brackets and filters. It keeps the stack small here and in {@link Selection}. */
    static final int MAX_NESTING = 16;

    private static final String NAME_PUNCTUATION = "-_`~+#%$^/:";
    private static final int QUOTED_CONTEXT = 100;
    private static final int END = -1;
    private static final Step WILDCARD = new Step.Wildcard();
    private static final Step DESCENT = new Step.Descent();

    private byte[] text;
    private int start;
    private int end;
    private int at;
    private int nesting;

    /**
     * The filters' paths by their text. Equal ones share an object, because {@link Selection} caches results by
     * identity.
     */
    private @Nullable Map<String, Condition.Query> queries;

    PathParser(byte[] text, int from, int to) {
        this.text = text;
        start = from;
        end = to;
        at = from;
    }

    JsonPath parse() {
        if (end - start > MAX_LENGTH) {
            throw new ErrorReply("ERR a JSON path may not exceed 64 kB");
        }
        Utf8.check(text, start, end);
        boolean legacy = JsonPath.isLegacy(text, start, end);
        if (!legacy || (end - start == 1 && text[start] == '.')) {
            at++;
        } else if (peek() == END) {
            throw expected("a name, `.`, `[`");
        }
        JsonPath path = new JsonPath(steps(), legacy);
        if (peek() != END) {
            throw expected("`.`, `[`, the end of the path");
        }
        return path;
    }

    private Step[] steps() {
        Step[] steps = new Step[4];
        int count = 0;
        for (int b = peek(); b == '.' || b == '[' || (count == 0 && (b == '*' || isNamePart(b))); b = peek()) {
            if (count + 2 > steps.length) {
                steps = Arrays.copyOf(steps, 2 * steps.length);
            }
            if (b == '.' && ++at < end && text[at] == '.') {
                at++;
                steps[count++] = DESCENT;
            }
            steps[count++] = take('[') ? bracket() : take('*') ? WILDCARD : bareName();
        }
        return Arrays.copyOf(steps, count);
    }

    private Step bareName() {
        int from = at;
        while (at < end && isNamePart(text[at] & 0xff)) {
            at++;
        }
        if (at == from) {
            throw expected("a name, `*`, `[`");
        }
        return new Step.Member(Name.of(text, from, at));
    }

    private static boolean isNamePart(int b) {
        return ((b | 0x20) >= 'a' && (b | 0x20) <= 'z')
                || isDigit(b)
                || b >= 0x80
                || (b > 0 && NAME_PUNCTUATION.indexOf(b) >= 0);
    }

    private Step bracket() {
        Step step;
        if (take('*')) {
            step = WILDCARD;
        } else if (take('?')) {
            step = new Step.Filter(condition());
        } else if (isQuote(peek())) {
            step = union(quotedName());
        } else {
            long first = peek() == ':' ? 0 : integer("an index, a quoted name, `:`, `*`, `?`");
            step = take(':') ? slice(first) : union(new Step.Index(first));
        }
        expect(']');
        return step;
    }

    private Step union(Step first) {
        if (peek() != ',') {
            return first;
        }
        List<Step> choices = new ArrayList<>(List.of(first));
        while (take(',')) {
            choices.add(first instanceof Step.Index ? new Step.Index(integer("an index")) : quotedName());
        }
        return new Step.Union(choices);
    }

    private Step slice(long first) {
        long last = peek() == ':' || peek() == ']' ? Long.MAX_VALUE : integer("an index, `:`, `]`");
        if (!take(':') || peek() == ']') {
            return new Step.Slice(first, last, 1);
        }
        String wanted = "a step above 0, `]`";
        if (peek() == '0' || peek() == '-') {
            throw expected(wanted);
        }
        return new Step.Slice(first, last, integer(wanted));
    }

    /** Reads an index. A huge one is capped at a value that is still beyond any array. */
    private long integer(String wanted) {
        boolean negative = take('-');
        if (at == end || !isDigit(text[at])) {
            throw expected(wanted);
        }
        long value = Character.digit(text[at++], 10);
        while (value != 0 && at < end && isDigit(text[at])) {
            value = Math.min(value * 10 + (text[at++] - '0'), 1L << Integer.SIZE);
        }
        return negative ? -value : value;
    }

    private Step quotedName() {
        byte[] name = string();
        return new Step.Member(Name.of(name, 0, name.length));
    }

    /** A backslash escapes only itself and the string's own kind of quote. */
    private byte[] string() {
        int quote = peek();
        if (!isQuote(quote)) {
            throw expected("a quoted name");
        }
        Buffer content = new Buffer(16);
        for (at++; at < end && text[at] != quote; at++) {
            if (text[at] == '\\' && (++at == end || (text[at] != '\\' && text[at] != quote))) {
                throw expected("`\\` or `" + (char) quote + "` after a backslash");
            }
            content.add(text[at]);
        }
        expect((char) quote);
        return content.toBytes();
    }

    private Condition condition() {
        if (++nesting > MAX_NESTING) {
            throw new ErrorReply(
                    "ERR a JSON path may not nest filters and parentheses more than " + MAX_NESTING + " deep");
        }
        List<Condition> alternatives = new ArrayList<>();
        do {
            List<Condition> parts = new ArrayList<>();
            do {
                parts.add(comparison());
            } while (take("&&"));
            alternatives.add(parts.size() == 1 ? parts.get(0) : new Condition.All(parts));
        } while (take("||"));
        nesting--;
        return alternatives.size() == 1 ? alternatives.get(0) : new Condition.Any(alternatives);
    }

    private Condition comparison() {
        if (take('(')) {
            Condition inner = condition();
            expect(')');
            return inner;
        }
        Condition.Operand left = operand();
        for (Condition.Operator operator : Condition.Operator.values()) {
            if (take(operator.symbol)) {
                return new Condition.Comparison(left, operator, operand());
            }
        }
        return new Condition.Exists(left);
    }

    private Condition.Operand operand() {
        int b = peek();
        if (b == '@' || b == '$') {
            int from = at++;
            Condition.Query query = new Condition.Query(b == '$', new JsonPath(steps(), false));
            if (queries == null) {
                queries = new HashMap<>();
            }
            return queries.computeIfAbsent(
                    new String(text, from, at - from, StandardCharsets.UTF_8).strip(), key -> query);
        }
        JsonValue word = word();
        return new Condition.Literal(word != null ? word : isQuote(b) ? JsonValue.ofString(string()) : number());
    }

    private @Nullable JsonValue word() {
        return take("true") ? JsonValue.TRUE : take("false") ? JsonValue.FALSE : take("null") ? JsonValue.NULL : null;
    }

    private JsonValue number() {
        int from = at;
        integer("`@`, `$`, `(`, a number, a string, true, false, null");
        if (at + 1 < end && text[at] == '.' && isDigit(text[at + 1])) {
            do {
                at++;
            } while (at < end && isDigit(text[at]));
        }
        return JsonParser.parse(Arrays.copyOfRange(text, from, at));
    }

    private int peek() {
        while (at < end && text[at] == ' ') {
            at++;
        }
        return at < end ? text[at] & 0xff : END;
    }

    private boolean take(char symbol) {
        boolean found = peek() == symbol;
        at += found ? 1 : 0;
        return found;
    }

    private boolean take(String symbol) {
        boolean found = peek() != END && at + symbol.length() <= end;
        for (int i = 0; found && i < symbol.length(); i++) {
            found = text[at + i] == symbol.charAt(i);
        }
        at += found ? symbol.length() : 0;
        return found;
    }

    private void expect(char symbol) {
        if (!take(symbol)) {
            throw expected("`" + symbol + "`");
        }
    }

    private static boolean isDigit(int b) {
        return b >= '0' && b <= '9';
    }

    private static boolean isQuote(int b) {
        return b == '"' || b == '\'';
    }

    private ErrorReply expected(String wanted) {
        return new ErrorReply("Error occurred at position " + (at - start) + ", \""
                + printable(Math.max(start, at - QUOTED_CONTEXT), at) + " ---->>>> "
                + printable(at, Math.min(end, at + QUOTED_CONTEXT)) + "\", expected one of the following: " + wanted
                + ".");
    }

    private String printable(int from, int to) {
        return new String(text, from, to - from, StandardCharsets.UTF_8).replaceAll("\\p{Cntrl}", " ");
    }
}
