package dev.cinnabar.server.internal.command.core;

/** The indexes from {@code from} up to but not including {@code to}. */
record Span(long from, long to) {
    static final Span EMPTY = new Span(0, 0);

    /** The span of an inclusive range whose negative indexes count from the end, cut to {@code size}. */
    static Span of(long start, long stop, long size) {
        return between(
                Math.max(0, start < 0 ? start + size : start), Math.min(size - 1, stop < 0 ? stop + size : stop) + 1);
    }

    static Span between(long from, long to) {
        return from < to ? new Span(from, to) : EMPTY;
    }

    long size() {
        return to - from;
    }
}
