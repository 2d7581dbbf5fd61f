package dev.cinnabar.toolkit.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** Threads that make blocking and asynchronous calls of all sizes on one client, and are interrupted all the while. */
final class MixedCallers {
    private static final int THREADS = 8;
    private static final int ROUNDS = 120;

    private MixedCallers() {}

    /** Half of the threads come from the factory. Each must get its own replies in order, on a connection that lasts. */
    static void run(Cinnabar cinnabar, ThreadFactory factory) {
        Redis redis = cinnabar.internal();
        List<Thread> threads = new ArrayList<>();
        CompletableFuture<?>[] results = new CompletableFuture<?>[THREADS];
        for (int number = 0; number < THREADS; number++) {
            int seed = number;
            results[number] = CompletableFuture.runAsync(() -> call(redis, seed), task -> {
                threads.add(seed % 2 == 0 ? factory.newThread(task) : new Thread(task));
                threads.get(seed).start();
            });
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(results);
        while (!all.isDone()) {
            threads.forEach(Thread::interrupt);
            LockSupport.parkNanos(300_000);
        }
        all.join();
        assertThat(redis.metrics().counter("connections.lost").sum()).isZero();
    }

    private static void call(Redis redis, int seed) {
        Random random = new Random(seed);
        Key counter = redis.keys("test").key("" + seed);
        Key blob = counter.child("blob");
        for (int round = 0; round < ROUNDS; round++) {
            // One value is larger than the kernel's buffers.
            byte[] value = new byte[round == 50 && seed < 2 ? 8 << 20 : random.nextInt(1 << random.nextInt(18))];
            random.nextBytes(value);
            var first = redis.callAsync("INCR", counter);
            var unused = redis.callAsync("SET", blob, (Object) value);
            assertThat(redis.call("INCR", counter).asLong()).isEqualTo(2 * round + 2);
            assertThat(Redis.await(first).asLong()).isEqualTo(2 * round + 1);
            assertThat(Redis.await(() -> redis.callAsync("GETDEL", blob)).asBytes())
                    .isEqualTo(value);
        }
    }
}
