package dev.cinnabar.server.extension;

/**
 * Takes a command's answer, in RESP3's types. For a RESP2 client or a script each becomes its older stand-in: a map a flat array,
 * a real number a string, a boolean 1 or 0. An aggregate is announced with its size and followed by that many values.
 */
public interface ReplyWriter {
    /** Returns whether the client speaks RESP3, for a reply whose shape depends on that. */
    boolean resp3();

    /** Writes {@code OK}. */
    void ok();

    /** Writes a status, which is one line. */
    void simple(String text);

    /** Writes an error that starts with its code, as an element of an aggregate. To fail a command, throw {@link ErrorReply}. */
    void error(String text);

    /** Writes an integer. */
    void integer(long value);

    /** Writes a floating-point number. */
    void real(double value);

    /** Writes a boolean. */
    void bool(boolean value);

    /** Writes a string of any bytes. */
    void bulk(byte[] array, int offset, int length);

    /** Writes a string of any bytes. */
    default void bulk(byte[] bytes) {
        bulk(bytes, 0, bytes.length);
    }

    /** Writes a string of any bytes. */
    default void bulk(Slice bytes) {
        bulk(bytes.array(), bytes.offset(), bytes.length());
    }

    /** Writes a text as UTF-8. */
    void bulk(String text);

    /** Writes null, which under RESP2 is the null string. */
    void nil();

    /** Writes null, which under RESP2 is the null array. */
    void nilArray();

    /** Starts an array. */
    void array(long size);

    /** Starts a map, whose keys and values follow in turn. */
    void map(long pairs);

    /** Starts a set. */
    void set(long size);

    /** Starts an array or a map whose size is not known yet. They nest. */
    void open();

    /** Ends the innermost {@link #open} aggregate as an array. */
    void closeArray();

    /** Ends the innermost {@link #open} aggregate as a map. */
    void closeMap();

    /**
     * Throws the OOM error unless the reply so far has fitted in memory, and this many more bytes will. A change reserves room for
     * a number per argument. A longer reply to a write should be written or reserved before the change, because one that does
     * not fit afterwards costs the client its connection.
     */
    void reserve(long bytes);
}
