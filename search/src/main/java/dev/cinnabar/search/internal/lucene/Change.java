package dev.cinnabar.search.internal.lucene;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.schema.Schema;
import java.io.IOException;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.memory.MemoryIndex;
import org.jspecify.annotations.Nullable;

/** A key's new content, or its removal. Until Lucene shows it, queries search it as an index of one document. */
public final class Change {
    private static final long OVERHEAD_BYTES = 200;

    final long number;
    final String key;
    final boolean replaces;
    final @Nullable Content content;

    private volatile @Nullable LeafReader leaf;
    private long locatedIn = -1;
    private int replacedDocument;

    /**
     * @param number one more than that of the change before
     * @param replaces whether the index has the key already
     */
    public Change(long number, String key, boolean replaces, @Nullable Content content) {
        this.number = number;
        this.key = key;
        this.replaces = replaces;
        this.content = content;
    }

    public long number() {
        return number;
    }

    public long bytes() {
        return OVERHEAD_BYTES + key.length() + (content == null ? 0 : content.bytes());
    }

    long unanalyzedBytes() {
        return leaf == null ? bytes() : 0;
    }

    synchronized LeafReader leaf(Schema schema) {
        LeafReader built = leaf;
        if (built == null) {
            MemoryIndex index =
                    MemoryIndex.fromDocument(new Documents(schema, false).of(key, requireNonNull(content)), null);
            index.freeze();
            built = (LeafReader) index.createSearcher().getIndexReader();
            leaf = built;
        }
        return built;
    }

    /** Returns the number that the key's document has in some segments, or -1. */
    synchronized int replacedDocument(Segments segments) throws IOException {
        if (locatedIn != segments.generation()) {
            replacedDocument = replaces ? segments.find(key) : -1;
            locatedIn = segments.generation();
        }
        return replacedDocument;
    }
}
