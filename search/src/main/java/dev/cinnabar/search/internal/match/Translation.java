package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Place;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.lucene.Shapes;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.query.VectorClause;
import dev.cinnabar.search.internal.text.IndexTerms;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.LatLonPoint;
import org.apache.lucene.geo.GeoUtils;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.MatchNoDocsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermInSetQuery;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** Turns a query's tree into Lucene's query, for one reader. Vector and shape clauses are searched on the way. */
final class Translation {
    private static final double METERS_TO_LUCENE = GeoUtils.EARTH_MEAN_RADIUS_METERS / Place.EARTH_RADIUS_METERS;

    /** For each name that the query gives a distance, its value for each document. */
    final Map<String, Map<Integer, Double>> distances = new LinkedHashMap<>();

    private final Criteria criteria;
    private final Searcher searcher;
    private final TextQueries text;

    Translation(Criteria criteria, Searcher searcher) {
        this.criteria = criteria;
        this.searcher = searcher;
        text = new TextQueries(criteria, searcher);
    }

    /** Returns the query for a node, which for KNN is its filter. */
    Query of(Node node) throws IOException {
        Query query = Objects.requireNonNullElseGet(translate(node, null), MatchNoDocsQuery::new);
        List<String> keys = criteria.keys();
        if (keys != null) {
            List<BytesRef> terms =
                    keys.stream().map(key -> FieldNames.key(key).bytes()).toList();
            query = Queries.with(query, new TermInSetQuery(FieldNames.KEY, terms), Occur.FILTER);
        }
        return query;
    }

    /** Notes the distances of a vector clause, and returns its documents in the order given. */
    List<Integer> note(VectorClause clause, List<VectorSearch.Neighbour> neighbours) {
        Map<Integer, Double> byDocument = new LinkedHashMap<>();
        neighbours.forEach(neighbour -> byDocument.put(neighbour.document(), neighbour.distance()));
        if (clause.distanceName() != null) {
            distances.put(clause.distanceName(), byDocument);
        }
        return List.copyOf(byDocument.keySet());
    }

    /** Returns null for a node that has only stop words. */
    private @Nullable Query translate(Node node, @Nullable Boolean phonetic) throws IOException {
        searcher.deadline.check();
        if (node instanceof Node.Word word) {
            return text.word(word, phonetic);
        } else if (node instanceof Node.Phrase phrase) {
            return text.phrase(phrase);
        } else if (node instanceof Node.Pattern pattern) {
            return text.pattern(pattern);
        } else if (node instanceof Node.Or or) {
            List<Query> children = translateAll(or.children(), phonetic);
            return children.isEmpty()
                    ? null
                    : criteria.ranking() == Ranking.DISMAX ? Queries.best(children) : Queries.any(children);
        } else if (node instanceof Node.And and) {
            return intersection(and.children(), phonetic);
        } else if (node instanceof Node.Not || node instanceof Node.Optional) {
            return intersection(List.of(node), phonetic);
        } else if (node instanceof Node.Tuned tuned) {
            return tuned(tuned, phonetic);
        } else if (node instanceof Node.All) {
            return new MatchAllDocsQuery();
        }
        return Queries.unscored(filter(node));
    }

    private List<Query> translateAll(List<Node> nodes, @Nullable Boolean phonetic) throws IOException {
        List<Query> queries = new ArrayList<>();
        for (Node node : nodes) {
            Query query = translate(node, phonetic);
            if (query != null) {
                queries.add(query);
            }
        }
        return queries;
    }

    private @Nullable Query intersection(List<Node> children, @Nullable Boolean phonetic) throws IOException {
        List<Query> required = new ArrayList<>();
        List<Query> excluded = new ArrayList<>();
        List<Query> optional = new ArrayList<>();
        for (Node child : children) {
            if (child instanceof Node.Not) {
                excluded.addAll(translateAll(child.parts(), phonetic));
            } else if (child instanceof Node.Optional) {
                optional.addAll(translateAll(child.parts(), phonetic));
            } else {
                required.addAll(translateAll(List.of(child), phonetic));
            }
        }
        if (required.isEmpty() && excluded.isEmpty() && optional.isEmpty()) {
            return null;
        }
        Query query = Queries.all(required);
        query = excluded.isEmpty() ? query : Queries.with(query, Queries.any(excluded), Occur.MUST_NOT);
        return optional.isEmpty() ? query : Queries.with(query, Queries.any(optional), Occur.SHOULD);
    }

    private @Nullable Query tuned(Node.Tuned tuned, @Nullable Boolean phonetic) throws IOException {
        Query query = translate(tuned.child(), tuned.phonetic() == null ? phonetic : tuned.phonetic());
        if (query == null) {
            return null;
        }
        Query near =
                tuned.slop() >= 0 || tuned.inOrder() ? text.near(tuned.child(), tuned.slop(), tuned.inOrder()) : null;
        return Queries.boosted(near == null ? query : Queries.with(query, near, Occur.FILTER), tuned.weight());
    }

    private Query filter(Node node) throws IOException {
        if (node instanceof Node.Tags tags) {
            return tags(tags);
        } else if (node instanceof Node.Range range && range.min() <= range.max()) {
            return DoublePoint.newRangeQuery(FieldNames.indexed(range.field()), range.min(), range.max());
        } else if (node instanceof Node.Circle circle) {
            Place center = circle.center();
            // Lucene rounds a point to about a centimetre, and a radius of 0 must still find it.
            double meters = Math.max(0.02, circle.meters() * METERS_TO_LUCENE);
            return LatLonPoint.newDistanceQuery(
                    FieldNames.indexed(circle.field()), center.latitude(), center.longitude(), meters);
        } else if (node instanceof Node.Shape shape) {
            return shapes(shape);
        } else if (node instanceof Node.Missing missing) {
            return new TermQuery(new Term(FieldNames.MISSING, FieldNames.indexed(missing.field())));
        } else if (node instanceof Node.VectorRange range) {
            return new DocumentsQuery(
                    note(range.vector(), new VectorSearch(searcher, range.vector(), null).within(range.radius())));
        }
        return new MatchNoDocsQuery();
    }

    private Query tags(Node.Tags tags) {
        String field = FieldNames.indexed(tags.field());
        List<BytesRef> terms = tags.values().stream()
                .map(value -> new BytesRef(IndexTerms.of(value)))
                .toList();
        List<Query> queries = new ArrayList<>();
        if (!terms.isEmpty()) {
            queries.add(
                    terms.size() == 1
                            ? new TermQuery(new Term(field, terms.get(0)))
                            : new TermInSetQuery(field, terms));
        }
        tags.patterns().forEach(pattern -> queries.add(new PatternQuery(tags.field(), pattern, searcher.deadline)));
        return Queries.any(queries);
    }

    private Query shapes(Node.Shape node) throws IOException {
        Shapes shapes = new Shapes(node.field(), node.relation(), node.wellKnownText());
        BinaryValues packed = new BinaryValues(searcher, FieldNames.packed(node.field()));
        List<Integer> found = new ArrayList<>();
        searcher.forEach(shapes.candidates(), false, (document, scorer) -> {
            if (shapes.accepts(packed.of(document))) {
                found.add(document);
            }
            return true;
        });
        return new DocumentsQuery(found);
    }
}
