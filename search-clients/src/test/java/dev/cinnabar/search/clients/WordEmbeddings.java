package dev.cinnabar.search.clients;

import java.util.Locale;

/** Stands in for an embedding model: texts that share words get similar vectors, of the size that OpenAI's have. */
final class WordEmbeddings {
    static final int DIMENSIONS = 1536;

    private WordEmbeddings() {}

    static float[] of(String text) {
        float[] vector = new float[DIMENSIONS];
        for (String word : text.toLowerCase(Locale.ROOT).split("\\W+", -1)) {
            vector[Math.floorMod(word.hashCode(), DIMENSIONS)]++;
        }
        return vector;
    }
}
