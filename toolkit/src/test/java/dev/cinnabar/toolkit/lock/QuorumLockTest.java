package dev.cinnabar.toolkit.lock;

import static dev.cinnabar.toolkit.Deployment.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.UnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class QuorumLockTest extends LockFixture {
    private final List<Topology> servers = new ArrayList<>();

    private void startServers(int count) {
        for (int server = 0; server < count; server++) {
            servers.add(closing(Deployment.newServer()));
        }
    }

    /** A client of each server. The first few go through the proxy. */
    private List<Cinnabar> clients(int proxied, Duration proxiedTimeout) {
        List<Cinnabar> clients = new ArrayList<>();
        for (Topology server : servers) {
            clients.add(closing(
                    clients.size() < proxied
                            ? Deployment.connectImpatient(Deployment.through(proxy, server.uri()), proxiedTimeout)
                            : Deployment.patient(Cinnabar.builder(server.uri())).connect()));
        }
        return clients;
    }

    private static DistributedLock lock(List<Cinnabar> clients) {
        return clients.get(clients.size() - 1)
                .locks()
                .withRenewedLease(LONG_LEASE)
                .quorumLock("a", clients);
    }

    @Test
    void needsAMajorityAndDoesNotWaitForTheRest() throws Exception {
        startServers(5);
        List<Cinnabar> twoDead = clients(2, Duration.ofMinutes(5));
        List<Cinnabar> threeDead = clients(3, Duration.ofMillis(300));
        proxy.blackHole(Traffic.ALL);
        Duration validity = elsewhere(() -> {
            try (Hold hold = lock(twoDead).acquire(PATIENCE)) {
                hold.extend(LONG_LEASE);
                return hold.remaining();
            }
        });
        assertThat(validity).isBetween(Duration.ofMinutes(9), LONG_LEASE.minusSeconds(6));

        assertThatThrownBy(lock(threeDead)::tryLock).isInstanceOf(UnavailableException.class);
        assertThat(awaitToken(lock(twoDead)).get())
                .as("the partial holds were released")
                .isPositive();
    }

    @Test
    void rivalsTakeTurnsAndTokensRiseThoughOneClockIsAhead() throws Exception {
        startServers(3);
        List<DistributedLock> rivals = List.of(lock(clients(0, PATIENCE)), lock(clients(0, PATIENCE)));
        servers.get(0).onEveryPrimary("SET", "cinnabar:quorum:{a}", "4000000000000000");
        List<Long> tokens = new ArrayList<>();
        inParallel(4, thread -> () -> {
            for (int round = 0; round < 25; round++) {
                try (Hold hold = rivals.get(thread % 2).acquire(PATIENCE)) {
                    tokens.add(hold.fencingToken());
                }
            }
            return null;
        });
        assertThat(tokens).hasSize(100).isSorted().doesNotHaveDuplicates();

        Hold hold = rivals.get(0).acquire(PATIENCE);
        servers.forEach(server -> server.onEveryPrimary("FLUSHALL"));
        assertThatThrownBy(() -> hold.extend(LONG_LEASE)).isInstanceOf(LockLostException.class);
    }
}
