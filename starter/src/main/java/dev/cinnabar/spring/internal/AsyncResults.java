package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Treats futures and publishers alike. Each {@code type} is a method's return type, and one of those. */
public final class AsyncResults {
    private AsyncResults() {}

    public interface Source {
        @Nullable
        Object get() throws Throwable;
    }

    /** Null for a type that is neither a future nor a publisher. */
    public static @Nullable ReactiveAdapter adapterOf(Class<?> type) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    }

    /** Waits for the work behind a future or a publisher. Any other result is already complete. */
    public static void await(@Nullable Object result) {
        ReactiveAdapter adapter = result == null ? null : adapterOf(result.getClass());
        if (adapter != null) {
            Flux.from(adapter.toPublisher(result)).blockLast();
        }
    }

    public static Object failed(Class<?> type, Throwable failure) {
        return requireNonNull(adapterOf(type)).fromPublisher(Mono.error(failure));
    }

    /** A publisher that asks the source anew for each subscriber. */
    public static Object perSubscriber(Class<?> type, Source source) {
        ReactiveAdapter adapter = requireNonNull(adapterOf(type));
        return adapter.fromPublisher(
                adapter.isMultiValue()
                        ? Flux.defer(() -> publisher(adapter, source))
                        : Mono.defer(() -> Mono.from(publisher(adapter, source))));
    }

    private static Publisher<Object> publisher(ReactiveAdapter adapter, Source source) {
        try {
            return adapter.toPublisher(source.get());
        } catch (Throwable e) {
            return Mono.error(e);
        }
    }

    /** A result of the type that stands for the one that the future brings. A suspend function may bring a plain value. */
    public static Object later(Class<?> type, CompletableFuture<@Nullable Object> result) {
        ReactiveAdapter adapter = requireNonNull(adapterOf(type));
        Flux<Object> items = Mono.fromFuture(result, true)
                .flatMapMany(brought -> type.isInstance(brought) ? adapter.toPublisher(brought) : Mono.just(brought));
        return adapter.fromPublisher(adapter.isMultiValue() ? items : items.singleOrEmpty());
    }

    /**
     * Holds back the end of the work until {@code finish} has run and its future is done.
     *
     * @param cancel runs if the caller cancels, or completes its future itself
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome goes to the caller's future.
    public static Object whenDone(
            Class<?> type, Object result, Supplier<CompletableFuture<?>> finish, Runnable cancel) {
        if (result instanceof CompletableFuture<?> future) {
            CompletableFuture<Object> callers = new CompletableFuture<>();
            future.whenComplete((value, failure) -> CompletableFuture.completedFuture(true)
                    .thenCompose(begun -> finish.get())
                    .handle((finished, ignored) ->
                            failure == null ? callers.complete(value) : callers.completeExceptionally(failure)));
            callers.whenComplete((value, failure) -> {
                if (!future.isDone()) {
                    cancel.run();
                }
            });
            return callers;
        }
        ReactiveAdapter adapter = requireNonNull(adapterOf(type));
        Publisher<Object> work = adapter.toPublisher(result);
        Mono<Object> finished =
                Mono.defer(() -> Mono.fromFuture(finish.get(), true)).then(Mono.empty());
        return adapter.fromPublisher(
                adapter.isMultiValue()
                        ? Flux.from(work)
                                .onErrorResume(failure -> finished.then(Mono.error(failure)))
                                .concatWith(finished)
                                .doOnCancel(cancel)
                        : Mono.from(work)
                                .doOnCancel(cancel)
                                .materialize()
                                .flatMap(outcome -> finished.thenReturn(outcome))
                                .dematerialize());
    }
}
