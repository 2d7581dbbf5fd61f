package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

@SuppressWarnings("LockNotBeforeTry") // Each unlock is a step under test.
class LockTest extends LockFixture {
    @OnEveryDeployment
    void isReentrantAndBelongsToOneThread(Deployment deployment) throws Exception {
        Locks locks = instance(deployment);
        DistributedLock lock = locks.lock("a");
        DistributedLock remote = instance(deployment).lock("a");
        Hold outer = lock.acquire();
        Hold inner = locks.lock("a").acquire(Duration.ZERO);
        lock.lock();
        assertThat(lock.holdCount()).isEqualTo(3);
        assertThat(inner.fencingToken()).isEqualTo(outer.fencingToken());
        assertThat(isFree(lock)).isFalse();
        assertThatThrownBy(() -> threads.submit(lock::unlock).get())
                .hasCauseInstanceOf(IllegalMonitorStateException.class);
        assertThatThrownBy(() -> threads.submit(outer::close).get())
                .hasCauseInstanceOf(IllegalMonitorStateException.class);

        lock.unlock();
        inner.close();
        inner.close();
        assertThat(inner.isHeld()).isFalse();
        assertThat(outer.isHeld()).isTrue();
        assertThatThrownBy(() -> remote.acquire(Duration.ofMillis(20))).isInstanceOf(LockTimeoutException.class);
        outer.close();
        assertThat(isFree(remote)).isTrue();
        assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @OnEveryDeployment
    void threadsOfTwoInstancesTakeTurnsWithRisingTokens(Deployment deployment) throws Exception {
        List<Locks> instances = List.of(instance(deployment), instance(deployment));
        List<Long> tokens = new ArrayList<>();
        inParallel(8, thread -> () -> {
            for (int round = 0; round < 150; round++) {
                try (Hold hold = instances.get(thread % 2).lock("a").acquire(PATIENCE)) {
                    tokens.add(hold.fencingToken());
                    LockSupport.parkNanos(1);
                }
            }
            return null;
        });
        assertThat(tokens).hasSize(1200).isSorted().doesNotHaveDuplicates();
        eventually().until(() -> subscribedChannels(deployment) == 0);
    }

    @OnEveryDeployment
    void aBusyInstanceLetsOthersIn(Deployment deployment) throws Exception {
        DistributedLock busy = instance(deployment).lock("a");
        DistributedLock other = instance(deployment).lock("a");
        AtomicInteger turns = new AtomicInteger();
        AtomicLong busyTurns = new AtomicLong();
        inParallel(5, thread -> () -> {
            while (turns.get() < 5) {
                if (thread == 0) {
                    long before = busyTurns.get();
                    eventually().until(() -> busyTurns.get() > before);
                }
                Hold hold = (thread == 0 ? other : busy).acquire(PATIENCE);
                if (thread == 0) {
                    turns.incrementAndGet();
                } else {
                    busyTurns.incrementAndGet();
                }
                hold.close();
            }
            return null;
        });
        assertThat(turns).hasValue(5);
    }

    @OnEveryDeployment
    void waitersThatGiveUpLeaveNothingHeld(Deployment deployment) throws Exception {
        DistributedLock lock = instance(deployment).lock("a");
        inParallel(6, thread -> () -> {
            Random random = new Random(thread);
            for (int round = 0; round < 300; round++) {
                lock.tryAcquire(Duration.ofNanos(random.nextInt(200_000))).ifPresent(Hold::close);
            }
            return null;
        });
        assertThat(awaitToken(instance(deployment).lock("a")).get()).isPositive();
    }

    @OnEveryDeployment
    void anExpiredHolderIsToldAndCannotTouchItsSuccessor(Deployment deployment) throws Exception {
        DistributedLock lock = instance(deployment).withFixedLease(SHORT_LEASE).lock("a");
        Hold expired = lock.acquire();
        CountDownLatch told = new CountDownLatch(1);
        expired.onLost(told::countDown);
        Hold successor = instance(deployment).lock("a").acquire(PATIENCE);

        assertThat(expired.isHeld()).isFalse();
        assertThat(told.await(30, SECONDS)).isTrue();
        assertThat(successor.fencingToken()).isGreaterThan(expired.fencingToken());
        assertThatThrownBy(() -> expired.extend(SHORT_LEASE)).isInstanceOf(LockLostException.class);
        assertThatThrownBy(expired::close).isInstanceOf(LockLostException.class);
        assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
        assertThat(lock.tryLock()).isFalse();
        successor.close();
    }

    @OnEveryDeployment
    void aHolderThatRedisForgotCannotTouchItsSuccessor(Deployment deployment) throws Exception {
        Cinnabar cinnabar = closing(deployment.builder(prefix).connect());
        Redis redis = cinnabar.internal();
        Locks others = instance(deployment);
        List<Consumer<Hold>> lateActions = List.of(Hold::close, hold -> hold.extend(Duration.ofDays(1)));
        for (Consumer<Hold> late : lateActions) {
            Key key = redis.keys("lock").key("a");
            Hold forgotten = cinnabar.locks().lock("a").acquire();
            redis.call("DEL", key);
            try (Hold successor = others.lock("a").acquire(PATIENCE)) {
                assertThat(successor.fencingToken()).isGreaterThan(forgotten.fencingToken());
                assertThatThrownBy(() -> late.accept(forgotten)).isInstanceOf(LockLostException.class);
                assertThat(Deployment.millisLeft(cinnabar, key)).isBetween(60_000L, LONG_LEASE.toMillis());
            }
        }
    }

    @OnEveryDeployment
    void aFixedLeaseCanBeExtendedAndFreesLocalWaitersWhenItEnds(Deployment deployment) throws Exception {
        Locks locks = instance(deployment);
        try (Hold hold = locks.withFixedLease(Duration.ofMinutes(1)).lock("a").acquire()) {
            hold.extend(LONG_LEASE);
            hold.extend(SHORT_LEASE);
            assertThat(hold.remaining()).isGreaterThan(Duration.ofMinutes(5));
        }
        long abandoned = locks.withFixedLease(SHORT_LEASE).lock("a").acquire().fencingToken();
        assertThat(awaitToken(locks.lock("a")).get()).isGreaterThan(abandoned);
    }

    @OnEveryDeployment
    void tokensRiseWhenTheClockIsBehindTheLastOne(Deployment deployment) throws Exception {
        Cinnabar cinnabar = closing(deployment.connect());
        Redis redis = cinnabar.internal();
        redis.call("SET", redis.keys("lock").key("a"), "4000000000000000", "PX", 60_000);
        assertThat(awaitToken(cinnabar.locks().lock("a")).get()).isEqualTo(4_000_000_000_000_001_000L);
        assertThat(awaitToken(cinnabar.locks().lock("a")).get()).isEqualTo(4_000_000_000_000_002_000L);
    }

    @OnEveryDeployment
    void aThreadThatEndsLosesItsLock(Deployment deployment) throws Exception {
        Thread owner = new Thread(
                instance(deployment).withRenewedLease(Duration.ofMillis(400)).lock("a")::lock);
        owner.start();
        owner.join();
        assertThat(awaitToken(instance(deployment).lock("a")).get()).isPositive();
    }

    @OnEveryDeployment
    void anInterruptedThreadUnlocksAndLocksAgain(Deployment deployment) throws Exception {
        DistributedLock lock = instance(deployment).lock("a");
        DistributedLock remote = instance(deployment).lock("a");
        lock.lock();
        long first = lock.currentHold().orElseThrow().fencingToken();
        Thread.currentThread().interrupt();
        lock.unlock();
        lock.lock();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(lock.currentHold().orElseThrow().fencingToken()).isGreaterThan(first);
        assertThat(isFree(remote)).isFalse();
        lock.unlock();
        Thread.currentThread().interrupt();
        assertThatThrownBy(lock::lockInterruptibly).isInstanceOf(InterruptedException.class);
        assertThat(isFree(remote)).isTrue();
    }

    @OnEveryDeployment
    void interruptsDuringAcquisitionLeakNoHold(Deployment deployment) throws Exception {
        DistributedLock lock = instance(deployment).lock("a");
        DistributedLock remote = instance(deployment).lock("a");
        Thread victim = Thread.currentThread();
        AtomicBoolean running = new AtomicBoolean(true);
        CompletableFuture<Void> interrupter = CompletableFuture.runAsync(
                () -> {
                    while (running.get()) {
                        victim.interrupt();
                        LockSupport.parkNanos(100_000);
                    }
                },
                threads);
        try {
            for (int round = 0; round < 1000; round++) {
                try {
                    lock.acquire().close();
                } catch (InterruptedException e) {
                    assertThat(lock.holdCount()).isZero();
                }
            }
        } finally {
            running.set(false);
            interrupter.join();
            Thread.interrupted();
        }
        assertThat(isFree(remote)).isTrue();
    }

    @OnEveryDeployment
    void severalNamesInAnyOrderDoNotDeadlock(Deployment deployment) throws Exception {
        List<Locks> instances = List.of(instance(deployment), instance(deployment));
        Map<String, List<Long>> tokens = Map.of("a", new ArrayList<>(), "b", new ArrayList<>(), "c", new ArrayList<>());
        inParallel(4, thread -> () -> {
            Random random = new Random(thread);
            List<String> names = new ArrayList<>(tokens.keySet());
            for (int round = 0; round < 25; round++) {
                Collections.shuffle(names, random);
                try (Hold hold =
                        instances.get(thread % 2).lockAll(names.subList(0, 2)).acquire(PATIENCE)) {
                    hold.fencingTokens()
                            .forEach((name, token) -> tokens.get(name).add(token));
                }
            }
            return null;
        });
        assertThat(tokens.values().stream().mapToInt(List::size).sum()).isEqualTo(200);
        tokens.values().forEach(list -> assertThat(list).isSorted().doesNotHaveDuplicates());

        DistributedLock both = instances.get(0).lockAll(List.of("b", "a", "a"));
        Hold blocker = instances.get(1).lock("b").acquire();
        assertThat(both.tryLock(20, MILLISECONDS)).isFalse();
        assertThat(isFree(instances.get(1).lock("a"))).isTrue();
        blocker.close();
        both.lock();
        assertThat(both.holdCount()).isOne();
        both.unlock();
        assertThat(isFree(instances.get(1).lockAll(List.of("a", "b")))).isTrue();
    }

    @OnEveryDeployment
    void anyNameWorksAfterScriptsAreFlushedAndEveryKeyExpires(Deployment deployment) throws Exception {
        Cinnabar cinnabar = closing(deployment.builder(prefix).connect());
        Locks locks = cinnabar.locks();
        for (int round = 0; round < 2; round++) {
            List<Hold> holds = new ArrayList<>();
            for (String name : List.of("a{b}", "{}x", "}{", "{{a}}", "a", "{a}", "", "%", "a}:state", "锁")) {
                holds.add(locks.lock(name).acquire(Duration.ZERO));
                holds.add(locks.readWriteLock(name).writeLock().acquire(Duration.ZERO));
                holds.add(locks.semaphore(name, 1).acquire(Duration.ZERO));
                assertThat(locks.lock(name).holdCount()).isOne();
            }
            assertThat(deployment.topology().onEveryPrimary("KEYS", prefix + "*"))
                    .noneMatch(keys -> keys.items().isEmpty());
            holds.forEach(hold -> hold.extend(LONG_LEASE));
            holds.forEach(Hold::close);
            deployment.topology().onEveryPrimary("SCRIPT", "FLUSH");
        }
        assertThat(deployment.millisLeftOfEach(cinnabar, prefix)).doesNotContain(-1L);
    }

    @OnEveryDeployment
    void closingTheClientTellsHoldersAndWaiters(Deployment deployment) throws Exception {
        Cinnabar cinnabar = closing(deployment.connect());
        DistributedLock lock = cinnabar.locks().lock("a");
        Hold hold = lock.acquire();
        AtomicBoolean told = new AtomicBoolean();
        hold.onLost(() -> told.set(true));
        Future<Long> waiter = awaitToken(lock);
        cinnabar.close();
        assertThat(told).isTrue();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        assertThatThrownBy(waiter::get).hasCauseInstanceOf(NotSentException.class);
    }

    @Test
    void refusesAServerThatEvictsUnlessAllowed() throws Exception {
        String uri = closing(StandaloneTopology.any("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru"))
                .uri();
        Cinnabar strict = closing(Deployment.patient(Cinnabar.builder(uri)).connect());
        assertThatThrownBy(strict::locks).hasMessageContaining("maxmemory-policy allkeys-lru");
        assertThatThrownBy(strict::idempotency).hasMessageContaining("maxmemory-policy allkeys-lru");
        Cinnabar lenient = closing(
                Deployment.patient(Cinnabar.builder(uri)).allowEviction(true).connect());
        assertThat(isFree(lenient.locks().lock("a"))).isTrue();
    }

    @Test
    void refusesBadSettings() {
        Locks locks = instance(Deployment.EMBEDDED);
        assertThatThrownBy(() -> locks.withFixedLease(Duration.ZERO)).hasMessageContaining("100 ms");
        assertThatThrownBy(() -> locks.lockAll(List.of())).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> locks.semaphore("a", 0)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> locks.semaphore("a", 2).tryAcquire(3, PATIENCE))
                .hasMessageContaining("from 1 to 2");
        assertThatThrownBy(() -> locks.quorumLock("a", List.of())).hasMessageContaining("three or more");
    }
}
