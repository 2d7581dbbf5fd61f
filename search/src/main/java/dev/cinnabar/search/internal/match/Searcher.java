package dev.cinnabar.search.internal.match;

import static org.apache.lucene.search.DocIdSetIterator.NO_MORE_DOCS;

import dev.cinnabar.search.internal.base.Deadline;
import java.io.IOException;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.CollectionTerminatedException;
import org.apache.lucene.search.Collector;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.TwoPhaseIterator;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;

/** Lucene's searcher for one query, with its time limit. */
final class Searcher extends IndexSearcher {
    /** Takes matches in the order of the index, and returns whether it wants more. */
    @FunctionalInterface
    interface Visitor {
        boolean visit(int document, Scorer scorer) throws IOException;
    }

    /** One window of Lucene's scorer for unions. */
    private static final int DOCUMENTS_PER_CHECK = 2048;

    final Deadline deadline;

    Searcher(IndexReader reader, Ranking ranking, Deadline deadline) {
        super(reader);
        this.deadline = deadline;
        setSimilarity(ranking.similarity());
        // Lucene's cache is shared by the JVM, and its memory would not be counted.
        setQueryCache(null);
    }

    /** Checks the time limit between ranges of documents. Lucene's own way starts each segment with many short ranges. */
    @Override
    protected void searchLeaf(LeafReaderContext leaf, Weight weight, Collector collector) throws IOException {
        LeafCollector matches;
        try {
            matches = collector.getLeafCollector(leaf);
        } catch (CollectionTerminatedException countedAlready) {
            return;
        }
        BulkScorer scorer = weight.bulkScorer(leaf);
        Bits live = leaf.reader().getLiveDocs();
        for (int next = 0; scorer != null && next < leaf.reader().maxDoc(); ) {
            deadline.check();
            next = scorer.score(matches, live, next, next + DOCUMENTS_PER_CHECK);
        }
        matches.finish();
    }

    /** Leaves out Lucene's limit on clauses, which only a static setting changes. The parser has its own. */
    @Override
    public Query rewrite(Query original) throws IOException {
        Query query = original;
        for (Query next = query.rewrite(this); !isSame(next, query); next = query.rewrite(this)) {
            deadline.check();
            query = next;
        }
        return query;
    }

    @SuppressWarnings("ReferenceEquality") // That is how a query says that it has nothing to rewrite.
    private static boolean isSame(Query a, Query b) {
        return a == b;
    }

    /** Searches on this thread, without the tasks and the merging of results that Lucene has for several. */
    <C extends Collector> C collect(Query query, C collector) throws IOException {
        boolean scored = collector.scoreMode().needsScores();
        Query rewritten = rewrite(scored ? query : new ConstantScoreQuery(query));
        search(leafContexts, createWeight(rewritten, collector.scoreMode(), 1), collector);
        return collector;
    }

    Weight weigh(Query query, boolean scored) throws IOException {
        return createWeight(rewrite(query), scored ? ScoreMode.COMPLETE : ScoreMode.COMPLETE_NO_SCORES, 1);
    }

    void forEach(Query query, boolean scored, Visitor visitor) throws IOException {
        Weight weight = weigh(query, scored);
        for (LeafReaderContext leaf : leafContexts) {
            if (!forEach(weight, leaf, visitor)) {
                return;
            }
        }
    }

    boolean forEach(Weight weight, LeafReaderContext leaf, Visitor visitor) throws IOException {
        deadline.check();
        Scorer scorer = weight.scorer(leaf);
        if (scorer == null) {
            return true;
        }
        Bits live = leaf.reader().getLiveDocs();
        TwoPhaseIterator phases = scorer.twoPhaseIterator();
        DocIdSetIterator candidates = phases == null ? scorer.iterator() : phases.approximation();
        for (int document = candidates.nextDoc(); document != NO_MORE_DOCS; document = candidates.nextDoc()) {
            deadline.step();
            boolean matches = (live == null || live.get(document)) && (phases == null || phases.matches());
            if (matches && !visitor.visit(leaf.docBase + document, scorer)) {
                return false;
            }
        }
        return true;
    }

    LeafReaderContext leafOf(int document) {
        return leafContexts.get(ReaderUtil.subIndex(document, leafContexts));
    }
}
