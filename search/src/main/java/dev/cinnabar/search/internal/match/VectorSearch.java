package dev.cinnabar.search.internal.match;

import static org.apache.lucene.search.DocIdSetIterator.NO_MORE_DOCS;

import dev.cinnabar.search.internal.base.Errors;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.lucene.Vectors;
import dev.cinnabar.search.internal.query.VectorClause;
import dev.cinnabar.search.internal.schema.VectorSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.ConjunctionUtils;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Weight;
import org.apache.lucene.search.knn.KnnCollectorManager;
import org.apache.lucene.search.knn.TopKnnCollectorManager;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;

/** Finds the vectors near one: through Lucene's graphs where that saves work, and otherwise by comparing with each. */
final class VectorSearch {
    record Neighbour(int document, double distance) {}

    private static final Comparator<Neighbour> NEAREST_FIRST =
            Comparator.comparingDouble(Neighbour::distance).thenComparingInt(Neighbour::document);

    private final Searcher searcher;
    private final VectorClause clause;
    private final VectorSpec.Metric metric;
    private final float[] query;
    private final boolean huge;
    private final @Nullable Weight filter;
    /** The best so far, the farthest on top. */
    private final PriorityQueue<Neighbour> best = new PriorityQueue<>(NEAREST_FIRST.reversed());

    private int count;
    private double radius = Double.POSITIVE_INFINITY;

    VectorSearch(Searcher searcher, VectorClause clause, @Nullable Query filter) throws IOException {
        this.searcher = searcher;
        this.clause = clause;
        metric = clause.field().vector().metric();
        float[] given = clause.vector();
        if (!Vectors.isFinite(given)) {
            throw Errors.of("Error parsing vector similarity query: the query vector holds NaN or infinity");
        }
        query = Vectors.prepare(metric, given);
        huge = Vectors.isHuge(query);
        this.filter = filter == null || filter instanceof MatchAllDocsQuery ? null : searcher.weigh(filter, false);
    }

    /** Returns the nearest documents, the nearest first. */
    List<Neighbour> nearest(int k) throws IOException {
        return search(k, Math.max(k, clause.efRuntime()));
    }

    /** Asks the graphs for ever more neighbours, until the last is too far. When that nears all of them, a scan is cheaper. */
    List<Neighbour> within(double limit) throws IOException {
        int documents = searcher.getIndexReader().numDocs();
        for (long k = clause.efRuntime(); clause.field().vector().hasGraph() && k < documents / 16; k *= 4) {
            List<Neighbour> found = search((int) k, (int) k);
            if (found.size() == k && found.get(found.size() - 1).distance() > limit * (1 + clause.epsilon())) {
                return found.stream()
                        .filter(neighbour -> neighbour.distance() <= limit)
                        .toList();
            }
        }
        radius = limit;
        return search(Integer.MAX_VALUE, Integer.MAX_VALUE);
    }

    private List<Neighbour> search(int k, int candidates) throws IOException {
        best.clear();
        count = k;
        IndexReader reader = searcher.getIndexReader();
        if (k == 0) {
            return List.of();
        }
        KnnCollectorManager collectors =
                candidates < reader.maxDoc() && !huge ? new TopKnnCollectorManager(candidates, searcher) : null;
        List<ScoreDoc> approximate = new ArrayList<>();
        for (LeafReaderContext leaf : reader.leaves()) {
            searcher.deadline.check();
            FixedBitSet accepted = accepted(leaf);
            int size = accepted == null ? leaf.reader().numDocs() : accepted.cardinality();
            if (size > 0) {
                scanPacked(leaf, accepted);
                if (collectors == null
                        || size <= candidates
                        || !walkGraph(leaf, accepted, size, collectors, approximate)) {
                    scanGraph(leaf, accepted);
                }
            }
        }
        measure(approximate);
        return best.stream().sorted(NEAREST_FIRST).toList();
    }

    private @Nullable FixedBitSet accepted(LeafReaderContext leaf) throws IOException {
        if (filter == null) {
            return null;
        }
        FixedBitSet accepted = new FixedBitSet(leaf.reader().maxDoc());
        searcher.forEach(filter, leaf, (document, scorer) -> {
            accepted.set(document - leaf.docBase);
            return true;
        });
        return accepted;
    }

    /** Returns false if the walk visited more vectors than a scan would, or did not reach enough of them. */
    private boolean walkGraph(
            LeafReaderContext leaf,
            @Nullable FixedBitSet accepted,
            int size,
            KnnCollectorManager collectors,
            List<ScoreDoc> found)
            throws IOException {
        String field = FieldNames.indexed(clause.field());
        if (leaf.reader().getFieldInfos().fieldInfo(field) == null) {
            return true;
        }
        KnnCollector collector = collectors.newCollector(size + 1, leaf);
        leaf.reader()
                .searchNearestVectors(
                        field,
                        query,
                        collector,
                        accepted == null ? leaf.reader().getLiveDocs() : accepted);
        if (collector.earlyTerminated()) {
            return false;
        }
        ScoreDoc[] nearest = collector.topDocs().scoreDocs;
        // Many equal vectors can cut a graph into parts.
        if (nearest.length < Math.min(count, size)) {
            return false;
        }
        for (int i = 0; i < Math.min(count, nearest.length); i++) {
            found.add(new ScoreDoc(leaf.docBase + nearest[i].doc, nearest[i].score));
        }
        return true;
    }

    /** Lucene's scores keep the order, but lose the digits of small distances. */
    private void measure(List<ScoreDoc> approximate) throws IOException {
        approximate.sort(
                (a, b) -> a.score == b.score ? Integer.compare(a.doc, b.doc) : Float.compare(b.score, a.score));
        List<ScoreDoc> chosen = approximate.subList(0, Math.min(count, approximate.size()));
        // Opening a segment's vectors costs more than comparing one, so each segment is read once, forwards.
        chosen.sort(Comparator.comparingInt(candidate -> candidate.doc));
        FloatVectorValues vectors = null;
        int opened = -1;
        for (ScoreDoc candidate : chosen) {
            searcher.deadline.step();
            LeafReaderContext leaf = searcher.leafOf(candidate.doc);
            if (vectors == null || leaf.ord != opened) {
                vectors = leaf.reader().getFloatVectorValues(FieldNames.indexed(clause.field()));
                opened = leaf.ord;
            }
            vectors.advance(candidate.doc - leaf.docBase);
            offer(candidate.doc, Vectors.distance(metric, query, vectors.vectorValue(), false));
        }
    }

    private void scanGraph(LeafReaderContext leaf, @Nullable FixedBitSet accepted) throws IOException {
        FloatVectorValues vectors = leaf.reader().getFloatVectorValues(FieldNames.indexed(clause.field()));
        if (vectors != null) {
            scan(leaf, vectors, accepted, () -> Vectors.distance(metric, query, vectors.vectorValue(), huge));
        }
    }

    private void scanPacked(LeafReaderContext leaf, @Nullable FixedBitSet accepted) throws IOException {
        BinaryDocValues packed = leaf.reader().getBinaryDocValues(FieldNames.packed(clause.field()));
        if (packed != null) {
            float[] scratch = new float[query.length];
            scan(leaf, packed, accepted, () -> Vectors.distance(metric, query, huge, packed.binaryValue(), scratch));
        }
    }

    private void scan(
            LeafReaderContext leaf,
            DocIdSetIterator values,
            @Nullable FixedBitSet accepted,
            IOSupplier<Double> distance)
            throws IOException {
        Bits live = leaf.reader().getLiveDocs();
        DocIdSetIterator documents = accepted == null
                ? values
                : ConjunctionUtils.intersectIterators(
                        List.of(values, new BitSetIterator(accepted, accepted.cardinality())));
        for (int document = documents.nextDoc(); document != NO_MORE_DOCS; document = documents.nextDoc()) {
            searcher.deadline.step();
            if (live == null || live.get(document)) {
                offer(leaf.docBase + document, distance.get());
            }
        }
    }

    private void offer(int document, double distance) {
        if (distance <= radius
                && (best.size() < count || distance <= best.element().distance())) {
            best.add(new Neighbour(document, distance));
            if (best.size() > count) {
                best.remove();
            }
        }
    }
}
