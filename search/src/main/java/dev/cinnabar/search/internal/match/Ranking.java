package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Errors;
import org.apache.lucene.index.FieldInvertState;
import org.apache.lucene.search.CollectionStatistics;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.search.similarities.BM25Similarity;
import org.apache.lucene.search.similarities.Similarity;
import org.apache.lucene.util.SmallFloat;

/** The formulas that SCORER can name. Each works on a field's statistics, where Redis uses the whole document's. */
public enum Ranking {
    BM25STD,
    BM25STD_NORM,
    BM25STD_TANH,
    TFIDF,
    TFIDF_DOCNORM,
    DISMAX,
    DOCSCORE;

    public static Ranking of(String name) {
        for (Ranking ranking : values()) {
            if (ranking.name().replace('_', '.').equalsIgnoreCase(name)) {
                return ranking;
            }
        }
        if (name.equalsIgnoreCase("BM25")) {
            return BM25STD;
        }
        throw Errors.unsupported("The scorer " + Errors.quote(name));
    }

    Similarity similarity() {
        return switch (this) {
            case BM25STD, BM25STD_NORM, BM25STD_TANH, DOCSCORE -> Bm25.INSTANCE;
            case TFIDF, TFIDF_DOCNORM, DISMAX -> new Frequencies(this);
        };
    }

    /** Returns the score for a client, from Lucene's score and the best one among the matches. */
    double finish(double score, double best) {
        return switch (this) {
            case BM25STD_NORM -> best == 0 ? 0 : score / best;
            case BM25STD_TANH -> Math.tanh(score / 4);
            default -> score;
        };
    }

    /** The textbook's formula, from which Lucene drops a constant factor. */
    private static final class Bm25 extends Similarity {
        static final Bm25 INSTANCE = new Bm25();

        private final BM25Similarity lucene = new BM25Similarity();

        @Override
        public long computeNorm(FieldInvertState state) {
            return lucene.computeNorm(state);
        }

        @Override
        public SimScorer scorer(float boost, CollectionStatistics collection, TermStatistics... terms) {
            return lucene.scorer(boost * (lucene.getK1() + 1), collection, terms);
        }
    }

    private static final class Frequencies extends Similarity {
        private final Ranking ranking;

        Frequencies(Ranking ranking) {
            this.ranking = ranking;
        }

        @Override
        public long computeNorm(FieldInvertState state) {
            return Bm25.INSTANCE.computeNorm(state);
        }

        @Override
        public SimScorer scorer(float boost, CollectionStatistics collection, TermStatistics... terms) {
            double rarity = 0;
            for (TermStatistics term : terms) {
                rarity += ranking == DISMAX ? 1 : Math.getExponent(1.0 + (double) collection.maxDoc() / term.docFreq());
            }
            float weight = (float) (boost * rarity);
            return new SimScorer() {
                @Override
                public float score(float frequency, long norm) {
                    return weight
                            * frequency
                            / (ranking == TFIDF_DOCNORM ? Math.max(1, SmallFloat.byte4ToInt((byte) norm)) : 1);
                }
            };
        }
    }
}
