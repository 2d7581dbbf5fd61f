package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.schema.Schema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.MultiReader;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * An index as of one change: Lucene's segments, less the documents that later changes replaced, plus those changes.
 *
 * <p>Reopening Lucene's reader costs as much as dozens of queries. So a few recent changes are each shown as a segment of one
 * document, and the same Lucene queries run over both kinds. Documents are in the order in which they were last indexed.
 *
 * <p>Several queries may share a view. Each {@linkplain Segments#retain retains} it once and closes it once.
 */
public final class View implements AutoCloseable {
    private final Schema schema;
    private final Segments segments;
    private final List<Change> recent;
    private volatile @Nullable IndexReader reader;

    public View(Schema schema, Segments segments, List<Change> recent) {
        this.schema = schema;
        this.segments = segments;
        this.recent = recent;
    }

    public boolean isOf(Segments other) {
        return segments.generation() == other.generation();
    }

    /** Returns how much content the first call of {@link #reader} has to analyze. */
    public long unanalyzedBytes() {
        return reader != null
                ? 0
                : recent.stream().mapToLong(Change::unanalyzedBytes).sum();
    }

    public synchronized IndexReader reader() throws IOException {
        IndexReader built = reader;
        if (built == null) {
            built = recent.isEmpty() ? segments.reader() : combine();
            reader = built;
        }
        return built;
    }

    private IndexReader combine() throws IOException {
        Map<String, Change> latest = new LinkedHashMap<>();
        Set<Integer> replaced = new TreeSet<>();
        for (Change change : recent) {
            if (latest.remove(change.key) == null) {
                replaced.add(change.replacedDocument(segments));
            }
            latest.put(change.key, change);
        }
        List<LeafReader> leaves = new ArrayList<>();
        for (LeafReaderContext leaf : segments.reader().leaves()) {
            leaves.add(without(leaf, replaced));
        }
        for (Change change : latest.values()) {
            if (change.content != null) {
                leaves.add(change.leaf(schema));
            }
        }
        // This reader is never closed: it owns nothing but memory.
        return new MultiReader(leaves.toArray(LeafReader[]::new), true);
    }

    private static LeafReader without(LeafReaderContext leaf, Set<Integer> replaced) {
        LeafReader in = leaf.reader();
        FixedBitSet live = null;
        int count = in.numDocs();
        for (int document : replaced) {
            if (document >= leaf.docBase && document < leaf.docBase + in.maxDoc()) {
                live = live == null ? copyLive(in) : live;
                live.clear(document - leaf.docBase);
                count--;
            }
        }
        return live == null ? in : new Masked(in, live, count);
    }

    private static FixedBitSet copyLive(LeafReader in) {
        if (in.getLiveDocs() != null) {
            return FixedBitSet.copyOf(in.getLiveDocs());
        }
        FixedBitSet all = new FixedBitSet(in.maxDoc());
        all.set(0, in.maxDoc());
        return all;
    }

    @Override
    public void close() {
        segments.release();
    }

    private static final class Masked extends FilterLeafReader {
        private final Bits live;
        private final int count;

        Masked(LeafReader in, Bits live, int count) {
            super(in);
            this.live = live;
            this.count = count;
        }

        @Override
        public Bits getLiveDocs() {
            return live;
        }

        @Override
        public int numDocs() {
            return count;
        }

        @Override
        public CacheHelper getCoreCacheHelper() {
            return in.getCoreCacheHelper();
        }

        @Override
        public @Nullable CacheHelper getReaderCacheHelper() {
            return null;
        }
    }
}
