package dev.cinnabar.spring.internal.guard;

import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.Locks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Holds locks around an {@link AsyncCall}. No thread owns them, so a call re-enters a lock by finding it in the Reactor
 * context, or in its transaction.
 */
final class AsyncLocks {
    private AsyncLocks() {}

    /** The key of a {@link SharedHold} in a context. */
    private record Name(String name) {}

    /** A hold that is released when the last of the calls and transactions that use it has ended. */
    static final class SharedHold {
        private final Hold hold;
        private final AtomicInteger users = new AtomicInteger(1);

        private SharedHold(Hold hold) {
            this.hold = hold;
        }

        private boolean enter() {
            return hold.isHeld() && users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
        }

        private CompletionStage<Void> leave() {
            return users.decrementAndGet() == 0 ? hold.closeAsync() : CompletableFuture.completedFuture(null);
        }

        void requireHeld() {
            LockGuard.requireHeld(hold);
        }
    }

    static Flux<Object> around(AsyncCall call, Locks source, List<String> names, Duration wait) {
        AsyncTransaction transaction = AsyncTransaction.find(call.context());
        return Flux.defer(() -> {
            List<String> missing = new ArrayList<>();
            List<SharedHold> entered = new ArrayList<>();
            for (String name : names) {
                SharedHold known = call.context().getOrDefault(new Name(name), null);
                if (known == null && transaction != null) {
                    known = transaction.locks.get(name);
                }
                if (known != null && known.enter()) {
                    entered.add(known);
                } else {
                    missing.add(name);
                }
            }
            Flux<Object> work = missing.isEmpty() ? call.body() : acquiring(call, source, missing, wait, transaction);
            return entered.isEmpty()
                    ? work
                    : work.concatWith(Mono.fromRunnable(() -> entered.forEach(SharedHold::requireHeld)))
                            .doFinally(signal -> entered.forEach(SharedHold::leave));
        });
    }

    private static Flux<Object> acquiring(
            AsyncCall call, Locks source, List<String> names, Duration wait, @Nullable AsyncTransaction transaction) {
        Use use = new Use();
        return call.after(
                () -> source.lockAll(names).acquireAsync(wait),
                hold -> {
                    SharedHold shared = use.of(hold);
                    // The caller's transaction commits this method's changes, so the lock has to last until then.
                    if (transaction != null && shared.enter()) {
                        names.forEach(name -> transaction.locks.put(name, shared));
                        var unused = transaction.ended.thenRun(shared::leave);
                    }
                    return AsyncCall.endingWith(holding(call, names, shared), failure -> use.end(hold));
                },
                use::end);
    }

    private static Flux<Object> holding(AsyncCall call, List<String> names, SharedHold shared) {
        call.advise(next -> invocation -> LockGuard.proceed(next, invocation, shared.hold));
        Flux<Object> work = call.body().contextWrite(outer -> {
            Context context = outer;
            for (String name : names) {
                context = context.put(new Name(name), shared);
            }
            return context;
        });
        if (!call.method.isFuture()) {
            // Cancelling stops a publisher's work, and rolls its transaction back.
            work = work.takeUntilOther(Mono.create(lost -> shared.hold.onLost(lost::success)));
        }
        return work.concatWith(Mono.fromRunnable(shared::requireHeld));
    }

    /** The acquiring call's own use of its hold. A cancellation may come on another thread at any time. */
    private static final class Use {
        private @Nullable SharedHold shared;
        private boolean ended;

        synchronized SharedHold of(Hold hold) {
            if (shared == null) {
                shared = new SharedHold(hold);
            }
            return shared;
        }

        synchronized CompletionStage<Void> end(Hold hold) {
            if (ended) {
                return CompletableFuture.completedFuture(null);
            }
            ended = true;
            return of(hold).leave();
        }
    }
}
