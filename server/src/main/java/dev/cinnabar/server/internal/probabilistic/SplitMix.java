package dev.cinnabar.server.internal.probabilistic;

/** The SplitMix64 generator, whose state is one number that its user keeps: add {@link #STEP}, and {@link #mix} the sum. */
final class SplitMix {
    static final long STEP = 0x9E3779B97F4A7C15L;

    private SplitMix() {}

    static long mix(long state) {
        long mixed = (state ^ (state >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }
}
