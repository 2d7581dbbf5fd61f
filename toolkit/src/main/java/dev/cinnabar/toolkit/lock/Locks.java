package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Makes locks and semaphores. It is immutable: each setting returns a copy. By default a hold is a 30-second lease that
 * is renewed until it is released.
 *
 * <pre>{@code
 * try (Hold hold = cinnabar.locks().lock("order:" + id).acquire(Duration.ofSeconds(5))) {
 *     orders.save(order, hold.fencingToken());
 * }
 * }</pre>
 */
public final class Locks {
    private final Redis redis;
    private final LockTable table;
    private final Terms terms;

    private Locks(Redis redis, LockTable table, Terms terms) {
        this.redis = redis;
        this.table = table;
        this.terms = terms;
    }

    /** The same as {@link Cinnabar#locks()}. */
    public static Locks of(Cinnabar cinnabar) {
        Redis client = cinnabar.internal();
        return new Locks(guarded(cinnabar), client.shared(LockTable.class, () -> new LockTable(client)), Terms.DEFAULT);
    }

    private static Redis guarded(Cinnabar cinnabar) {
        return cinnabar.internal().refusingEviction("locks", true);
    }

    /** Holds are renewed while their owner lives. The lease, 100 ms at least, is how long a dead one blocks others. */
    public Locks withRenewedLease(Duration lease) {
        return new Locks(redis, table, terms.withLease(lease, true));
    }

    /** Holds end after the lease, 100 ms at least, unless they are {@linkplain Hold#extend extended}. */
    public Locks withFixedLease(Duration lease) {
        return new Locks(redis, table, terms.withLease(lease, false));
    }

    /**
     * An acquisition or renewal counts only if so many replicas confirm it within {@code wait}, which is capped at the
     * client's timeout. An unconfirmed acquisition throws {@link LockNotConfirmedException}.
     */
    public Locks confirmedBy(int replicas, Duration wait) {
        if (replicas < 1 || wait.toMillis() < 1) {
            throw new IllegalArgumentException("Confirmation needs at least 1 replica and a wait of at least 1 ms");
        }
        return new Locks(redis, table, new Terms(terms.leaseMillis(), terms.renewed(), replicas, wait));
    }

    /** The lock of this name, which may be any text. */
    public DistributedLock lock(String name) {
        return new SingleLock(table, name, ExclusiveClaim.of(redis, "lock", name, terms));
    }

    /** The {@linkplain #lock locks} of all these names as one. They are taken in sorted order, so two such cannot deadlock. */
    public DistributedLock lockAll(Collection<String> names) {
        if (names.isEmpty()) {
            throw new IllegalArgumentException("lockAll needs at least one name");
        }
        List<SingleLock> parts = new ArrayList<>();
        for (String name : new TreeSet<>(names)) {
            parts.add(new SingleLock(table, name, ExclusiveClaim.of(redis, "lock", name, terms)));
        }
        return parts.size() == 1 ? parts.get(0) : new MultiLock(parts);
    }

    /** The read-write lock of this name. It is unrelated to the plain lock of the same name. */
    public DistributedReadWriteLock readWriteLock(String name) {
        return new ReadWritePair(table, name, redis, terms);
    }

    /** The semaphore of this name. The number of permits is not stored: each caller's own applies. */
    public DistributedSemaphore semaphore(String name, int permits) {
        if (permits < 1) {
            throw new IllegalArgumentException("A semaphore needs at least 1 permit, but has " + permits);
        }
        return new DistributedSemaphore(
                table, name, permits, count -> SharedClaim.permits(redis, name, terms, count, permits));
    }

    /**
     * A lock that is held on a majority of independent servers (RedLock). It is safe only while no server forgets a hold
     * and no clock jumps: a server without durable storage must stay down for one lease after a crash.
     *
     * @param servers three or more clients, each of another server, and the same ones in every process
     */
    public DistributedLock quorumLock(String name, List<Cinnabar> servers) {
        if (servers.size() < 3 || Set.copyOf(servers).size() < servers.size()) {
            throw new IllegalArgumentException("A quorum lock needs three or more clients, all different");
        }
        List<ExclusiveClaim> members = new ArrayList<>();
        for (Cinnabar server : servers) {
            Redis member = server.internal();
            Duration patience = Duration.ofMillis(Math.min(member.timeout().toMillis(), terms.leaseMillis() / 3));
            members.add(ExclusiveClaim.of(guarded(server).withTimeout(patience), "quorum", name, terms));
        }
        return new SingleLock(table, name, new QuorumClaim(List.of(name, Set.copyOf(servers)), members, terms));
    }
}
