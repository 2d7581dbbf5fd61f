package dev.cinnabar.spring.internal.advice;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.spring.internal.idempotency.Exchange;
import dev.cinnabar.spring.internal.idempotency.RenderedResponse;
import dev.cinnabar.toolkit.Codec;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpEntity;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.util.ContentCachingResponseWrapper;

/**
 * Records what an idempotent handler's result is rendered as, and sends those bytes to its repeats. Rendering the stored
 * result again would depend on the instance's settings, on its version, and on advice that adds a time or an id.
 */
public final class ResponseReplay implements Filter {
    /** A larger body is rendered again from the stored result. */
    private static final int MAX_BODY_BYTES = 8 << 20;

    private final GuardAdvisor guards;
    private final Supplier<Codec<RenderedResponse>> codec = SingletonSupplier.of(RenderedResponse::codec);

    public ResponseReplay(GuardAdvisor guards) {
        this.guards = guards;
    }

    /** Notes that the response is an error's, such as a refusal by a check after the method, and resolves nothing. */
    public static final class Errors implements HandlerExceptionResolver, Ordered {
        @Override
        public @Nullable ModelAndView resolveException(
                HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception error) {
            if (Exchange.CURRENT.get() instanceof ServletExchange exchange) {
                exchange.failed = true;
            }
            return null;
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!guards.hasIdempotentMethods()
                || !(response instanceof HttpServletResponse http)
                || Exchange.CURRENT.get() != null) {
            chain.doFilter(request, response);
            return;
        }
        ServletExchange exchange = new ServletExchange(request, http);
        Exchange.CURRENT.set(exchange);
        try {
            chain.doFilter(request, exchange.outlet);
        } catch (Throwable e) {
            exchange.failed = true;
            throw e;
        } finally {
            Exchange.CURRENT.remove();
            exchange.tellListener();
        }
        exchange.send();
    }

    private final class ServletExchange implements Exchange {
        private final ServletRequest request;
        private final HttpServletResponse client;

        /** The stream that the application writes to: the client's, or the buffer once recording has begun. */
        private final HttpServletResponseWrapper outlet;

        private @Nullable ContentCachingResponseWrapper buffer;
        private Map<String, List<String>> earlierHeaders = Map.of();
        private @Nullable Consumer<byte @Nullable []> listener;
        private @Nullable RenderedResponse replay;
        private boolean failed;

        ServletExchange(ServletRequest request, HttpServletResponse client) {
            this.request = request;
            this.client = client;
            outlet = new HttpServletResponseWrapper(client);
        }

        @Override
        public boolean intercept(Method method) {
            if (buffer != null
                    || !(request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE)
                            instanceof HandlerMethod handler)
                    || !handler.getMethod().equals(method)
                    || !rendersNoView(handler)) {
                return false;
            }
            earlierHeaders = RenderedResponse.headersOf(client);
            buffer = new ContentCachingResponseWrapper(client);
            outlet.setResponse(buffer);
            return true;
        }

        private static boolean rendersNoView(HandlerMethod handler) {
            return HttpEntity.class.isAssignableFrom(handler.getMethod().getReturnType())
                    || handler.hasMethodAnnotation(ResponseBody.class)
                    || AnnotatedElementUtils.hasAnnotation(handler.getBeanType(), ResponseBody.class);
        }

        @Override
        public void whenRendered(Consumer<byte @Nullable []> listener) {
            this.listener = listener;
        }

        @Override
        public void replay(byte[] response) {
            replay = codec.get().decode(response);
        }

        void tellListener() {
            if (listener == null) {
                return;
            }
            byte[] rendered = null;
            try {
                ContentCachingResponseWrapper held = requireNonNull(buffer);
                if (!failed
                        && !client.isCommitted()
                        && !request.isAsyncStarted()
                        && held.getContentSize() <= MAX_BODY_BYTES) {
                    Map<String, List<String>> headers = RenderedResponse.headersOf(held);
                    headers.entrySet().removeAll(earlierHeaders.entrySet());
                    rendered = codec.get()
                            .encode(new RenderedResponse(
                                    held.getStatus(), held.getContentType(), headers, held.getContentAsByteArray()));
                }
            } finally {
                listener.accept(rendered);
            }
        }

        void send() throws IOException {
            if (buffer != null) {
                if (replay != null && !failed && !client.isCommitted()) {
                    replay.writeTo(buffer);
                }
                outlet.setResponse(client);
                buffer.copyBodyToResponse();
            }
        }
    }
}
