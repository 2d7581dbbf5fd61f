package dev.cinnabar.spring.internal.idempotency;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Codecs;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.http.ResponseEntity;

/** The stored form of a ResponseEntity, which JSON cannot rebuild by itself. */
record StoredResponse<T>(
        int status,
        Map<String, List<String>> headers,
        @Nullable T body) {
    @SuppressWarnings("unchecked") // The type was made here.
    static Codec<ResponseEntity<?>> codec(Type responseType, Codecs codecs) {
        ResolvableType body = ResolvableType.forType(responseType).getGeneric();
        ResolvableType stored = ResolvableType.forClassWithGenerics(
                StoredResponse.class, body.resolve() == null ? ResolvableType.forClass(Object.class) : body);
        Codec<StoredResponse<?>> codec = (Codec<StoredResponse<?>>) codecs.forType(stored.getType());
        return Codec.of(
                response -> codec.encode(of(response)),
                bytes -> codec.decode(bytes).toResponse());
    }

    private static StoredResponse<?> of(ResponseEntity<?> response) {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        response.getHeaders().forEach(headers::put);
        return new StoredResponse<>(response.getStatusCode().value(), headers, response.getBody());
    }

    private ResponseEntity<?> toResponse() {
        ResponseEntity.BodyBuilder response = ResponseEntity.status(status);
        headers.forEach((name, values) -> response.header(name, values.toArray(String[]::new)));
        return response.body(body);
    }
}
