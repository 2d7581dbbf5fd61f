package dev.cinnabar.toolkit;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.idempotent.IdempotentOperation;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import dev.cinnabar.toolkit.limit.Decision;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.lock.DistributedLock;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.lock.LockTimeoutException;
import dev.cinnabar.toolkit.lock.Locks;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.sale.Reservation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The forms that return a CompletionStage, on two instances. The first talks to Redis through a proxy. */
class AsyncFormsTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final String prefix = Deployment.newPrefix();
    private final FaultProxy proxy = new FaultProxy();
    private final Cinnabar here = Deployment.anyServer().builder(prefix, proxy).connect();
    private final Cinnabar there = Deployment.anyServer().builder(prefix).connect();

    @AfterEach
    void close() {
        proxy.restore();
        here.close();
        there.close();
        proxy.close();
    }

    private static <T> T get(CompletionStage<T> stage) throws Exception {
        return stage.toCompletableFuture().get(PATIENCE.toSeconds(), SECONDS);
    }

    @Test
    void nothingWaitsForRedisOnTheCallersThread() throws Exception {
        FlashSale sale = here.flashSale("sale");
        sale.offer("item", Offer.of(1));
        Hold held = get(here.locks().lock("held").acquireAsync(HOUR));
        MessageQueue<String> queue = here.queue("jobs", String.class);
        proxy.holdReplies(Traffic.ALL);
        List<CompletionStage<?>> stages = List.of(
                here.rateLimiters().fixedWindow("api", 1, HOUR).tryAcquireAsync("a"),
                here.locks().lock("a").acquireAsync(HOUR),
                here.locks().lockAll(List.of("b", "c")).acquireAsync(HOUR),
                here.locks().readWriteLock("a").readLock().tryAcquireAsync(Duration.ZERO),
                here.locks().semaphore("a", 2).acquireAsync(HOUR),
                held.closeAsync(),
                here.idempotency().operation("pay", String.class).runAsync("a", () -> completedFuture("paid")),
                queue.sendAsync("a"),
                queue.sendAsync("id", "b"),
                queue.sendAsync("later", "c", HOUR),
                sale.reserveAsync("item", "ann", 1, "r"));
        assertThat(stages).noneMatch(stage -> stage.toCompletableFuture().isDone());
        proxy.restore();
        for (CompletionStage<?> stage : stages) {
            get(stage);
        }
        assertThat(there.queue("jobs", String.class).size()).isEqualTo(new MessageQueue.Size(2, 1, 0, 0));
        assertThat(get(queue.sendAsync("id", "b"))).isFalse();
        assertThat(there.flashSale("sale").available("item")).isZero();
        assertThat(there.locks().lock("c").tryAcquire()).isEmpty();
        assertThat(there.locks().lock("held").tryAcquire()).isPresent();
    }

    @Test
    void aSlowCallbackDoesNotHoldUpThoseWhoseRepliesCameWithIt() throws Exception {
        RateLimiter limiter = here.rateLimiters().fixedWindow("api", 5, HOUR);
        Semaphore release = new Semaphore(0);
        proxy.holdReplies(Traffic.ALL);
        CompletionStage<Void> slow = limiter.tryAcquireAsync("slow").thenRun(release::acquireUninterruptibly);
        List<CompletionStage<Decision>> others = IntStream.range(0, 20)
                .mapToObj(id -> limiter.tryAcquireAsync("s" + id))
                .toList();
        proxy.restore();
        for (CompletionStage<Decision> other : others) {
            assertThat(get(other).allowed()).isTrue();
        }
        release.release();
        get(slow);
    }

    @Test
    void aCallbackMayCallRedis() throws Exception {
        RateLimiter limiter = here.rateLimiters().slidingWindow("api", 5, HOUR);
        proxy.holdReplies(Traffic.ALL);
        CompletionStage<Long> left = limiter.tryAcquireAsync("a").thenApply(decision -> limiter.remaining("a"));
        proxy.restore();
        assertThat(get(left)).isEqualTo(4);
    }

    @Test
    void instancesShareALimit() {
        List<CompletableFuture<Decision>> decisions = IntStream.range(0, 500)
                .mapToObj(call -> (call % 2 == 0 ? here : there)
                        .rateLimiters()
                        .slidingWindow("api", 70, HOUR)
                        .tryAcquireAsync("ann")
                        .toCompletableFuture())
                .toList();
        assertThat(decisions).filteredOn(decision -> decision.join().allowed()).hasSize(70);
    }

    @Test
    void aLockBelongsToItsHold() throws Exception {
        DistributedLock lock = here.locks().lock("a");
        Hold hold = get(lock.acquireAsync(Duration.ZERO));
        assertThat(lock.holdCount()).isZero();
        assertThat(lock.tryAcquire()).isEmpty();
        assertThat(get(lock.tryAcquireAsync(Duration.ZERO))).isEmpty();
        assertThatThrownBy(() -> get(there.locks().lock("a").acquireAsync(Duration.ofMillis(20))))
                .hasCauseInstanceOf(LockTimeoutException.class);
        CompletionStage<Hold> next = there.locks().lock("a").acquireAsync(HOUR);
        get(CompletableFuture.runAsync(hold::close, task -> new Thread(task).start()));
        assertThat(get(next).fencingToken()).isGreaterThan(hold.fencingToken());
    }

    @Test
    void threadsAndStagesExcludeEachOtherThroughLostReplies() throws Exception {
        List<Long> tokens = new CopyOnWriteArrayList<>();
        AtomicInteger inside = new AtomicInteger();
        Function<Hold, Hold> work = hold -> {
            assertThat(inside.incrementAndGet()).isOne();
            tokens.add(hold.fencingToken());
            inside.decrementAndGet();
            return hold;
        };
        List<CompletionStage<?>> all = new ArrayList<>();
        for (int caller = 0; caller < 400; caller++) {
            DistributedLock lock = (caller % 2 == 0 ? here : there).locks().lock("a");
            CompletableFuture<Hold> asked = lock.acquireAsync(HOUR).toCompletableFuture();
            if (caller % 3 != 0 || !asked.cancel(false)) {
                all.add(asked.thenApply(work).thenCompose(Hold::closeAsync));
            }
            if (caller % 100 == 50) {
                proxy.cut(Traffic.ALL);
            }
        }
        for (int turn = 0; turn < 20; turn++) {
            work.apply(here.locks().lock("a").acquire(PATIENCE)).close();
        }
        for (CompletionStage<?> each : all) {
            get(each);
        }
        assertThat(tokens).hasSize(all.size() + 20).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void cancellingReleasesWhatRedisHasGranted() {
        FlashSale sale = here.flashSale("sale");
        sale.offer("item", Offer.of(5));
        sale.reserve("item", "bob", "earlier");
        Locks locks = here.locks();
        AtomicInteger runs = new AtomicInteger();
        IdempotentOperation<Integer> pay = here.idempotency().operation("pay", Integer.class);
        // The server learns the scripts, so that each call below takes effect before its reply is held.
        pay.run("warm", () -> 0);
        locks.lock("warm").tryAcquire().orElseThrow().close();
        locks.semaphore("warm", 1).tryAcquire().orElseThrow().close();
        proxy.holdReplies(Traffic.ALL);
        List<CompletionStage<?>> stages = List.of(
                locks.lock("a").acquireAsync(HOUR),
                locks.lockAll(List.of("b", "c")).tryAcquireAsync(HOUR),
                locks.semaphore("a", 1).acquireAsync(HOUR),
                pay.runAsync("a", () -> completedFuture(runs.incrementAndGet())),
                pay.beginAsync("b", ""),
                sale.reserveAsync("item", "bob", 1, "earlier"),
                sale.reserveAsync("item", "ann", 1, "new"));
        eventually().until(() -> there.flashSale("sale").available("item") == 3);
        assertThat(there.locks().lock("a").tryAcquire()).isEmpty();
        stages.forEach(
                stage -> assertThat(stage.toCompletableFuture().cancel(false)).isTrue());
        proxy.restore();

        eventually().until(() -> there.locks().lockAll(List.of("a", "b", "c")).tryLock());
        eventually().until(() -> there.locks().semaphore("a", 1).availablePermits() == 1);
        IdempotentOperation<Integer> again = there.idempotency().operation("pay", Integer.class);
        for (String key : List.of("a", "b")) {
            eventually().ignoreException(InProgressException.class).until(() -> again.run(key, () -> -1) == -1);
        }
        assertThat(runs).hasValue(0);
        eventually().until(() -> sale.find("new").orElseThrow().state() == Reservation.State.CANCELLED);
        assertThat(sale.find("earlier").orElseThrow().state()).isEqualTo(Reservation.State.RESERVED);
    }

    @Test
    void cancellingAWaitGivesBackTheLocksTakenSoFar() throws Exception {
        Hold last = there.locks().lock("b").acquire();
        CompletionStage<Hold> both = here.locks().lockAll(List.of("a", "b")).acquireAsync(HOUR);
        CompletionStage<Hold> behind = here.locks().lock("a").acquireAsync(HOUR);
        both.toCompletableFuture().cancel(false);
        assertThat(get(behind).isHeld()).isTrue();
        last.close();
    }

    @Test
    void aHolderThatIsCutOffLosesTheLock() throws Exception {
        Hold hold = get(
                here.locks().withRenewedLease(Duration.ofSeconds(1)).lock("a").acquireAsync(HOUR));
        proxy.blackHole(Traffic.ALL);
        get(there.locks().lock("a").acquireAsync(HOUR));
        assertThatThrownBy(() -> get(hold.closeAsync())).hasCauseInstanceOf(LockLostException.class);
    }

    @Test
    void closingTheClientFailsItsWaiters() throws Exception {
        there.locks().lock("a").acquire();
        List<CompletionStage<Hold>> waiters = IntStream.range(0, 2000)
                .mapToObj(waiter -> here.locks().lock("a").acquireAsync(HOUR))
                .toList();
        here.close();
        for (CompletionStage<Hold> waiter : waiters) {
            assertThatThrownBy(() -> get(waiter)).hasCauseInstanceOf(UnavailableException.class);
        }
    }

    @Test
    void workThatHasBegunKeepsItsKeyWhenItsCallerCancels() throws Exception {
        IdempotentOperation<String> first = here.idempotency().operation("pay", String.class);
        IdempotentOperation<String> second = there.idempotency().operation("pay", String.class);
        assertThatThrownBy(() -> get(first.runAsync("k", () -> failedFuture(new ArithmeticException()))))
                .hasCauseInstanceOf(ArithmeticException.class);
        CompletableFuture<Boolean> begun = new CompletableFuture<>();
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletionStage<String> call = first.runAsync("k", () -> {
            begun.complete(true);
            return work;
        });
        get(begun);
        call.toCompletableFuture().cancel(false);
        assertThatThrownBy(() -> get(second.runAsync("k", () -> completedFuture("twice"))))
                .hasCauseInstanceOf(InProgressException.class);
        work.complete("once");
        eventually()
                .ignoreException(InProgressException.class)
                .until(() -> "once".equals(second.run("k", () -> "twice")));
    }
}
