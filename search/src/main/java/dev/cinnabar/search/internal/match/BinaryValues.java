package dev.cinnabar.search.internal.match;

import java.io.IOException;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** Reads a binary value of documents that have it. It is quickest in ascending order. */
final class BinaryValues {
    private final Searcher searcher;
    private final String field;
    private @Nullable BinaryDocValues values;
    private int start;
    private int end;

    BinaryValues(Searcher searcher, String field) {
        this.searcher = searcher;
        this.field = field;
    }

    BytesRef of(int document) throws IOException {
        if (values == null || document >= end || document <= start + values.docID()) {
            LeafReaderContext leaf = searcher.leafOf(document);
            values = DocValues.getBinary(leaf.reader(), field);
            start = leaf.docBase;
            end = start + leaf.reader().maxDoc();
        }
        if (!values.advanceExact(document - start)) {
            throw new IllegalStateException("Document " + document + " has no " + field);
        }
        return values.binaryValue();
    }
}
