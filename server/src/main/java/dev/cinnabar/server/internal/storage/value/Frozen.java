package dev.cinnabar.server.internal.storage.value;

/** A large collection as it was at one instant, which a snapshot reads in steps while writes go on. */
public interface Frozen {
    /** Hands over about {@code count} more elements, and returns whether that was all. Must be called until it was. */
    boolean advance(int count);
}
