package dev.cinnabar.search.internal.command;

import dev.cinnabar.search.internal.base.Arguments;
import org.jspecify.annotations.Nullable;

/** The COMBINE clause of FT.HYBRID: how a document's places in the two rankings make one score. */
final class Fusion {
    boolean linear;
    int window = 20;

    @Nullable
    String scoreName;

    private double constant = 60;
    private double alpha = 0.3;
    private double beta = 0.7;

    void parse(Arguments arguments) {
        linear = arguments.accept("LINEAR");
        if (!linear) {
            arguments.expect("RRF");
        }
        Arguments own = arguments.counted("COMBINE");
        while (own.hasNext()) {
            if (own.accept("WINDOW")) {
                window = (int) own.integer("WINDOW", 1, Integer.MAX_VALUE);
            } else if (!linear && own.accept("CONSTANT")) {
                constant = own.number("CONSTANT", 0, Double.MAX_VALUE);
            } else if (linear && own.accept("ALPHA")) {
                alpha = own.number("ALPHA", 0, Double.MAX_VALUE);
            } else if (linear && own.accept("BETA")) {
                beta = own.number("BETA", 0, Double.MAX_VALUE);
            } else if (own.accept("YIELD_SCORE_AS")) {
                scoreName = own.text("YIELD_SCORE_AS");
            } else {
                throw own.unknown();
            }
        }
        if (arguments.accept("YIELD_SCORE_AS")) {
            scoreName = arguments.text("YIELD_SCORE_AS");
        }
    }

    /** Returns what a place, counted from 0, or its score adds to a document's combined score. */
    double share(boolean text, int place, double score) {
        return linear ? (text ? alpha : beta) * score : 1 / (constant + place + 1);
    }
}
