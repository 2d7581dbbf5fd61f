package dev.cinnabar.spring.internal.advice;

import dev.cinnabar.spring.internal.ReactorContext;
import dev.cinnabar.spring.internal.guard.AsyncMethod;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.codec.multipart.Part;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.MultiValueMap;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * Calls the guarded WebFlux handlers that return no publisher, and so cannot read the request from a Reactor context. It
 * puts that context in a thread-local, and takes a handler with a plain result, whose guards block, off the event loop.
 *
 * <p>WebFlux calls a handler on the thread that delivers its last argument. So each source of arguments is made to deliver
 * on a prepared thread.
 */
public final class GuardedHandlers implements HandlerAdapter, Ordered {
    private enum Kind {
        PLAIN,
        FUTURE,
        OTHER
    }

    private final Supplier<HandlerAdapter> standard;
    private final Map<Method, Kind> kinds = new ConcurrentHashMap<>();

    public GuardedHandlers(BeanFactory beans) {
        standard = SingletonSupplier.of(() -> beans.getBean("requestMappingHandlerAdapter", HandlerAdapter.class));
    }

    private Kind kindOf(HandlerMethod handler) {
        return kinds.computeIfAbsent(handler.getMethod(), method -> {
            if (!GuardAdvisor.isGuarded(method)) {
                return Kind.OTHER;
            }
            AsyncMethod async = AsyncMethod.of(method, handler.getBeanType());
            if (async == null) {
                return Kind.PLAIN;
            }
            return async.isFuture() ? Kind.FUTURE : Kind.OTHER;
        });
    }

    @Override
    public boolean supports(Object handler) {
        return handler instanceof HandlerMethod method && kindOf(method) != Kind.OTHER;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        Executor threads =
                kindOf((HandlerMethod) handler) == Kind.PLAIN ? Schedulers.boundedElastic()::schedule : Runnable::run;
        return Mono.deferContextual(context -> {
            Scheduler prepared = Schedulers.fromExecutor(task -> threads.execute(() -> runWithin(context, task)));
            return Mono.defer(() -> standard.get().handle(new DeliveringOn(prepared, exchange), handler))
                    .subscribeOn(prepared);
        });
    }

    private static void runWithin(ContextView context, Runnable task) {
        var unused = ReactorContext.within(context, () -> {
            task.run();
            return true;
        });
    }

    /** Before the standard adapter, which has no order. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    private static final class DeliveringOn extends ServerWebExchangeDecorator {
        private final Scheduler scheduler;

        DeliveringOn(Scheduler scheduler, ServerWebExchange exchange) {
            super(exchange);
            this.scheduler = scheduler;
        }

        @Override
        public ServerHttpRequest getRequest() {
            return new ServerHttpRequestDecorator(super.getRequest()) {
                @Override
                public Flux<DataBuffer> getBody() {
                    return super.getBody().publishOn(scheduler);
                }
            };
        }

        @Override
        public Mono<MultiValueMap<String, String>> getFormData() {
            return super.getFormData().publishOn(scheduler);
        }

        @Override
        public Mono<MultiValueMap<String, Part>> getMultipartData() {
            return super.getMultipartData().publishOn(scheduler);
        }

        @Override
        public Mono<WebSession> getSession() {
            return super.getSession().publishOn(scheduler);
        }

        @Override
        public <T extends Principal> Mono<T> getPrincipal() {
            return super.<T>getPrincipal().publishOn(scheduler);
        }
    }
}
