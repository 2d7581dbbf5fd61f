package dev.cinnabar.search.internal.match;

import static org.apache.lucene.search.DocIdSetIterator.NO_MORE_DOCS;

import java.util.Arrays;
import java.util.Collection;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.ConstantScoreScorer;
import org.apache.lucene.search.ConstantScoreWeight;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.Weight;
import org.jspecify.annotations.Nullable;

/** Matches documents that were found beforehand, by their numbers in one reader. */
final class DocumentsQuery extends Query {
    private final int[] sorted;

    DocumentsQuery(Collection<Integer> documents) {
        sorted = documents.stream().mapToInt(Integer::intValue).sorted().toArray();
    }

    @Override
    public Weight createWeight(IndexSearcher searcher, ScoreMode mode, float boost) {
        return new ConstantScoreWeight(this, boost) {
            @Override
            public Scorer scorer(LeafReaderContext leaf) {
                return new ConstantScoreScorer(
                        this,
                        score(),
                        mode,
                        iterator(leaf.docBase, leaf.docBase + leaf.reader().maxDoc()));
            }

            @Override
            public boolean isCacheable(LeafReaderContext leaf) {
                return false;
            }
        };
    }

    private DocIdSetIterator iterator(int start, int end) {
        return new DocIdSetIterator() {
            private int current = -1;

            @Override
            public int docID() {
                return current;
            }

            @Override
            public int nextDoc() {
                return advance(current + 1);
            }

            @Override
            public int advance(int target) {
                int index = target >= end - start ? sorted.length : ceiling(start + target);
                current = index < sorted.length && sorted[index] < end ? sorted[index] - start : NO_MORE_DOCS;
                return current;
            }

            @Override
            public long cost() {
                return ceiling(end) - (long) ceiling(start);
            }
        };
    }

    private int ceiling(int document) {
        int found = Arrays.binarySearch(sorted, document);
        return found >= 0 ? found : -found - 1;
    }

    @Override
    public void visit(QueryVisitor visitor) {
        visitor.visitLeaf(this);
    }

    @Override
    public String toString(String field) {
        return sorted.length + " documents";
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DocumentsQuery query && Arrays.equals(sorted, query.sorted);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(sorted);
    }
}
