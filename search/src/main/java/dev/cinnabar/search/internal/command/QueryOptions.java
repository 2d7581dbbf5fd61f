package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Arguments;
import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.base.Strings;
import dev.cinnabar.search.internal.index.Index;
import dev.cinnabar.search.internal.match.Criteria;
import dev.cinnabar.search.internal.match.Ranking;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.query.QueryParser;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.Language;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options that all commands with a query share. */
final class QueryOptions {
    final Index index;
    final Map<String, byte[]> parameters = new HashMap<>();
    long timeoutMillis;
    int dialect;
    Ranking ranking = Ranking.BM25STD;

    private Language language;
    private boolean verbatim;
    private Set<String> stopWords;
    private List<Attribute> fields;
    private @Nullable List<String> keys;
    private int slop = -1;
    private boolean inOrder;

    QueryOptions(Index index, Settings settings) {
        this.index = index;
        timeoutMillis = settings.timeoutMillis().get();
        dialect = settings.defaultDialect().get().intValue();
        language = index.schema().language();
        stopWords = index.schema().stopWords();
        fields = index.schema().textAttributes();
    }

    /** Takes one of these options if it comes next. */
    boolean parseOption(Arguments arguments) {
        if (arguments.accept("DIALECT")) {
            double given = Numbers.parse(arguments.text("DIALECT"));
            if (given != Math.rint(given) || given < 1 || given > Settings.NEWEST_DIALECT) {
                throw Errors.of("DIALECT requires a non negative integer >=1 and <= " + Settings.NEWEST_DIALECT);
            }
            dialect = (int) given;
        } else if (arguments.accept("PARAMS")) {
            parseParameters(arguments.counted("PARAMS"));
        } else if (arguments.accept("TIMEOUT")) {
            timeoutMillis = arguments.size("TIMEOUT");
        } else if (arguments.accept("VERBATIM")) {
            verbatim = true;
        } else if (arguments.accept("NOSTOPWORDS")) {
            stopWords = Set.of();
        } else if (arguments.accept("LANGUAGE")) {
            language = Language.of(arguments.text("LANGUAGE"));
        } else if (arguments.accept("SCORER")) {
            ranking = Ranking.of(arguments.text("SCORER"));
        } else if (arguments.accept("SLOP")) {
            slop = (int) arguments.integer("SLOP", -1, Integer.MAX_VALUE);
        } else if (arguments.accept("INORDER")) {
            inOrder = true;
        } else if (arguments.accept("INKEYS")) {
            keys = arguments.counted("INKEYS").remaining().stream()
                    .map(Strings::name)
                    .toList();
        } else if (arguments.accept("INFIELDS")) {
            List<String> names = arguments.counted("INFIELDS").texts();
            fields = fields.stream()
                    .filter(field -> names.contains(field.name()))
                    .toList();
        } else if (Set.of("WITHPAYLOADS", "PAYLOAD", "EXPANDER", "EXPLAINSCORE", "FORMAT", "BM25STD_TANH_FACTOR")
                .contains(arguments.peek())) {
            throw Errors.unsupported(arguments.peek());
        } else {
            return false;
        }
        return true;
    }

    private void parseParameters(Arguments pairs) {
        while (pairs.hasNext()) {
            String name = pairs.text("PARAMS");
            if (parameters.put(name, pairs.bytes("PARAMS")) != null) {
                throw Errors.of("Duplicate parameter " + Errors.quote(name));
            }
        }
    }

    /** Parses a query, and narrows it by more clauses. */
    Node parse(String query, List<Node> filters) {
        Node root = QueryParser.parse(query, index.schema(), fields, parameters, dialect);
        return root instanceof Node.Nearest nearest
                ? new Node.Nearest(narrowed(nearest.filter(), filters), nearest.vector(), nearest.k())
                : narrowed(root, filters);
    }

    private Node narrowed(Node node, List<Node> filters) {
        Node near = slop >= 0 || inOrder ? new Node.Tuned(node, 1, slop, inOrder, null) : node;
        return filters.isEmpty()
                ? near
                : new Node.And(Stream.concat(Stream.of(near), filters.stream()).toList());
    }

    Criteria criteria(Node root) {
        return new Criteria(index.schema(), root, language, index.synonyms(), stopWords, verbatim, ranking, keys);
    }
}
