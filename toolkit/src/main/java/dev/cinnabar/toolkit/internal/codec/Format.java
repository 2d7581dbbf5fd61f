package dev.cinnabar.toolkit.internal.codec;

/** How the values of one type are stored. The toolkit's own codecs wrap one. Its failures are {@code CodecException}s. */
public interface Format {
    byte[] encode(Object value);

    Object decode(byte[] bytes, int offset, int length);

    /** An equal value that shares nothing mutable with this one. */
    default Object copy(Object value) {
        byte[] bytes = encode(value);
        return decode(bytes, 0, bytes.length);
    }
}
