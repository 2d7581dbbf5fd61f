package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

final class RedisLocks implements Locks {
    private final Redis redis;
    private final KeySpace space;
    private final LockTable table;
    private final LeaseSettings terms;

    private RedisLocks(Redis redis, LockTable table, LeaseSettings terms) {
        this.redis = redis;
        space = redis.keys("lock");
        this.table = table;
        this.terms = terms;
    }

    static Locks of(Redis client) {

        return new RedisLocks(
                client.refusingEviction("locks", true),
                client.shared(LockTable.class, () -> new LockTable(client)),
                LeaseSettings.DEFAULT);
    }

    @Override
    public Locks withRenewedLease(Duration lease) {
        return new RedisLocks(redis, table, terms.withLease(lease, true));
    }

    @Override
    public Locks withFixedLease(Duration lease) {
        return new RedisLocks(redis, table, terms.withLease(lease, false));
    }

    @Override
    public Locks confirmedBy(int replicas, Duration wait) {

        return new RedisLocks(
                redis, table, new LeaseSettings(terms.leaseMillis(), terms.renewed(), Confirmation.of(replicas, wait)));
    }

    @Override
    public DistributedLock lock(String name) {
        return new SingleLock(table, name, ExclusiveClaim.of(redis, space, name, terms));
    }

    @Override
    public DistributedLock lockAll(Collection<String> names) {
        if (names.isEmpty()) {
            throw new IllegalArgumentException("lockAll needs at least one name");
        }
        List<SingleLock> parts = new ArrayList<>();
        for (String name : new TreeSet<>(names)) {
            parts.add(new SingleLock(table, name, ExclusiveClaim.of(redis, space, name, terms)));
        }
        return parts.size() == 1 ? parts.get(0) : new MultiLock(table, parts);
    }

    @Override
    public DistributedReadWriteLock readWriteLock(String name) {
        return new ReadWritePair(table, name, redis, terms);
    }

    @Override
    public DistributedSemaphore semaphore(String name, int permits) {
        Arguments.positive("permits", permits);
        return new RedisSemaphore(
                table, name, permits, count -> SharedClaim.permits(redis, name, terms, count, permits));
    }

    @Override
    public DistributedLock quorumLock(String name, List<? extends LockProvider> servers) {
        if (servers.size() < 3 || Set.copyOf(servers).size() < servers.size()) {
            throw new IllegalArgumentException("A quorum lock needs three or more clients, all different");
        }
        List<ExclusiveClaim> members = new ArrayList<>();
        for (LockProvider server : servers) {
            Redis member = ((RedisLocks) server.locks()).redis;
            Duration patience = Duration.ofMillis(Math.min(member.timeout().toMillis(), terms.leaseMillis() / 3));
            members.add(ExclusiveClaim.of(member.withTimeout(patience), member.keys("quorum"), name, terms));
        }
        return new SingleLock(table, name, new QuorumClaim(List.of(name, Set.copyOf(servers)), members, terms));
    }
}
