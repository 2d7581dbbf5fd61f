package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

class RedissonTest extends OnBothServers {
    private RedissonClient connect() {
        var config = new org.redisson.config.Config()
                .setLockWatchdogTimeout(6000)
                .setCodec(StringCodec.INSTANCE)
                .setNettyThreads(2)
                .setThreads(2);
        config.useSingleServer().setAddress(uri()).setTimeout(60_000).setConnectionMinimumIdleSize(1);
        RedissonClient redisson = Redisson.create(config);
        closing(() -> redisson.shutdown(0, 10, TimeUnit.SECONDS));
        return redisson;
    }

    private static CompletableFuture<Void> waitFor(RLock lock, long owner) {
        return lock.lockAsync(owner).toCompletableFuture();
    }

    @Test
    void theWatchdogRenewsALockAndItsReleaseWakesAWaiter() throws Exception {
        RLock lock = connect().getLock("lock");
        waitFor(lock, 2).get();
        var waiter = waitFor(connect().getLock("lock"), 1);
        var left = new AtomicLong(lock.remainTimeToLive());
        eventually(() -> left.getAndSet(lock.remainTimeToLive()) < left.get());
        assertThat(waiter).isNotDone();
        lock.unlockAsync(2).get();
        waiter.get(60, TimeUnit.SECONDS);
        assertThat(lock.tryLock()).isFalse();
    }

    @Test
    void fairAndReadWriteLocksAndSemaphoresExclude() throws Exception {
        RedissonClient redisson = connect();
        RLock fair = redisson.getFairLock("fair");
        waitFor(fair, 1).get();
        var second = waitFor(fair, 2);
        eventually(() -> redisson.getList("redisson_lock_queue:{fair}").size() == 1);
        var third = waitFor(fair, 3);
        fair.unlockAsync(1).get();
        second.get(60, TimeUnit.SECONDS);
        assertThat(third).isNotDone();
        fair.unlockAsync(2).get();
        third.get(60, TimeUnit.SECONDS);

        var readWrite = redisson.getReadWriteLock("rw");
        waitFor(readWrite.readLock(), 1).get();
        waitFor(readWrite.readLock(), 2).get();
        assertThat(readWrite.writeLock().tryLockAsync(3).get()).isFalse();
        readWrite.readLock().unlockAsync(1).get();
        readWrite.readLock().unlockAsync(2).get();
        assertThat(readWrite.writeLock().tryLockAsync(3).get()).isTrue();

        var semaphore = redisson.getSemaphore("semaphore");
        semaphore.trySetPermits(2);
        assertThat(List.of(semaphore.tryAcquire(2), semaphore.tryAcquire())).containsExactly(true, false);
        semaphore.release();
        assertThat(semaphore.tryAcquire()).isTrue();
    }

    @Test
    @SuppressWarnings("deprecation") // The delayed queue is what existing programs use.
    void limitersFiltersDelayedQueuesAndMapCachesWork() throws Exception {
        RedissonClient redisson = connect();
        var limiter = redisson.getRateLimiter("limiter");
        limiter.trySetRate(RateType.OVERALL, 3, Duration.ofHours(1));
        assertThat(Stream.generate(limiter::tryAcquire).limit(4)).containsExactly(true, true, true, false);

        var filter = redisson.<String>getBloomFilter("filter");
        filter.tryInit(10_000, 0.001);
        filter.add(List.of("a", "b"));
        assertThat(List.of(filter.contains("a"), filter.contains("z"))).containsExactly(true, false);

        var queue = redisson.<String>getBlockingQueue("queue");
        var delayed = redisson.getDelayedQueue(queue);
        delayed.offer("tomorrow", 1, TimeUnit.DAYS);
        delayed.offer("soon", 100, TimeUnit.MILLISECONDS);
        assertThat(queue.poll(60, TimeUnit.SECONDS)).isEqualTo("soon");
        assertThat(delayed.readAll()).containsExactly("tomorrow");

        var cache = redisson.<String, String>getMapCache("cache");
        cache.put("brief", "1", 100, TimeUnit.MILLISECONDS);
        cache.put("lasting", "2", 1, TimeUnit.HOURS);
        eventually(() -> cache.get("brief") == null);
        assertThat(cache.readAllMap()).isEqualTo(Map.of("lasting", "2"));
    }
}
