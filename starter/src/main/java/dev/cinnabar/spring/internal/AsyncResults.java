package dev.cinnabar.spring.internal;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Treats futures and publishers alike. Each {@code type} is a method's return type, and one of those. */
public final class AsyncResults {
    private AsyncResults() {}

    interface Source {
        @Nullable
        Object get() throws Throwable;
    }

    /** Null for a type that is neither a future nor a publisher. */
    static @Nullable ReactiveAdapter adapterOf(Class<?> type) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    }

    /** Waits for the work behind a future or a publisher. Any other result is already complete. */
    public static void await(@Nullable Object result) {
        ReactiveAdapter adapter = result == null ? null : adapterOf(result.getClass());
        if (adapter != null) {
            Flux.from(adapter.toPublisher(result)).blockLast();
        }
    }

    static Object failed(Class<?> type, Throwable failure) {
        return requireNonNull(adapterOf(type)).fromPublisher(Mono.error(failure));
    }

    /** A publisher that asks the source anew for each subscriber. */
    static Object perSubscriber(Class<?> type, Source source) {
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

    /** Runs the action when the work ends, before the caller hears of that, or when a subscriber cancels. */
    @SuppressWarnings("FutureReturnValueIgnored") // It goes to the caller, as the method's own would.
    static Object whenDone(Class<?> type, Object result, Runnable action) {
        if (result instanceof CompletableFuture<?> future) {
            // A cancelled stage skips its action, so the caller gets a copy.
            return future.whenComplete((value, failure) -> action.run()).copy();
        }
        ReactiveAdapter adapter = requireNonNull(adapterOf(type));
        Publisher<?> work = adapter.toPublisher(result);
        return adapter.fromPublisher(
                adapter.isMultiValue()
                        ? Flux.from(work).doOnTerminate(action).doOnCancel(action)
                        : Mono.from(work).doOnTerminate(action).doOnCancel(action));
    }
}
