package dev.cinnabar.search.internal.lucene;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.Schema;
import dev.cinnabar.search.internal.schema.VectorSpec;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.codecs.KnnVectorsWriter;
import org.apache.lucene.codecs.lucene912.Lucene912Codec;
import org.apache.lucene.codecs.lucene99.Lucene99HnswVectorsFormat;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.ByteBuffersDataOutput;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.SingleInstanceLockFactory;

/** Opens Lucene's writer for an index on the heap. */
final class Writers {

    private static final long LARGEST_JOINED_FILE = 16 << 20;
    /** Terms, postings and norms. Sorted range queries were slower with all files joined. */
    private static final Set<String> JOINED_TYPES = Set.of("tim", "tip", "doc", "pos", "nvd");

    private Writers() {}

    static IndexWriter open(Schema schema, LongConsumer afterMerge) throws IOException {
        IndexWriterConfig config = new IndexWriterConfig(null)
                .setCodec(codec(schema))
                .setMergePolicy(new Merges.Policy())
                .setMergeScheduler(new Merges.Scheduler(afterMerge))
                .setMaxFullFlushMergeWaitMillis(0)
                .setUseCompoundFile(false)
                .setCommitOnClose(false);
        return new IndexWriter(
                new ByteBuffersDirectory(new SingleInstanceLockFactory(), ByteBuffersDataOutput::new, Writers::finish),
                config);
    }

    /** Sizes a writer's buffer and its merges, of ten segments each, for a server with so much memory. */
    static void fit(IndexWriter writer, long memoryBytes) {
        double megabytes = memoryBytes / (double) (1 << 20);
        writer.getConfig().setRAMBufferSizeMB(Math.min(IndexWriterConfig.DEFAULT_RAM_BUFFER_SIZE_MB, megabytes / 64));
        ((Merges.Policy) writer.getConfig().getMergePolicy()).setMaxMergeMB(megabytes / 200);
    }

    /** Each query clones its inputs many times, and a clone costs as much as its file has buffers. */
    private static IndexInput finish(String name, ByteBuffersDataOutput file) {
        boolean joined =
                file.size() <= LARGEST_JOINED_FILE && JOINED_TYPES.contains(name.substring(name.lastIndexOf('.') + 1));
        return (joined ? ByteBuffersDirectory.OUTPUT_AS_ONE_BUFFER : ByteBuffersDirectory.OUTPUT_AS_MANY_BUFFERS)
                .apply(name, file);
    }

    private static Codec codec(Schema schema) {
        Map<String, KnnVectorsFormat> formats = new HashMap<>();
        for (Attribute attribute : schema.attributes().values()) {
            if (attribute.type() == Attribute.Type.VECTOR) {
                VectorSpec spec = attribute.vector();
                formats.put(
                        FieldNames.indexed(attribute),
                        new WideGraph(new Lucene99HnswVectorsFormat(spec.links(), spec.efConstruction())));
            }
        }
        return new Lucene912Codec() {
            @Override
            public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
                return requireNonNull(formats.get(field));
            }
        };
    }

    /** Lucene's graph without its limit of 1,024 dimensions. It has the same name, so Lucene's own class reads it. */
    private static final class WideGraph extends KnnVectorsFormat {
        private final KnnVectorsFormat graph;

        WideGraph(KnnVectorsFormat graph) {
            super(graph.getName());
            this.graph = graph;
        }

        @Override
        public KnnVectorsWriter fieldsWriter(SegmentWriteState state) throws IOException {
            return graph.fieldsWriter(state);
        }

        @Override
        public KnnVectorsReader fieldsReader(SegmentReadState state) throws IOException {
            return graph.fieldsReader(state);
        }

        @Override
        public int getMaxDimensions(String field) {
            return VectorSpec.MAX_DIMENSIONS;
        }
    }
}
