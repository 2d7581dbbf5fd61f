package dev.cinnabar.search.internal.match;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.base.QueryMemory;
import dev.cinnabar.search.internal.expression.Values;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.query.Node;
import dev.cinnabar.search.internal.schema.Attribute;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.queries.function.FunctionScoreQuery;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.DoubleValuesSource;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TopDocs;
import org.apache.lucene.search.TopFieldCollector;
import org.apache.lucene.search.TopFieldCollectorManager;
import org.apache.lucene.search.TopFieldDocs;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** Runs one query on a view. Documents that tie come in the order in which they were last indexed. */
public final class Finder {
    /** What to sort by: an attribute, or the name of a distance. */
    public record Order(String name, boolean descending) {}

    /** A rough size of a match with its key, which limits how many a query may hold. */
    private static final long BYTES_PER_MATCH = 200;

    private final Criteria criteria;
    private final Searcher searcher;
    private final Translation translation;
    private final Query query;
    /** The result of KNN, the nearest first. */
    private final @Nullable List<Integer> nearest;

    public Finder(View view, Criteria criteria, Deadline deadline) throws IOException {
        this.criteria = criteria;
        searcher = new Searcher(view.reader(), criteria.ranking(), deadline);
        translation = new Translation(criteria, searcher);
        if (criteria.root() instanceof Node.Nearest knn) {
            Query filter = translation.of(knn.filter());
            nearest = translation.note(knn.vector(), new VectorSearch(searcher, knn.vector(), filter).nearest(knn.k()));
            query = withDocumentScores(Queries.with(filter, new DocumentsQuery(nearest), Occur.FILTER));
        } else {
            nearest = null;
            query = withDocumentScores(translation.of(criteria.root()));
        }
    }

    private Query withDocumentScores(Query matching) {
        Query scored = criteria.ranking() == Ranking.DOCSCORE ? new ConstantScoreQuery(matching) : matching;
        return criteria.schema().scoreField() == null
                ? Queries.boosted(scored, criteria.schema().score())
                : FunctionScoreQuery.boostByValue(scored, DoubleValuesSource.fromDoubleField(FieldNames.SCORE));
    }

    /** Returns every match, in the order of the index or for KNN the nearest first. */
    public Matches all(boolean scored) throws IOException {
        List<ScoreDoc> found = everyMatch(scored);
        return new Matches(found.size(), hits(found, scored));
    }

    /** Returns some matches. Without an order the best come first, or for KNN the nearest. */
    public Matches page(@Nullable Order order, int offset, int limit, boolean scored) throws IOException {
        int end =
                (int) Math.min((long) offset + limit, searcher.getIndexReader().numDocs());
        if (end <= offset) {
            return new Matches(nearest == null ? searcher.count(query) : nearest.size(), List.of());
        }
        Map<Integer, Double> distances = order == null ? null : translation.distances.get(order.name());
        if (order == null ? nearest != null : distances != null) {
            List<ScoreDoc> found = everyMatch(scored);
            if (order != null && distances != null) {
                found.sort((a, b) -> Values.order(distances.get(a.doc), distances.get(b.doc), order.descending()));
            }
            return slice(found.size(), found, offset, end, scored);
        }
        if (order != null) {
            TopFieldDocs top = searcher.collect(
                            query,
                            new TopFieldCollectorManager(sort(order), end, null, Integer.MAX_VALUE, false)
                                    .newCollector())
                    .topDocs();
            if (scored) {
                TopFieldCollector.populateScores(top.scoreDocs, searcher, query);
            }
            return slice(top.totalHits.value, Arrays.asList(top.scoreDocs), offset, end, scored);
        }
        if (!scored && criteria.schema().scoreField() == null && scoresAlike(criteria.root())) {
            List<ScoreDoc> first = new ArrayList<>();
            searcher.forEach(
                    query, false, (document, scorer) -> first.add(new ScoreDoc(document, 0)) && first.size() < end);
            return slice(first.size() < end ? first.size() : searcher.count(query), first, offset, end, false);
        }
        TopDocs top = searcher.collect(
                        query, new TopScoreDocCollectorManager(end, null, Integer.MAX_VALUE, false).newCollector())
                .topDocs();
        return slice(top.totalHits.value, Arrays.asList(top.scoreDocs), offset, end, scored);
    }

    private static boolean scoresAlike(Node root) {
        return root instanceof Node.All
                || Expansion.wanted(root, new ArrayList<>()).stream()
                        .noneMatch(node -> node instanceof Node.Word
                                || node instanceof Node.Phrase
                                || node instanceof Node.Pattern
                                || node instanceof Node.All);
    }

    private List<ScoreDoc> everyMatch(boolean scored) throws IOException {
        List<ScoreDoc> found = new ArrayList<>();
        if (nearest != null) {
            nearest.forEach(document -> found.add(new ScoreDoc(document, 0)));
            if (scored) {
                TopFieldCollector.populateScores(found.toArray(ScoreDoc[]::new), searcher, query);
            }
            return found;
        }
        searcher.forEach(query, scored, (document, scorer) -> {
            QueryMemory.check(found.size() * BYTES_PER_MATCH);
            return found.add(new ScoreDoc(document, scored ? scorer.score() : 0));
        });
        return found;
    }

    private Sort sort(Order order) {
        Attribute attribute = requireNonNull(criteria.schema().find(order.name()));
        boolean numeric = attribute.type() == Attribute.Type.NUMERIC;
        SortField field = new SortField(
                FieldNames.sorted(attribute),
                numeric ? SortField.Type.DOUBLE : SortField.Type.STRING,
                order.descending());
        // Documents without the field come last in both directions.
        if (numeric) {
            field.setMissingValue(order.descending() ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
        } else {
            field.setMissingValue(order.descending() ? SortField.STRING_FIRST : SortField.STRING_LAST);
        }
        return new Sort(field);
    }

    private Matches slice(long total, List<ScoreDoc> found, int offset, int end, boolean scored) throws IOException {
        return new Matches(
                total, hits(found.subList(Math.min(offset, found.size()), Math.min(end, found.size())), scored));
    }

    private List<Hit> hits(List<ScoreDoc> found, boolean scored) throws IOException {
        boolean relative = scored && !found.isEmpty() && criteria.ranking() == Ranking.BM25STD_NORM;
        double best = relative ? searcher.search(query, 1).scoreDocs[0].score : 0;
        BinaryValues keys = new BinaryValues(searcher, FieldNames.KEY);
        // Keys are read in the order of the index, since each step back opens a segment's values again.
        long[] documentsAndRanks = new long[found.size()];
        Arrays.setAll(documentsAndRanks, rank -> ((long) found.get(rank).doc << Integer.SIZE) | rank);
        Arrays.sort(documentsAndRanks);
        Hit[] hits = new Hit[found.size()];
        for (long documentAndRank : documentsAndRanks) {
            searcher.deadline.step();
            int rank = (int) documentAndRank;
            ScoreDoc match = found.get(rank);
            BytesRef key = keys.of(match.doc);
            double score = scored ? criteria.ranking().finish(match.score, best) : 0;
            hits[rank] =
                    new Hit(new String(key.bytes, key.offset, key.length, ISO_8859_1), score, distances(match.doc));
        }
        return Arrays.asList(hits);
    }

    private Map<String, Double> distances(int document) {
        if (translation.distances.isEmpty()) {
            return Map.of();
        }
        Map<String, Double> named = new LinkedHashMap<>(2);
        translation.distances.forEach((name, byDocument) -> {
            Double distance = byDocument.get(document);
            if (distance != null) {
                named.put(name, distance);
            }
        });
        return named;
    }
}
