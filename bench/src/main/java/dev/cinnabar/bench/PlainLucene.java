package dev.cinnabar.bench;

import dev.cinnabar.bench.SearchData.Item;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.DoubleDocValuesField;
import org.apache.lucene.document.DoublePoint;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TopDocs;
import org.apache.lucene.search.TopFieldCollectorManager;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** The baseline for search: Lucene with its default settings, in this process and on the heap. */
final class PlainLucene implements AutoCloseable {
    /** The candidates of a graph search, as many as the server's default. */
    private static final int CANDIDATES = 100;

    /**
     * Up to this size Lucene's first merge would start near the end of the indexing, too late for the reader, and the benchmark
     * would only have to wait for it.
     */
    private static final int MOST_UNMERGED = 100_000;

    private final IndexWriter writer;
    private final DirectoryReader reader;
    private final IndexSearcher searcher;

    /** Returns once all items can be searched. */
    PlainLucene(List<Item> items) throws IOException {
        IndexWriterConfig config = new IndexWriterConfig(new EnglishAnalyzer()).setCommitOnClose(false);
        if (items.size() <= MOST_UNMERGED) {
            config.setMergePolicy(NoMergePolicy.INSTANCE);
        }
        writer = new IndexWriter(new ByteBuffersDirectory(), config);
        for (Item item : items) {
            Document document = new Document();
            document.add(new StringField("key", item.key(), Field.Store.NO));
            document.add(new BinaryDocValuesField("key", new BytesRef(item.key())));
            document.add(new TextField("text", item.text(), Field.Store.NO));
            document.add(new StringField("tag", item.tag(), Field.Store.NO));
            document.add(new DoublePoint("price", item.price()));
            document.add(new DoubleDocValuesField("sort", item.price()));
            document.add(new KnnFloatVectorField("vector", item.vector(), VectorSimilarityFunction.DOT_PRODUCT));
            writer.addDocument(document);
        }
        reader = DirectoryReader.open(writer);
        searcher = new IndexSearcher(reader);
        searcher.setQueryCache(null);
    }

    int segments() {
        return reader.leaves().size();
    }

    static Query term(String field, String text) {
        return new TermQuery(new Term(field, text));
    }

    List<String> nearest(float[] vector, @Nullable Query filter) throws IOException {
        return keys(searcher.search(new KnnFloatVectorQuery("vector", vector, CANDIDATES, filter), 10));
    }

    /** Counts all matches, as FT.SEARCH must. */
    List<String> best(Query query) throws IOException {
        return keys(searcher.search(query, new TopScoreDocCollectorManager(10, null, Integer.MAX_VALUE, false)));
    }

    List<String> cheapest(Query query) throws IOException {
        Sort sort = new Sort(new SortField("sort", SortField.Type.DOUBLE));
        return keys(searcher.search(query, new TopFieldCollectorManager(sort, 10, null, Integer.MAX_VALUE, false)));
    }

    private List<String> keys(TopDocs top) throws IOException {
        List<String> keys = new ArrayList<>();
        for (ScoreDoc hit : top.scoreDocs) {
            LeafReaderContext leaf = reader.leaves().get(ReaderUtil.subIndex(hit.doc, reader.leaves()));
            BinaryDocValues values = leaf.reader().getBinaryDocValues("key");
            values.advanceExact(hit.doc - leaf.docBase);
            keys.add(values.binaryValue().utf8ToString());
        }
        return keys;
    }

    @Override
    public void close() throws IOException {
        reader.close();
        writer.close();
    }
}
