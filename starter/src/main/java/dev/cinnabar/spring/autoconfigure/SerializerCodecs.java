package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import java.io.ObjectStreamConstants;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.util.ClassUtils;

/** Stores values with the serializer that the application gave its RedisCacheConfiguration. */
record SerializerCodecs(SerializationPair<Object> serializer) implements Codecs {
    /** Starts each value, so that what another codec stored is a miss. No UTF-8 text starts with it. */
    private static final byte MARK = (byte) 0xF9;

    static @Nullable Codecs unlessDefault(SerializationPair<Object> serializer) {
        try {
            ByteBuffer sample = serializer.write("sample");
            if (sample.remaining() > 2 && sample.getShort() == ObjectStreamConstants.STREAM_MAGIC) {
                return null;
            }
        } catch (RuntimeException takesNoText) {
            // Java serialization accepts a String, so this serializer is not the default.
        }
        return new SerializerCodecs(serializer);
    }

    @Override
    public Codec<?> forType(Type type) {
        Class<?> declared = ClassUtils.resolvePrimitiveIfNecessary(
                ResolvableType.forType(type).toClass());
        return Codec.<Object>of(
                value -> {
                    ByteBuffer bytes = serializer.write(value);
                    return ByteBuffer.allocate(1 + bytes.remaining())
                            .put(MARK)
                            .put(bytes)
                            .array();
                },
                bytes -> {
                    if (bytes.length == 0 || bytes[0] != MARK) {
                        throw new IllegalArgumentException("Another codec stored it");
                    }
                    return declared.cast(serializer.read(
                            ByteBuffer.wrap(bytes, 1, bytes.length - 1).slice()));
                });
    }
}
