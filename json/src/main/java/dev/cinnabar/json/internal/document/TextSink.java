package dev.cinnabar.json.internal.document;

/** Takes a value's text piece by piece. */
@FunctionalInterface
public interface TextSink {
    void add(byte[] text, int from, int to);
}
