package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.testing.Polling.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.CodecException;
import dev.cinnabar.toolkit.idempotent.InDoubtException;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.lock.Locks;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The annotations on futures and publishers, on two instances. The first talks to Redis through a proxy. */
class AsyncGuardsTest {
    private static CinnabarServer server;
    private static FaultProxy proxy;
    private static ConfigurableApplicationContext first;
    private static ConfigurableApplicationContext second;
    private static Orders here;
    private static Orders there;

    record Receipt(int number) {}

    @EnableAsync
    @EnableTransactionManagement
    static class Orders {
        @Idempotent(key = "#id")
        @Locked(key = "#id")
        public Mono<Receipt> one(String id, Mono<Receipt> work) {
            return work;
        }

        @Idempotent(key = "#id")
        @Locked(key = "#id")
        public Flux<Receipt> many(String id, Flux<Receipt> work) {
            return work;
        }

        @Idempotent(key = "#id")
        @Locked(key = "#id")
        public CompletableFuture<Receipt> future(String id, Supplier<CompletableFuture<Receipt>> work) {
            return work.get();
        }

        @Idempotent(key = "#id")
        @Locked(key = "#id")
        @Transactional
        public Mono<Receipt> transactional(String id, Mono<Receipt> work) {
            return work;
        }

        @Locked(key = "#id", lease = "1s", waitFor = "1m")
        public Mono<Receipt> leased(String id, Mono<Receipt> work) {
            return work;
        }

        @RateLimited(key = "#id", limit = 2, window = "1h")
        public Mono<String> limited(String id) {
            return Mono.just(id);
        }

        @Locked(key = "#id", waitFor = "0s")
        public CompletionStage<String> stage(String id, Supplier<CompletionStage<String>> work) {
            return work.get();
        }

        @Locked(key = "#id")
        public Mono<Receipt> eager(String id, Work work) {
            return Mono.just(work.thenApply(receipt -> receipt).join());
        }

        @Async
        @Locked
        public CompletableFuture<String> threadName() {
            return completedFuture(Thread.currentThread().getName());
        }
    }

    /** Spring's own logic for reactive transactions, over no database. */
    @SuppressWarnings("serial")
    static class Transactions extends AbstractReactiveTransactionManager {
        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return manager.isActualTransactionActive();
        }

        @Override
        protected boolean isExistingTransaction(Object transaction) {
            return (boolean) transaction;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        proxy = new FaultProxy();
        first = Apps.start(proxy.portFor(server.port()), List.of(Orders.class, Transactions.class));
        second = Apps.start(server.port(), List.of(Orders.class, Transactions.class));
        here = first.getBean(Orders.class);
        there = second.getBean(Orders.class);
    }

    @AfterEach
    void restore() {
        proxy.restore();
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
        proxy.close();
        server.close();
    }

    private static ConditionFactory eventually() {
        return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).ignoreException(InProgressException.class);
    }

    private static boolean isFree(String lock) {
        Optional<Hold> hold = second.getBean(Locks.class).lock(lock).tryAcquire();
        hold.ifPresent(Hold::close);
        return hold.isPresent();
    }

    private static Mono<Receipt> receipt(int number) {
        return Mono.just(new Receipt(number));
    }

    private static Callable<Boolean> gives(int number, Supplier<Mono<Receipt>> call) {
        return () -> new Receipt(number).equals(call.get().block(PATIENCE));
    }

    /** Work that the test ends, and that knows when it has begun. */
    static final class Work extends CompletableFuture<Receipt> {
        Mono<Receipt> mono() {
            return Mono.fromFuture(this);
        }

        void awaitBegun() {
            eventually().until(() -> getNumberOfDependents() > 0);
        }
    }

    @Test
    void aMonoIsGuardedFromItsSubscriptionToItsEnd() {
        Work work = new Work();
        Mono<Receipt> call = here.one("mono", work.mono());
        assertThat(isFree("mono")).isTrue();
        CompletableFuture<Receipt> result = call.toFuture();
        work.awaitBegun();
        assertThat(isFree("mono")).isFalse();
        assertThatThrownBy(() -> there.one("mono", receipt(2)).block(PATIENCE)).isInstanceOf(InProgressException.class);
        work.complete(new Receipt(1));
        assertThat(result.join()).isEqualTo(new Receipt(1));
        assertThat(isFree("mono")).isTrue();
        assertThat(there.one("mono", receipt(2)).block(PATIENCE)).isEqualTo(new Receipt(1));
    }

    @Test
    void aFailureFreesTheKeyAndAnEmptyResultIsRemembered() {
        assertThatThrownBy(() ->
                        here.one("empty", Mono.error(new ArithmeticException())).block(PATIENCE))
                .isInstanceOf(ArithmeticException.class);
        assertThat(isFree("empty")).isTrue();
        assertThat(there.one("empty", Mono.empty()).block(PATIENCE)).isNull();
        assertThat(here.one("empty", receipt(1)).block(PATIENCE)).isNull();
    }

    @Test
    void aFluxIsRepeatedWholeOrLeftInDoubt() {
        Flux<Receipt> three = Flux.range(1, 3).map(Receipt::new);
        List<Receipt> all = here.many("flux", three).collectList().block(PATIENCE);
        assertThat(there.many("flux", Flux.empty()).collectList().block(PATIENCE))
                .hasSize(3)
                .isEqualTo(all);

        assertThat(here.many("part", three.concatWith(Flux.never())).blockFirst(PATIENCE))
                .isEqualTo(new Receipt(1));
        eventually().until(() -> isFree("part"));
        eventually()
                .untilAsserted(
                        () -> assertThatThrownBy(() -> there.many("part", three).blockLast(PATIENCE))
                                .isInstanceOf(InDoubtException.class));
    }

    private static CompletionStage<Receipt> ship(String id, long token) {
        return completedFuture(new Receipt(token > 0 && !isFree("order:" + id) ? 1 : 0));
    }

    @Test
    void theExampleWithoutAnnotationsHoldsAndReleasesItsLock() {
        Locks locks = first.getBean(Locks.class);
        String id = "7";
        CompletionStage<Hold> held = locks.lock("order:" + id).acquireAsync(Duration.ofSeconds(5));
        CompletionStage<Receipt> shipped = held.thenCompose(hold -> ship(id, hold.fencingToken()));
        shipped.whenComplete((receipt, failure) -> held.thenAccept(Hold::closeAsync));
        assertThat(shipped.toCompletableFuture().join()).isEqualTo(new Receipt(1));
        eventually().until(() -> isFree("order:7"));
    }

    @Test
    void aLongFluxIsPassedOnButNotKept() {
        Flux<Receipt> values = Flux.range(0, 10_001).map(Receipt::new);
        assertThat(here.many("long", values).count().block(PATIENCE)).isEqualTo(10_001);
        assertThatThrownBy(() -> there.many("long", values).blockLast(PATIENCE)).isInstanceOf(CodecException.class);
    }

    @Test
    void cancellingReleasesNothingWhileTheMethodItselfRuns() {
        Work work = new Work();
        Disposable call = here.eager("eager", work)
                .subscribeOn(Schedulers.boundedElastic())
                .subscribe();
        work.awaitBegun();
        call.dispose();
        here.limited("a later round trip").block(PATIENCE);
        assertThat(isFree("eager")).isFalse();
        work.complete(new Receipt(1));
        eventually().until(() -> isFree("eager"));
    }

    @Test
    void aFutureFollowsItsCallersJdbcTransaction() {
        try (ConfigurableApplicationContext jdbc =
                Apps.start(server.port(), List.of(Apps.WithDatabase.class, Orders.class))) {
            Orders orders = jdbc.getBean(Orders.class);
            for (int number : List.of(1, 2)) {
                jdbc.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
                    Thread caller = Thread.currentThread();
                    CompletableFuture<Receipt> result = orders.future(
                            "jdbc",
                            () -> completedFuture(new Receipt(caller.equals(Thread.currentThread()) ? number : 0)));
                    assertThat(result.join()).isEqualTo(new Receipt(number));
                    assertThat(isFree("jdbc")).isFalse();
                    if (number == 1) {
                        status.setRollbackOnly();
                    }
                });
                eventually().until(() -> isFree("jdbc"));
            }
            eventually()
                    .until(gives(
                            2, () -> Mono.fromFuture(there.future("jdbc", () -> completedFuture(new Receipt(3))))));
        }
    }

    @Test
    void eachSubscriptionSpendsAPermit() {
        Mono<String> call = here.limited("ann");
        assertThat(call.repeat(1).count().block(PATIENCE)).isEqualTo(2);
        assertThatThrownBy(() -> there.limited("ann").block(PATIENCE)).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void cancellingAMonoAtAnyMomentLeavesNothingTaken() {
        for (int round = 0; round < 40; round++) {
            Disposable call = here.one("cancel" + round, Mono.never()).subscribe();
            for (int trips = 0; trips < round % 5; trips++) {
                isFree("elsewhere");
            }
            call.dispose();
        }
        Work work = new Work();
        Disposable running = here.one("cancel40", work.mono()).subscribe();
        work.awaitBegun();
        running.dispose();
        assertThat(work).isCancelled();
        for (int round = 0; round <= 40; round++) {
            String id = "cancel" + round;
            eventually().until(gives(2, () -> there.one(id, receipt(2))));
        }
    }

    @Test
    void aCancelledFutureRunsNotAtAllOrToItsEnd() {
        AtomicInteger runs = new AtomicInteger();
        proxy.holdReplies(Traffic.ALL);
        here.future("early", () -> completedFuture(new Receipt(runs.incrementAndGet())))
                .cancel(false);
        proxy.restore();
        eventually()
                .until(gives(2, () -> Mono.fromFuture(here.future("early", () -> completedFuture(new Receipt(2))))));
        assertThat(runs).hasValue(0);

        Work work = new Work();
        CompletableFuture<Receipt> late = here.future("late", () -> work);
        work.awaitBegun();
        late.cancel(true);
        assertThat(isFree("late")).isFalse();
        work.complete(new Receipt(1));
        eventually()
                .until(gives(1, () -> Mono.fromFuture(there.future("late", () -> completedFuture(new Receipt(2))))));
        assertThat(isFree("late")).isTrue();
    }

    @Test
    void aFuturesBodyKeepsItsCallersContextAndLocks() {
        try (var unused = MDC.putCloseable("user", "ann")) {
            CompletionStage<String> user =
                    here.stage("nested", () -> here.stage("nested", () -> completedFuture(MDC.get("user"))));
            assertThat(user.toCompletableFuture().join()).isEqualTo("ann");
        }
        eventually().until(() -> isFree("nested"));
        assertThat(here.threadName().join()).startsWith("SimpleAsyncTaskExecutor");
    }

    @Test
    void aLostLockCancelsTheWork() {
        Work work = new Work();
        CompletableFuture<Receipt> cutOff = here.leased("lost", work.mono()).toFuture();
        work.awaitBegun();
        proxy.holdReplies(Traffic.ALL);
        assertThatThrownBy(cutOff::join).hasCauseInstanceOf(LockLostException.class);
        assertThat(work).isCancelled();
        assertThat(there.leased("lost", receipt(2)).block(PATIENCE)).isEqualTo(new Receipt(2));
    }

    @Test
    void theLockAndTheResultWaitForTheCallersTransaction() {
        TransactionalOperator transaction =
                TransactionalOperator.create(first.getBean(ReactiveTransactionManager.class));
        for (boolean commits : List.of(false, true)) {
            Work rest = new Work();
            CompletableFuture<Receipt> whole = transaction
                    .transactional(here.one("outer", receipt(1)).then(here.leased("outer", rest.mono())))
                    .toFuture();
            rest.awaitBegun();
            assertThat(isFree("outer")).isFalse();
            assertThatThrownBy(() -> there.one("outer", receipt(2)).block(PATIENCE))
                    .isInstanceOf(InProgressException.class);
            if (commits) {
                rest.complete(new Receipt(0));
            } else {
                rest.completeExceptionally(new ArithmeticException());
            }
            eventually().until(() -> whole.isDone() && isFree("outer"));
        }
        eventually().until(gives(1, () -> there.one("outer", receipt(2))));
    }

    @Test
    void aFailureThatCommitsLeavesTheKeyInDoubt() {
        assertThatThrownBy(() -> here.transactional("own", Mono.error(new ArithmeticException()))
                        .block(PATIENCE))
                .isInstanceOf(ArithmeticException.class);
        assertThatThrownBy(() ->
                        here.transactional("own", Mono.error(new IOException())).block(PATIENCE))
                .hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(() -> there.transactional("own", receipt(1)).block(PATIENCE))
                .isInstanceOf(InDoubtException.class);
        assertThat(here.transactional("good", receipt(1)).block(PATIENCE)).isEqualTo(new Receipt(1));
        assertThat(there.transactional("good", receipt(2)).block(PATIENCE)).isEqualTo(new Receipt(1));
    }
}
