package dev.cinnabar.spring.internal.idempotency;

import dev.cinnabar.toolkit.Codec;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** A response as the client got it, without the headers that filters had set before the handler ran. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record RenderedResponse(
        int status, @Nullable String contentType, Map<String, List<String>> headers, byte[] body) {
    public static Codec<RenderedResponse> codec() {
        return Codec.json(RenderedResponse.class);
    }

    public static Map<String, List<String>> headersOf(HttpServletResponse response) {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        for (String name : response.getHeaderNames()) {
            if (!name.equalsIgnoreCase(HttpHeaders.CONTENT_TYPE)
                    && !name.equalsIgnoreCase(HttpHeaders.CONTENT_LENGTH)) {
                headers.put(name, List.copyOf(response.getHeaders(name)));
            }
        }
        return headers;
    }

    public void writeTo(HttpServletResponse response) throws IOException {
        response.resetBuffer();
        response.setStatus(status);
        if (contentType != null) {
            response.setContentType(contentType);
        }
        headers.forEach((name, values) -> {
            response.setHeader(name, values.get(0));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
        response.getOutputStream().write(body);
    }
}
