package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnClusters;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OnReplicatedDeployments;
import dev.cinnabar.toolkit.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class LockFaultsTest extends LockFixture {
    private static final Duration TIMEOUT = Duration.ofMillis(300);

    @OnEveryDeployment
    void anAcquisitionWithoutAReplyIsUndone(Deployment deployment) throws Exception {
        DistributedLock lock = behindProxy(deployment, TIMEOUT)
                .locks()
                .withRenewedLease(LONG_LEASE)
                .lock("a");
        DistributedLock remote = instance(deployment).lock("a");
        proxy.holdReplies(Traffic.COMMANDS);
        assertThatThrownBy(lock::tryLock).isInstanceOf(UnavailableException.class);
        assertThat(lock.holdCount()).isZero();
        proxy.restore();
        assertThat(awaitToken(remote).get()).isPositive();
    }

    @OnEveryDeployment
    void aReplyThatComesAfterTheLeaseIsNoHold(Deployment deployment) {
        DistributedLock lock = behindProxy(deployment, PATIENCE)
                .locks()
                .withRenewedLease(SHORT_LEASE)
                .lock("a");
        proxy.delayReplies(SHORT_LEASE);
        assertThat(lock.tryLock()).isFalse();
    }

    @OnEveryDeployment
    void aWaitOutlastsACutConnectionAndALostNotice(Deployment deployment) throws Exception {
        DistributedLock lock = behindProxy(deployment, PATIENCE)
                .locks()
                .withRenewedLease(LONG_LEASE)
                .lock("a");
        proxy.cutAfterRequest("lock:{a}");
        lock.acquire(PATIENCE).close();

        Hold hold = instance(deployment).lock("a").acquire(PATIENCE);
        eventually().until(() -> subscribedChannels(deployment) == 0);
        Future<Long> waiter = awaitToken(lock);
        awaitSubscriber(deployment);
        proxy.blackHole(Traffic.SUBSCRIPTIONS);
        hold.close();
        assertThat(waiter.get()).isGreaterThan(hold.fencingToken());
    }

    @OnEveryDeployment
    void aReleaseThatFailsIsRepeated(Deployment deployment) throws Exception {
        Cinnabar cinnabar = behindProxy(deployment, PATIENCE);
        DistributedLock lock = cinnabar.locks().withRenewedLease(LONG_LEASE).lock("a");
        Hold hold = lock.acquire();
        proxy.refuse();
        hold.close();
        assertThat(lock.holdCount()).isZero();
        proxy.restore();
        assertThat(awaitToken(lock).get()).isGreaterThan(hold.fencingToken());
    }

    @OnEveryDeployment
    void aHolderThatIsCutOffIsTold(Deployment deployment) throws Exception {
        DistributedLock remote = instance(deployment).lock("a");
        Hold hold = behindProxy(deployment, PATIENCE)
                .locks()
                .withRenewedLease(Duration.ofSeconds(1))
                .lock("a")
                .acquire();
        CountDownLatch told = new CountDownLatch(1);
        hold.onLost(told::countDown);

        proxy.blackHole(Traffic.ALL);
        assertThat(told.await(20, SECONDS)).isTrue();
        assertThat(awaitToken(remote).get()).isGreaterThan(hold.fencingToken());
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @OnEveryDeployment
    void everyKindRefusesWhileRedisIsSilentAndThenRecovers(Deployment deployment) throws Exception {
        Locks locks = behindProxy(deployment, TIMEOUT).locks();
        List<Callable<Hold>> kinds = List.of(
                locks.lock("a")::acquire,
                locks.lockAll(List.of("b", "c"))::acquire,
                locks.readWriteLock("a").readLock()::acquire,
                locks.readWriteLock("b").writeLock()::acquire,
                () -> locks.semaphore("a", 1).acquire(LONG_LEASE));
        proxy.blackHole(Traffic.ALL);
        inParallel(
                50,
                thread ->
                        () -> assertThatThrownBy(kinds.get(thread % 5)::call).isInstanceOf(UnavailableException.class));
        proxy.restore();
        for (Callable<Hold> kind : kinds) {
            eventually().untilAsserted(() -> kind.call().close());
        }
    }

    @OnReplicatedDeployments
    void aConfirmedHoldSurvivesAFailover(Deployment deployment) throws Exception {
        int slot = closing(deployment.builder(prefix).connect())
                .internal()
                .keys("lock")
                .key("a")
                .slot();
        deployment.replicated().replicaOf(slot);
        Locks locks = instance(deployment);
        assertThatThrownBy(locks.confirmedBy(5, Duration.ofMillis(20)).lock("a")::lock)
                .isInstanceOf(LockNotConfirmedException.class);
        Hold hold = locks.confirmedBy(1, PATIENCE).lock("a").acquire(PATIENCE);
        deployment.replicated().failover(slot);
        DistributedLock remote = instance(deployment).lock("a");
        assertThat(remote.tryLock()).isFalse();
        eventually().ignoreException(LockNotConfirmedException.class).untilAsserted(() -> hold.extend(LONG_LEASE));
        hold.close();
        assertThat(awaitToken(remote).get()).isGreaterThan(hold.fencingToken());
    }

    @OnClusters
    void aHoldAndItsWaiterFollowTheirSlot(Deployment deployment) throws Exception {
        Cinnabar cinnabar = closing(deployment.builder(prefix).connect());
        Hold hold = cinnabar.locks().lock("moving").acquire();
        Future<Long> waiter = awaitToken(instance(deployment).lock("moving"));
        awaitSubscriber(deployment);
        deployment
                .sharded()
                .migrateSlot(cinnabar.internal().keys("lock").key("moving").slot());
        assertThat(waiter).isNotDone();
        hold.close();
        assertThat(waiter.get()).isGreaterThan(hold.fencingToken());
    }

    @Test
    void holdsAreRenewedAndReleasedOnAServerThatIsFull() throws Exception {
        Topology server = closing(Deployment.newServer());
        Locks locks = closing(Deployment.patient(Cinnabar.builder(server.uri())).connect())
                .locks();
        List<Hold> holds =
                List.of(locks.lock("a").acquire(), locks.semaphore("a", 1).acquire(PATIENCE));
        server.onEveryPrimary("CONFIG", "SET", "maxmemory", "1");
        holds.forEach(hold -> hold.extend(LONG_LEASE));
        holds.forEach(Hold::close);
        assertThat(server.keys("*{a}")).isEmpty();
    }

    @Test
    void aRestartThatLosesTheHoldIsNoticedAndTokensStillRise() throws Exception {
        ServerProcess server = closing(ServerProcess.any());
        Cinnabar cinnabar = closing(Deployment.patient(Cinnabar.builder("redis://127.0.0.1:" + server.port()))
                .connect());
        DistributedLock lock = cinnabar.locks().withFixedLease(LONG_LEASE).lock("a");
        Hold hold = lock.acquire();
        server.restart();
        eventually().until(() -> !hold.isHeld());
        assertThat(awaitToken(lock).get()).isGreaterThan(hold.fencingToken());
    }
}
