package dev.cinnabar.spring.internal.idempotency;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.Codecs;
import dev.cinnabar.toolkit.internal.codec.MessageDecoder;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Turns one idempotent method's results into a {@link StoredResult} and back. */
final class ResultForms {
    private static final Logger LOG = LoggerFactory.getLogger(ResultForms.class);

    private final String methodName;
    private final Codec<Object> plain;
    private final @Nullable Codec<Object> exact;

    /** Every stored form goes through the application's codecs, since those may encrypt. */
    private final Codec<byte[]> envelope;

    ResultForms(Method method, Type resultType, Codecs codecs, Supplier<Codecs> exactCodecs) {
        methodName = ClassUtils.getQualifiedMethodName(method);
        Class<?> declared = ResolvableType.forType(resultType).toClass();
        Type type = declared == void.class ? Object.class : resultType;
        plain = codec(declared, type, codecs);
        boolean plainIsExact = ClassUtils.isPrimitiveOrWrapper(declared) || declared == String.class;
        exact = plainIsExact ? null : codec(declared, type, exactCodecs.get());
        boolean isJson = codecs.of(Object.class) instanceof MessageDecoder;
        envelope = isJson
                ? Codec.bytes()
                : Codec.of(
                        bytes -> codecs.of(byte[].class).encode(bytes),
                        bytes -> codecs.of(byte[].class).decode(bytes));
    }

    @SuppressWarnings("unchecked") // The codec is given only the method's results.
    private static Codec<Object> codec(Class<?> declared, Type type, Codecs codecs) {
        Codec<?> codec = declared.getName().equals("org.springframework.http.ResponseEntity")
                ? StoredResponse.codec(type, codecs)
                : codecs.forType(type);
        return (Codec<Object>) codec;
    }

    /** The work has run, so a form that cannot be made is left out, and fails only a repeat that needs it. */
    StoredResult store(@Nullable Object result) {
        if (result == null) {
            return StoredResult.NULL;
        }
        byte[] plainForm = null;
        byte[] exactForm = null;
        Throwable failure = null;
        try {
            plainForm = plain.encode(result);
        } catch (RuntimeException | StackOverflowError e) {
            failure = e;
        }
        try {
            exactForm = exact == null ? null : envelope.encode(exact.encode(result));
        } catch (RuntimeException | StackOverflowError e) {
            LOG.debug("Could not store the exact result of {}", methodName, e);
        }
        if (failure != null && exactForm == null) {
            LOG.warn("Could not store the result of {}", methodName, failure);
        }
        return new StoredResult(false, plainForm, exactForm, null);
    }

    StoredResult withResponse(StoredResult stored, byte[] response) {
        try {
            return stored.withResponse(envelope.encode(response));
        } catch (CodecException e) {
            LOG.warn("Could not store the response of {}", methodName, e);
            return stored;
        }
    }

    byte @Nullable [] response(StoredResult stored) {
        return stored.response() == null ? null : envelope.decode(stored.response());
    }

    @Nullable
    Object restore(StoredResult stored) {
        if (stored.isNull()) {
            return null;
        }
        CodecException failure = null;
        if (stored.exact() != null && exact != null) {
            try {
                return exact.decode(envelope.decode(stored.exact()));
            } catch (CodecException classHasChanged) {
                failure = classHasChanged;
            }
        }
        if (stored.plain() == null) {
            throw new CodecException(methodName + " has run with this key, but its result was not stored", failure);
        }
        return plain.decode(stored.plain());
    }
}
