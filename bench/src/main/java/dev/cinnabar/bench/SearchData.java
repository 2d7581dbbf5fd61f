package dev.cinnabar.bench;

import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.lucene.util.VectorUtil;

/**
 * Documents like those of a retrieval system. Real embeddings lie in clusters, near a space of few dimensions, and real words
 * follow Zipf's law. Uniformly random vectors would have no near neighbours to find.
 */
final class SearchData {
    static final int DIMENSIONS = 384;
    static final int TAGS = 20;
    static final int PRICES = 1000;

    private static final int CLUSTERS = 200;
    private static final int LATENT_DIMENSIONS = 32;
    private static final int VOCABULARY = 20_000;
    private static final int WORDS_PER_TEXT = 40;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Item(String key, String text, String tag, int price, float[] vector) {}

    private final Random random = new Random(1);
    private final float[][] basis = gaussians(LATENT_DIMENSIONS, DIMENSIONS);
    private final float[][] centres = gaussians(CLUSTERS, LATENT_DIMENSIONS);

    Item item(int number) {
        String text = Stream.generate(this::word).limit(WORDS_PER_TEXT).collect(Collectors.joining(" "));
        return new Item("doc:" + number, text, "tag" + random.nextInt(TAGS), random.nextInt(PRICES), vector());
    }

    private String word() {
        return "word" + (int) Math.pow(VOCABULARY, random.nextDouble());
    }

    private float[] vector() {
        float[] centre = centres[random.nextInt(CLUSTERS)];
        float[] vector = gaussians(1, DIMENSIONS)[0];
        for (int axis = 0; axis < LATENT_DIMENSIONS; axis++) {
            float weight = centre[axis] + 0.7f * (float) random.nextGaussian();
            for (int i = 0; i < DIMENSIONS; i++) {
                vector[i] += weight * basis[axis][i];
            }
        }
        return VectorUtil.l2normalize(vector);
    }

    private float[][] gaussians(int rows, int columns) {
        float[][] all = new float[rows][columns];
        for (float[] row : all) {
            for (int i = 0; i < columns; i++) {
                row[i] = (float) random.nextGaussian();
            }
        }
        return all;
    }
}
