package dev.cinnabar.spring.internal.guard;

import dev.cinnabar.spring.internal.CallerContext;
import dev.cinnabar.spring.internal.HttpRequests;
import dev.cinnabar.spring.internal.ReactorContext;
import dev.cinnabar.spring.internal.Tenants;
import dev.cinnabar.spring.internal.transaction.Transaction;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.task.TaskDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * One call of an {@link AsyncMethod}, or one subscription to its result.
 *
 * <p>The guards normally leave the caller's thread while they wait. They stay on it if it may block and the method
 * needs to run there: a servlet request's, a transaction's, or the one that {@code @Async} gave.
 */
public final class AsyncCall {

    public final AsyncMethod method;
    private final MethodInvocation invocation;
    private final ContextView context;
    private final @Nullable String tenant;
    private final boolean staysOnThread;

    /** For a future's body that leaves the caller's thread. Such a body may block, and may read thread-locals. */
    private final @Nullable CallerContext asCaller;

    private final Deque<UnaryOperator<MethodInterceptor>> innermostFirst = new ArrayDeque<>(2);
    private final AtomicBoolean begunOrForestalled = new AtomicBoolean();

    /** Done once the method has returned, or will never be called. Nothing may be released before that. */
    private final CompletableFuture<Void> returned = new CompletableFuture<>();

    AsyncCall(
            AsyncMethod method,
            MethodInvocation invocation,
            ContextView context,
            List<TaskDecorator> decorators,
            @Nullable String tenant) {
        this.tenant = tenant;
        this.method = method;
        this.invocation = ((ProxyMethodInvocation) invocation).invocableClone();
        this.context = context;
        staysOnThread = !Schedulers.isInNonBlockingThread()
                && (method.hasOwnThread() || Transaction.isOpen() || HttpRequests.isServletThread());
        asCaller = method.isFuture() && !staysOnThread ? new CallerContext("cinnabar-guarded", decorators) : null;
    }

    public Object[] arguments() {
        return invocation.getArguments();
    }

    public ContextView context() {
        return context;
    }

    Flux<Object> through(Guard guards) {
        return ReactorContext.within(context, () -> guards.around(this));
    }

    /**
     * Asks Redis for something, and goes on with the answer.
     *
     * @param ifCancelled is given the answer if the subscriber cancels, however near to the answer's arrival that is
     */
    public <T> Flux<Object> after(
            Supplier<CompletionStage<T>> question, Function<T, Publisher<Object>> next, Consumer<T> ifCancelled) {
        return Flux.defer(() -> {
            CompletableFuture<T> answer = question.get().toCompletableFuture();
            if (staysOnThread) {
                answer.exceptionally(failure -> null).join();
            }
            return Mono.fromFuture(answer, true).flatMapMany(next).doFinally(signal -> {
                if (signal == SignalType.CANCEL) {
                    answer.cancel(false);
                    forestall();
                    var unused = returned.thenCompose(nothing -> answer).thenAccept(ifCancelled);
                }
            });
        });
    }

    /** Puts an interceptor around the part of the body that runs before it returns, inside those given earlier. */
    public void advise(UnaryOperator<MethodInterceptor> advice) {
        innermostFirst.push(advice);
    }

    /** Keeps the body from running, and returns false if it is too late. */
    boolean forestall() {
        return begunOrForestalled.compareAndSet(false, true) && returned.complete(null);
    }

    /** Runs the rest of the proxy's advice, and the method. */
    Flux<Object> body() {
        CallerContext moved = asCaller;
        return Flux.<Object>deferContextual(inner -> moved == null
                ? ReactorContext.within(Tenants.note(tenant, inner), this::proceed)
                : Mono.fromFuture(
                                moved.submit(() -> ReactorContext.within(Tenants.note(tenant, inner), this::proceed)),
                                true)
                        .flatMapMany(values -> Flux.<Object>from((Publisher<?>) values)));
    }

    private Publisher<Object> proceed() {
        if (!begunOrForestalled.compareAndSet(false, true)) {
            return Flux.never();
        }
        // AspectJ's advice finds the invocation in a thread-local, which was left behind with the caller.
        MethodInterceptor chain = ExposeInvocationInterceptor.INSTANCE;
        for (UnaryOperator<MethodInterceptor> advice : innermostFirst) {
            chain = advice.apply(chain);
        }
        try {
            return method.valuesOf(chain.invoke(invocation));
        } catch (Throwable e) {
            return Flux.error(e);
        } finally {
            returned.complete(null);
        }
    }

    /** Lets the cleanup end before the subscriber hears of the work's end. It is given the failure, if there is one. */
    public static Flux<Object> endingWith(
            Flux<Object> work, Function<@Nullable Throwable, CompletionStage<?>> cleanup) {
        return work.onErrorResume(
                        failure -> Mono.fromFuture(() -> cleanup.apply(failure).toCompletableFuture(), true)
                                .onErrorComplete(also -> {
                                    failure.addSuppressed(also);
                                    return true;
                                })
                                .then(Mono.error(failure)))
                .concatWith(Mono.fromFuture(() -> cleanup.apply(null).toCompletableFuture(), true)
                        .then(Mono.empty()));
    }
}
