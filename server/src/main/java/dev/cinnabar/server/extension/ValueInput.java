package dev.cinnabar.server.extension;

/** Reads what a {@link ValueOutput} wrote. Each method throws if the next item is missing or of another type. */
public interface ValueInput {
    /** Reads an integer. */
    long readLong();

    /** Reads an integer, and throws unless it lies within these bounds. */
    default long readLong(long min, long max) {
        long value = readLong();
        check(value >= min && value <= max, "a number is out of range");
        return value;
    }

    /** Reads a {@code float}. */
    float readFloat();

    /** Reads a {@code double}. */
    double readDouble();

    /** Returns a view of a string, which is good until the next read. */
    Slice readString();

    /** Refuses the data as damaged, for the reason given, unless the condition holds. */
    void check(boolean condition, String problem);

    /** Ends the load for want of memory unless there is room for this much. Call it before a large allocation. */
    void reserve(long bytes);
}
