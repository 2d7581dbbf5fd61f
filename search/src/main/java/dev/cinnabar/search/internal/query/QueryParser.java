package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.text.TermPattern;
import dev.cinnabar.search.internal.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Parses a query by recursive descent.
 *
 * <p>From dialect 2 on, {@code |} binds less than a space, and {@code -}, {@code ~} and {@code @field:} take one word. In dialect 1
 * a run of plain words is one operand for all of them, and {@code |} binds more than any other space.
 */
public final class QueryParser {
    private static final int MAX_LENGTH = 1 << 20;
    private static final int MAX_DEPTH = 128;
    private static final int MAX_CLAUSES = 10_000;
    private static final int MAX_EDITS = 3;

    /** The fields that words are looked for in, and whether the query named them. */
    private record Scope(List<Attribute> fields, boolean named) {}

    private final QueryText in;
    private final Schema schema;
    private final FieldClauses clauses;
    private int depth;
    private int count;

    private QueryParser(QueryText in, Schema schema) {
        this.in = in;
        this.schema = schema;
        clauses = new FieldClauses(in);
    }

    /** Parses a query whose words are looked for in {@code fields} unless it names others. */
    public static Node parse(
            String text, Schema schema, List<Attribute> fields, Map<String, byte[]> parameters, int dialect) {
        if (text.length() > MAX_LENGTH) {
            throw Errors.of("A query may have at most " + MAX_LENGTH + " characters");
        }
        return new QueryParser(new QueryText(text, parameters, dialect), schema).query(new Scope(fields, false));
    }

    private Node query(Scope scope) {
        if (in.peekToken() < 0) {
            return new Node.None();
        }
        Node root = expression(scope);
        if (in.peekToken() >= 0) {
            throw in.error("this does not belong here");
        }
        root.parts().forEach(this::refuseNearest);
        return root;
    }

    private void refuseNearest(Node node) {
        if (node instanceof Node.Nearest) {
            throw in.error("KNN must come last, and apply to the whole query");
        }
        node.parts().forEach(this::refuseNearest);
    }

    private Node expression(Scope scope) {
        Node node = in.dialect == 1
                ? intersection(() -> union(() -> unary(scope)))
                : union(() -> intersection(() -> unary(scope)));
        if (in.dialect > 1 && in.accept("=>")) {
            in.expect("[");
            in.expect("KNN");
            int k = (int) Numbers.integer("KNN", in.value(), 0, Integer.MAX_VALUE);
            in.expect("@");
            return attributes(clauses.nearest(node, k, field()));
        }
        return node;
    }

    private Node union(Supplier<Node> operand) {
        List<Node> children = new ArrayList<>();
        do {
            children.add(operand.get());
        } while (in.peekToken() == '|' && in.accept("|"));
        return children.size() == 1 ? children.get(0) : new Node.Or(children);
    }

    private Node intersection(Supplier<Node> operand) {
        List<Node> children = new ArrayList<>();
        do {
            children.add(operand.get());
        } while (in.peekToken() >= 0 && "|)=".indexOf(in.current()) < 0);
        return all(children);
    }

    private static Node all(List<Node> children) {
        return children.size() == 1 ? children.get(0) : new Node.And(children);
    }

    private Node unary(Scope scope) {
        if (++depth > MAX_DEPTH) {
            throw in.error("a query may nest " + MAX_DEPTH + " deep");
        }
        in.peekToken();
        Node node;
        if (in.accept("-")) {
            node = new Node.Not(unary(scope));
        } else if (in.accept("~")) {
            node = new Node.Optional(unary(scope));
        } else {
            node = attributes(primary(scope));
        }
        depth--;
        return node;
    }

    private Node primary(Scope scope) {
        if (in.accept("(")) {
            Node inner = expression(scope);
            in.expect(")");
            return inner;
        }
        if (in.current() == '@') {
            if (scope.named() && in.dialect > 1) {
                throw in.error("a field cannot be named inside another");
            }
            in.at++;
            return fieldClause(scope);
        }
        if (scope.named() && scope.fields().size() == 1 && (in.current() == '[' || in.current() == '{')) {
            countClause();
            return clauses.bracketed(scope.fields().get(0));
        }
        if (in.dialect > 1 && in.accept("ismissing(")) {
            countClause();
            in.expect("@");
            Node missing = clauses.missing(field());
            in.expect(")");
            return missing;
        }
        List<Node> words = new ArrayList<>(List.of(text(scope)));
        while (in.dialect == 1
                && words.get(words.size() - 1) instanceof Node.Word
                && in.peekToken() >= 0
                && in.atWord()) {
            words.add(text(scope));
        }
        return all(words);
    }

    private Node fieldClause(Scope outer) {
        List<Attribute> fields = new ArrayList<>();
        do {
            fields.add(field());
        } while (in.acceptHere('|'));
        if (in.accept(":")) {
            if (outer.named()) {
                fields.removeIf(field ->
                        field.type() == Attribute.Type.TEXT && !outer.fields().contains(field));
            }
            Scope scope = new Scope(fields, true);
            return in.dialect == 1 && in.peekToken() >= 0 && in.atWord() ? union(() -> unary(scope)) : unary(scope);
        }
        if (in.dialect == 1 || fields.size() > 1) {
            throw in.error("expected :");
        }
        countClause();
        return clauses.comparison(fields.get(0));
    }

    private Attribute field() {
        int start = in.at - 1;
        String name = in.word();
        Attribute field = schema.find(name);
        if (field != null) {
            return field;
        }
        if (in.dialect > 1) {
            throw Errors.of("Unknown field at offset " + start + " near " + name);
        }
        // In dialect 1 an unknown field matches nothing.
        return new Attribute(-1, name, name, Attribute.Type.TEXT, Set.of(Attribute.Option.NOINDEX), 1, '\0', null);
    }

    private Node text(Scope scope) {
        countClause();
        List<Attribute> fields = scope.named()
                ? scope.fields().stream()
                        .filter(field -> clauses.is(field, Attribute.Type.TEXT))
                        .toList()
                : scope.fields();
        if (in.current() == '"' || in.current() == '\'') {
            return phrase(fields, in.quoted(), true);
        }
        if (in.current() == '%') {
            return fuzzy(fields);
        }
        if (in.dialect > 1 && in.startsWith("w'")) {
            return new Node.Pattern(fields, clauses.wildcard().lower());
        }
        boolean starBefore = in.acceptHere('*');
        if (starBefore && !in.atWord() && !in.atParameter() && in.current() != '"') {
            if (in.dialect == 1 && (depth > 1 || in.peekToken() >= 0)) {
                throw in.error("* must be the whole query");
            }
            return new Node.All();
        }
        String word = Strings.lower(in.current() == '"' ? Words.unescape(in.quoted()) : in.wordOrParameter());
        boolean starAfter = in.acceptHere('*');
        if (!starBefore && !starAfter) {
            return word.isEmpty() ? phrase(fields, word, false) : new Node.Word(fields, word);
        }
        // Chinese characters are found inside any run of them, so stars add nothing.
        return Words.hasHan(word)
                ? phrase(fields, word, false)
                : new Node.Pattern(fields, TermPattern.starred(starBefore, word, starAfter));
    }

    private Node phrase(List<Attribute> fields, String content, boolean mayBeStarred) {
        if (mayBeStarred && in.acceptHere('*')) {
            return new Node.Pattern(
                    fields,
                    TermPattern.starred(false, Words.unescape(content), true).lower());
        }
        if (content.isEmpty()) {
            FieldClauses.requireIndexEmpty(fields);
        }
        List<String> words = Words.texts(content);
        count += words.size();
        countClause();
        return words.isEmpty() && !content.isEmpty() ? new Node.None() : new Node.Phrase(fields, words);
    }

    private Node fuzzy(List<Attribute> fields) {
        int edits = 0;
        while (edits < MAX_EDITS && in.acceptHere('%')) {
            edits++;
        }
        String word = Strings.lower(in.wordOrParameter());
        in.expect("%".repeat(edits));
        return new Node.Pattern(fields, new TermPattern(TermPattern.Kind.FUZZY, word, edits));
    }

    /** Takes {@code =>{$name: value; ...}} if it follows. */
    private Node attributes(Node node) {
        int start = in.at;
        if (!in.accept("=>") || !in.accept("{")) {
            in.at = start;
            return node;
        }
        double weight = 1;
        int slop = -1;
        boolean inOrder = false;
        Boolean phonetic = null;
        while (!in.accept("}")) {
            in.expect("$");
            String name = in.word();
            in.expect(":");
            String value = in.value();
            in.accept(";");
            if (node instanceof Node.Nearest nearest) {
                nearest.vector().set(name, value);
            } else if (node instanceof Node.VectorRange range && !name.equalsIgnoreCase("weight")) {
                range.vector().set(name, value);
            } else {
                switch (Strings.lower(name)) {
                    case "weight" -> weight = Numbers.number("$weight", value, 0, 1e9);
                    case "slop" -> slop = (int) Numbers.integer("$slop", value, -1, Integer.MAX_VALUE);
                    case "inorder" -> inOrder = truth(name, value);
                    case "phonetic" -> phonetic = truth(name, value);
                    default -> throw Errors.of("Invalid attribute " + Errors.quote(name));
                }
            }
        }
        return node instanceof Node.Nearest ? node : new Node.Tuned(node, weight, slop, inOrder, phonetic);
    }

    private static boolean truth(String name, String value) {
        return switch (Strings.lower(value)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw Errors.badArgument("$" + name, "Expected true or false");
        };
    }

    private void countClause() {
        if (++count > MAX_CLAUSES) {
            throw Errors.of("A query may have at most " + MAX_CLAUSES + " clauses");
        }
    }
}
