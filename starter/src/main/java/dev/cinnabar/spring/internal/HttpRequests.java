package dev.cinnabar.spring.internal;

import jakarta.servlet.http.HttpServletResponse;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.server.ServerWebExchange;

/** Finds the HTTP request that a call serves, on either web stack. Each nested class is loaded only if its library is there. */
public final class HttpRequests {
    private static final boolean HAS_WEB = isPresent("org.springframework.web.context.request.RequestContextHolder");
    private static final boolean HAS_SERVLETS = HAS_WEB && isPresent("jakarta.servlet.http.HttpServletResponse");

    private HttpRequests() {}

    /** A response's headers. */
    public record Headers(Function<String, @Nullable String> getter, BiConsumer<String, String> setter) {}

    private static boolean isPresent(String name) {
        return ClassUtils.isPresent(name, HttpRequests.class.getClassLoader());
    }

    public static boolean isServletThread() {
        return HAS_SERVLETS && Servlet.request() != null;
    }

    static Object request(@Nullable Object[] arguments) {
        Object request = HAS_WEB ? WebFlux.request(arguments) : null;
        if (request == null && HAS_SERVLETS) {
            request = Servlet.request();
        }
        if (request == null) {
            throw new IllegalStateException("The expression uses 'request', but no HTTP request is known here."
                    + " On WebFlux, return a publisher from the method or give it a ServerWebExchange parameter");
        }
        return request;
    }

    /** Null outside a request. */
    public static @Nullable Headers responseHeaders(@Nullable Object[] arguments) {
        Headers headers = HAS_WEB ? WebFlux.responseHeaders(arguments) : null;
        return headers == null && HAS_SERVLETS ? Servlet.responseHeaders() : headers;
    }

    private static final class Servlet {
        static @Nullable Object request() {
            RequestAttributes attributes = RequestContextHolder.getRequestAttributes();
            return attributes == null ? null : attributes.resolveReference(RequestAttributes.REFERENCE_REQUEST);
        }

        static @Nullable Headers responseHeaders() {
            HttpServletResponse response =
                    RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes request
                            ? request.getResponse()
                            : null;
            return response == null ? null : new Headers(response::getHeader, response::setHeader);
        }
    }

    private static final class WebFlux {
        private static @Nullable ServerWebExchange exchange(@Nullable Object[] arguments) {
            for (Object argument : arguments) {
                if (argument instanceof ServerWebExchange exchange) {
                    return exchange;
                }
            }
            return ServerWebExchangeContextFilter.getExchange(ReactorContext.current())
                    .orElse(null);
        }

        static @Nullable Object request(@Nullable Object[] arguments) {
            ServerWebExchange exchange = exchange(arguments);
            return exchange == null ? null : new ReactiveRequest(exchange.getRequest());
        }

        static @Nullable Headers responseHeaders(@Nullable Object[] arguments) {
            ServerWebExchange exchange = exchange(arguments);
            if (exchange == null) {
                return null;
            }
            ServerHttpResponse response = exchange.getResponse();
            return new Headers(name -> response.getHeaders().getFirst(name), (name, value) -> {
                if (!response.isCommitted()) {
                    response.getHeaders().set(name, value);
                }
            });
        }
    }

    /** WebFlux's request, with the servlet methods that keys are usually made of, so that an expression suits both stacks. */
    public static final class ReactiveRequest extends ServerHttpRequestDecorator {
        ReactiveRequest(ServerHttpRequest request) {
            super(request);
        }

        /** The client's address without its port, which changes with every connection. */
        public @Nullable String getRemoteAddr() {
            InetSocketAddress client = getRemoteAddress();
            if (client == null) {
                return null;
            }
            return client.isUnresolved()
                    ? client.getHostString()
                    : client.getAddress().getHostAddress();
        }

        public @Nullable String getHeader(String name) {
            return getHeaders().getFirst(name);
        }

        public @Nullable String getParameter(String name) {
            return getQueryParams().getFirst(name);
        }

        public String getRequestURI() {
            return getPath().value();
        }
    }
}
