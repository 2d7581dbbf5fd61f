package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("LockNotBeforeTry") // Each unlock is a step under test.
class SharedLockTest extends LockFixture {
    /** A holder counts its lease in real time, so this is long enough to outlast a pause of four seconds. */
    private static final Duration RENEWED_LEASE = Duration.ofSeconds(8);

    /** The deployments run side by side, since the test does little but wait. */
    @Test
    void everyKindOfHoldLastsThreeLeasesAndAWriterEntersAfterTheLastReader() throws Exception {
        List<Deployment> deployments =
                Stream.of(Deployment.values()).filter(Deployment::isAvailable).toList();
        deployments.forEach(Deployment::topology);
        inParallel(deployments.size(), index -> () -> {
            Deployment deployment = deployments.get(index);
            assertThatCode(() -> holdForThreeLeases(deployment))
                    .as("%s", deployment)
                    .doesNotThrowAnyException();
            return null;
        });
    }

    private void holdForThreeLeases(Deployment deployment) throws Exception {
        Locks readers = instance(deployment).withRenewedLease(RENEWED_LEASE);
        List<Hold> holds = new ArrayList<>();
        List<ExecutorService> owners = new ArrayList<>();
        for (int reader = 0; reader < 20; reader++) {
            ExecutorService owner = Executors.newSingleThreadExecutor();
            closing(owner::shutdownNow);
            owners.add(owner);
            holds.add(owner.submit(() -> readers.readWriteLock("a").readLock().acquire(PATIENCE))
                    .get());
        }
        Hold permit = readers.semaphore("a", 1).acquire(PATIENCE);
        Future<Long> writer = awaitToken(instance(deployment).readWriteLock("a").writeLock(), PATIENCE.multipliedBy(3));
        eventually().until(() -> !isFree(readers.readWriteLock("a").readLock()));
        FaultProxy network = closing(new FaultProxy());
        Hold exclusive = closing(deployment.builder(prefix, network).connect())
                .locks()
                .withRenewedLease(RENEWED_LEASE)
                .lock("a")
                .acquire();
        DistributedLock rival = instance(deployment).lock("a");
        for (int lease = 0; lease < 3; lease++) {
            network.cutAfterRequest("lock:{a}"); // One renewal fails.
            assertThat(rival.tryAcquire(RENEWED_LEASE)).isEmpty();
        }
        exclusive.close();

        for (int reader = 0; reader < 20; reader++) {
            assertThat(writer).isNotDone();
            owners.get(reader).submit(holds.get(reader)::close).get();
        }
        assertThat(writer.get()).isGreaterThan(holds.get(19).fencingToken());
        permit.close();
    }

    @OnEveryDeployment
    void aWriterMayReadAndKeepEitherSide(Deployment deployment) throws Exception {
        DistributedReadWriteLock own = instance(deployment).readWriteLock("a");
        DistributedReadWriteLock remote = instance(deployment).readWriteLock("a");
        own.writeLock().lock();
        Future<Long> localReader = awaitToken(own.readLock());
        awaitSubscriber(deployment);
        own.readLock().acquire(PATIENCE).close();
        assertThat(isFree(remote.readLock())).isFalse();
        assertThat(isFree(remote.writeLock())).isFalse();

        own.readLock().lock();
        own.writeLock().unlock();
        assertThat(localReader.get()).isPositive();
        assertThat(isFree(remote.readLock())).isTrue();
        assertThat(isFree(remote.writeLock())).isFalse();
        assertThat(own.writeLock().tryLock()).isFalse();
        assertThatThrownBy(own.writeLock()::lock).hasMessageContaining("wait for itself");
        own.readLock().unlock();
        assertThat(isFree(remote.writeLock())).isTrue();
    }

    @OnEveryDeployment
    void aWriterThatGivesUpLetsReadersInAgain(Deployment deployment) throws Exception {
        DistributedLock read = instance(deployment).readWriteLock("a").readLock();
        read.lock();
        assertThat(instance(deployment).readWriteLock("a").writeLock().tryLock(50, MILLISECONDS))
                .isFalse();
        assertThat(isFree(read)).isTrue();
    }

    @OnEveryDeployment
    void expiredHoldersMakeRoomWithoutShorteningOthers(Deployment deployment) throws Exception {
        Locks brief = instance(deployment).withFixedLease(SHORT_LEASE);
        Locks lasting = instance(deployment);
        Hold writer = brief.readWriteLock("a").writeLock().acquire();
        assertThat(awaitToken(lasting.readWriteLock("a").readLock()).get()).isGreaterThan(writer.fencingToken());

        DistributedSemaphore semaphore = lasting.semaphore("a", 3);
        Hold kept = semaphore.acquire(PATIENCE);
        Hold expired = brief.semaphore("a", 3).tryAcquire(2, PATIENCE).orElseThrow();
        Hold successor = semaphore.tryAcquire(2, PATIENCE).orElseThrow();
        assertThatThrownBy(expired::close).isInstanceOf(LockLostException.class);
        assertThat(semaphore.availablePermits()).isZero();
        assertThat(semaphore.tryAcquire()).isEmpty();
        threads.submit(successor::close).get();
        assertThat(semaphore.availablePermits()).isEqualTo(2);
        assertThat(lasting.semaphore("a", 1).tryAcquire()).isEmpty();
        kept.close();
    }

    @OnEveryDeployment
    void aSemaphoreAdmitsNoMoreThanItsPermits(Deployment deployment) throws Exception {
        List<Locks> instances = List.of(instance(deployment), instance(deployment));
        AtomicInteger inside = new AtomicInteger();
        inParallel(10, thread -> () -> {
            for (int round = 0; round < 30; round++) {
                Hold hold = instances.get(thread % 2).semaphore("a", 3).acquire(PATIENCE);
                assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(3);
                Thread.sleep(1);
                inside.decrementAndGet();
                hold.close();
            }
            return null;
        });
        assertThat(instances.get(0).semaphore("a", 3).availablePermits()).isEqualTo(3);
    }
}
