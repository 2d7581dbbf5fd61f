package dev.cinnabar.toolkit.lock;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/**
 * Makes locks and semaphores. It is immutable: each setting returns a copy. By default a hold is a 30-second lease that
 * is renewed until it is released.
 *
 * <pre>{@code
 * try (Hold hold = cinnabar.locks().lock("order:" + id).acquire(Duration.ofSeconds(5))) {
 *     orders.save(order, hold.fencingToken());
 * }
 * }</pre>
 *
 * <p>A lease is renewed after each third of its time, and a failed renewal is repeated each tenth. The holder times the
 * lease itself, from before it asked and with a margin of 1% and 2 ms. A hold without a thread is renewed until it is
 * closed. Closing the client reports its holds as lost and lets them expire, because their threads may still be at
 * work. When Redis is out of memory, holds are still renewed and released, but taking a lock can throw
 * {@code ServerErrorException}.
 *
 * <p>Of those who wait, one caller per process and name asks the server. It wakes on a release, and rechecks every 250
 * ms. A process passes a plain lock among its own callers without a round trip, for 10 ms or 1,000 holders at most, and
 * then gives waiters elsewhere a head start of 5 ms.
 *
 * <p>A fencing token is the server's time in microseconds, or follows the previous token if that is larger. It can fall
 * only if the previous one is lost or has expired and the clock is behind the time at which it was given. A quorum lock
 * asks all its servers at once, and without a majority releases the partial holds. Its token is written back to a
 * majority, so it rises as long as the servers' clocks differ by less than a lease and by less than 10 s.
 *
 * <p>The meters are {@code cinnabar.lock.attempts} (by {@code outcome}: {@code acquired} or {@code refused}) and
 * {@code cinnabar.lock.lost}.
 */
public interface Locks {
    /** For the toolkit itself: applications call {@code Cinnabar.locks}. */
    static Locks of(Redis client) {
        return RedisLocks.of(client);
    }

    /** Holds are renewed while their owner lives. The lease, 100 ms at least, is how long a dead one blocks others. */
    Locks withRenewedLease(Duration lease);

    /** Holds end after the lease, 100 ms at least, unless they are {@linkplain Hold#extend extended}. */
    Locks withFixedLease(Duration lease);

    /**
     * An acquisition or renewal counts only if so many replicas confirm it within {@code wait}, which is capped at the
     * client's timeout. An unconfirmed acquisition throws {@link LockNotConfirmedException}.
     */
    Locks confirmedBy(int replicas, Duration wait);

    /** The lock of this name, which may be any text. */
    DistributedLock lock(String name);

    /** The {@linkplain #lock locks} of all these names as one. They are taken in sorted order, so two such cannot deadlock. */
    DistributedLock lockAll(Collection<String> names);

    /** The read-write lock of this name. It is unrelated to the plain lock of the same name. */
    DistributedReadWriteLock readWriteLock(String name);

    /** The semaphore of this name. The number of permits is not stored: each caller's own applies. */
    DistributedSemaphore semaphore(String name, int permits);

    /**
     * A lock that is held on a majority of independent servers (RedLock). It is safe only while no server forgets a hold
     * and no clock jumps: a server without durable storage must stay down for one lease after a crash.
     *
     * @param servers three or more clients, each of another server, and the same ones in every process
     */
    DistributedLock quorumLock(String name, List<? extends LockProvider> servers);
}
