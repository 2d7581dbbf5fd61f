package dev.cinnabar.toolkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.exact.ExactFormats;
import java.util.Arrays;
import java.util.function.Function;

/** Turns values of one type into bytes and back. Implementations are thread-safe, and never see or return null. */
public interface Codec<T> {
    /** Returns the bytes to store, or throws {@link CodecException}. */
    byte[] encode(T value);

    /** Returns the stored value, or throws {@link CodecException}. */
    T decode(byte[] bytes);

    /** Decodes a part of the array. A codec may override this to save the copy. */
    default T decode(byte[] bytes, int offset, int length) {
        return decode(Arrays.copyOfRange(bytes, offset, offset + length));
    }

    /**
     * Tells whether nothing in the value can change, so that callers may share it. This looks at the whole value: a record
     * that holds an {@code ArrayList} is not immutable.
     */
    default boolean isImmutable(T value) {
        return ExactFormats.isImmutable(value);
    }

    /** Returns an equal value that shares nothing mutable with this one, or throws {@link CodecException}. */
    default T copy(T value) {
        // A codec may hand out the value's own array.
        return decode(encode(value).clone());
    }

    /** The object itself, field by field. See {@link Codecs#exact(String...)}. */
    static <T> Codec<T> exact(Class<T> type) {
        return Codecs.exact().of(type);
    }

    /** The object itself, field by field. See {@link Codecs#exact(String...)}. */
    static <T> Codec<T> exact(TypeOf<T> type) {
        return Codecs.exact().of(type);
    }

    static <T> Codec<T> json(Class<T> type) {
        return Codecs.json().of(type);
    }

    static <T> Codec<T> json(TypeOf<T> type) {
        return Codecs.json().of(type);
    }

    /** Text as plain UTF-8, without JSON's quotes. */
    static Codec<String> string() {
        return new Codec<>() {
            @Override
            public byte[] encode(String text) {
                return text.getBytes(UTF_8);
            }

            @Override
            public String decode(byte[] bytes) {
                return decode(bytes, 0, bytes.length);
            }

            @Override
            public String decode(byte[] bytes, int offset, int length) {
                return new String(bytes, offset, length, UTF_8);
            }
        };
    }

    /** Bytes as they are, not copied. */
    static Codec<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }

    /** A codec from two functions. What they throw becomes a {@link CodecException}. */
    static <T> Codec<T> of(Function<T, byte[]> encoder, Function<byte[], T> decoder) {
        return new Codec<>() {
            @Override
            public byte[] encode(T value) {
                try {
                    return requireNonNull(encoder.apply(value));
                } catch (RuntimeException e) {
                    throw new CodecException("Cannot encode the value: " + e, e);
                }
            }

            @Override
            public T decode(byte[] bytes) {
                try {
                    return requireNonNull(decoder.apply(bytes));
                } catch (RuntimeException e) {
                    throw new CodecException("Cannot decode the stored value: " + e, e);
                }
            }
        };
    }
}
