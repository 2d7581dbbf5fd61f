package dev.cinnabar.server.extension;

/** Writes the items of a stored value, in the encoding of Redis modules. They must be read in the same order and types. */
public interface ValueOutput {
    /** Writes an integer, signed or not. */
    void writeLong(long value);

    /** Writes a {@code float}. */
    void writeFloat(float value);

    /** Writes a {@code double}. */
    void writeDouble(double value);

    /** Writes a string of any bytes, which may be compressed. */
    void writeString(Slice bytes);

    /** Starts a string that is too long for one step. Exactly {@code length} bytes must be {@linkplain #append appended} next. */
    void beginString(long length);

    /** Writes the next piece of the string that was begun. */
    void append(Slice piece);
}
