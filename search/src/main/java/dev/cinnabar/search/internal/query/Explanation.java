package dev.cinnabar.search.internal.query;

import dev.cinnabar.search.internal.base.Numbers;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.TermPattern;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Shows how a query was understood, one node to a line. */
public final class Explanation {
    private Explanation() {}

    public static String of(Node root) {
        StringBuilder out = new StringBuilder();
        append(out, root, "");
        return out.toString();
    }

    private static void append(StringBuilder out, Node node, String indent) {
        out.append(indent).append(label(node));
        if (!node.parts().isEmpty()) {
            out.append(" {\n");
            node.parts().forEach(part -> append(out, part, indent + "  "));
            out.append(indent).append('}');
        }
        out.append('\n');
    }

    private static String label(Node node) {
        if (node instanceof Node.Word word) {
            return names(word.fields()) + word.text();
        } else if (node instanceof Node.Phrase phrase) {
            return names(phrase.fields()) + "EXACT {" + String.join(" ", phrase.words()) + "}";
        } else if (node instanceof Node.Pattern pattern) {
            return names(pattern.fields()) + label(pattern.pattern());
        } else if (node instanceof Node.Tags tags) {
            return Stream.concat(
                            tags.values().stream(), tags.patterns().stream().map(Explanation::label))
                    .collect(Collectors.joining(" | ", "TAG:@" + tags.field().name() + " {", "}"));
        } else if (node instanceof Node.Range range) {
            return "NUMERIC {" + range.min() + " <= @" + range.field().name() + " <= " + range.max() + "}";
        } else if (node instanceof Node.Circle circle) {
            return "GEO @" + circle.field().name() + " {" + circle.center().longitude() + ","
                    + circle.center().latitude() + " --> " + Numbers.format(circle.meters()) + " m}";
        } else if (node instanceof Node.Shape shape) {
            return "GEOSHAPE @" + shape.field().name() + " {" + shape.relation() + " " + shape.wellKnownText() + "}";
        } else if (node instanceof Node.Missing missing) {
            return "ISMISSING {" + missing.field().name() + "}";
        } else if (node instanceof Node.VectorRange range) {
            return "VECTOR {within " + Numbers.format(range.radius()) + " in @"
                    + range.vector().field().name() + "}";
        } else if (node instanceof Node.Nearest nearest) {
            return "VECTOR K=" + nearest.k() + " nearest in @"
                    + nearest.vector().field().name();
        } else if (node instanceof Node.Tuned tuned) {
            return "$weight: " + Numbers.format(tuned.weight()) + "; $slop: " + tuned.slop() + "; $inorder: "
                    + tuned.inOrder();
        } else if (node instanceof Node.And) {
            return "INTERSECT";
        } else if (node instanceof Node.Or) {
            return "UNION";
        } else if (node instanceof Node.Not) {
            return "NOT";
        } else if (node instanceof Node.Optional) {
            return "OPTIONAL";
        }
        return node instanceof Node.All ? "<WILDCARD>" : "<empty>";
    }

    private static String label(TermPattern pattern) {
        return pattern.kind() + "{" + pattern.text() + "}";
    }

    private static String names(List<Attribute> fields) {
        return fields.stream().map(Attribute::name).collect(Collectors.joining("|", "@", ":"));
    }
}
