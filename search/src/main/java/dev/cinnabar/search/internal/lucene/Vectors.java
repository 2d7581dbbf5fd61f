package dev.cinnabar.search.internal.lucene;

import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.schema.ElementType;
import dev.cinnabar.search.internal.schema.VectorSpec;
import dev.cinnabar.search.internal.schema.VectorSpec.Metric;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.VectorUtil;

/**
 * How vectors are indexed and compared.
 *
 * <p>A vector goes into Lucene's graph if it can. The others are packed into a binary value, which queries scan: those of FLAT
 * fields, of recent changes, of documents with several, and those so long that Lucene's sums of floats would overflow.
 */
public final class Vectors {
    private static final double LARGEST_SQUARED_LENGTH = 1e37;

    private Vectors() {}

    static void index(Document document, Attribute attribute, List<Object> values, boolean withGraph) {
        VectorSpec spec = attribute.vector();
        List<float[]> vectors = values.stream()
                .map(value -> prepare(spec.metric(), (float[]) value))
                .toList();
        boolean huge = spec.metric() != Metric.COSINE && vectors.stream().anyMatch(Vectors::isHuge);
        if (withGraph && spec.hasGraph() && vectors.size() == 1 && !huge) {
            document.add(
                    new KnnFloatVectorField(FieldNames.indexed(attribute), vectors.get(0), similarity(spec.metric())));
            return;
        }
        ByteBuffer packed = ByteBuffer.allocate(vectors.size() * spec.dimensions() * Float.BYTES + 1);
        vectors.forEach(vector -> packed.put(ElementType.encode(vector)));
        packed.put((byte) (huge ? 1 : 0));
        document.add(new BinaryDocValuesField(FieldNames.packed(attribute), new BytesRef(packed.array())));
    }

    private static VectorSimilarityFunction similarity(Metric metric) {
        return switch (metric) {
            case L2 -> VectorSimilarityFunction.EUCLIDEAN;
            case IP -> VectorSimilarityFunction.MAXIMUM_INNER_PRODUCT;
            case COSINE -> VectorSimilarityFunction.DOT_PRODUCT;
        };
    }

    /** Returns a vector as the index compares it. For the cosine it gets a length of 1, so that a dot product is enough. */
    public static float[] prepare(Metric metric, float[] vector) {
        double length = metric == Metric.COSINE ? Math.sqrt(squaredLength(vector)) : 0;
        if (length == 0) {
            return vector;
        }
        float[] unit = new float[vector.length];
        for (int i = 0; i < unit.length; i++) {
            unit[i] = (float) (vector[i] / length);
        }
        return unit;
    }

    public static boolean isFinite(float[] vector) {
        return Double.isFinite(squaredLength(vector));
    }

    public static boolean isHuge(float[] vector) {
        return squaredLength(vector) > LARGEST_SQUARED_LENGTH;
    }

    private static double squaredLength(float[] vector) {
        double sum = 0;
        for (float element : vector) {
            sum += (double) element * element;
        }
        return sum;
    }

    /** Returns Redis's distance between prepared vectors: the squared one for L2, and otherwise 1 less the dot product. */
    public static double distance(Metric metric, float[] a, float[] b, boolean huge) {
        if (!huge) {
            return switch (metric) {
                case L2 -> VectorUtil.squareDistance(a, b);
                case IP -> 1 - VectorUtil.dotProduct(a, b);
                case COSINE -> Math.max(0, 1 - VectorUtil.dotProduct(a, b));
            };
        }
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            double difference = (double) a[i] - b[i];
            sum += metric == Metric.L2 ? difference * difference : (double) a[i] * b[i];
        }
        return metric == Metric.L2 ? sum : 1 - sum;
    }

    /** Returns the distance to the nearest of a document's packed vectors. */
    public static double distance(Metric metric, float[] query, boolean huge, BytesRef packed, float[] scratch) {
        boolean anyHuge = huge || packed.bytes[packed.offset + packed.length - 1] != 0;
        var floats = ByteBuffer.wrap(packed.bytes, packed.offset, packed.length - 1)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asFloatBuffer();
        double nearest = Double.POSITIVE_INFINITY;
        while (floats.hasRemaining()) {
            floats.get(scratch);
            nearest = Math.min(nearest, distance(metric, query, scratch, anyHuge));
        }
        return nearest;
    }
}
