package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

final class RedisIdGenerator implements IdGenerator {
    private static final Script TICK = Script.beside(RedisIdGenerator.class, "tick.lua");
    static final Instant EPOCH = Instant.parse("2025-01-01T00:00:00Z");
    static final int LOCAL_BITS = 12;
    private static final long BLOCK_NANOS = SECONDS.toNanos(1);

    private final Redis redis;
    private final Key key;
    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicReference<Block> block = new AtomicReference<>(new Block(0, new AtomicLong(), 0));
    private @Nullable CompletableFuture<Block> claim;

    private record Block(long end, AtomicLong next, long claimedNanos) {}

    RedisIdGenerator(Redis redis, String name) {
        this.redis = redis;
        key = redis.keys("ids").key(name);
    }

    @Override
    public long next() {
        while (true) {
            Block current = requireNonNull(block.get());
            long id = current.next().getAndIncrement();
            if (id < current.end() && System.nanoTime() - current.claimedNanos() < BLOCK_NANOS) {
                return id;
            }
            Redis.await(successorOf(current));
        }
    }

    /** Threads share one claim, and so one deadline. */
    private CompletableFuture<Block> successorOf(Block spent) {
        lock.lock();
        try {
            if (claim == null || (claim.isDone() && spent.equals(block.get()))) {
                claim = redis.evalAsync(TICK, key, spent.end() >> LOCAL_BITS).thenApply(tick -> {
                    long first = tick.asLong() << LOCAL_BITS;
                    Block fresh = new Block(first + (1 << LOCAL_BITS), new AtomicLong(first), System.nanoTime());
                    block.set(fresh);
                    return fresh;
                });
            }
            return claim;
        } finally {
            lock.unlock();
        }
    }
}
