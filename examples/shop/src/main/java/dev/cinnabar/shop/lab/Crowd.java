package dev.cinnabar.shop.lab;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/** Many callers at once. A call that fails fails the experiment, so no figure hides an error. */
final class Crowd {
    static final int THREADS = 64;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private Crowd() {}

    /** Makes the calls numbered from 0, on threads that start together. */
    static void call(int calls, LongConsumer call) {
        AtomicLong next = new AtomicLong();
        together(() -> {
            for (long number = next.getAndIncrement(); number < calls; number = next.getAndIncrement()) {
                call.accept(number);
            }
        });
    }

    /** Keeps calling for a time, with a short pause after each of a thread's calls. */
    static void callFor(Duration time, LongConsumer call) {
        AtomicLong next = new AtomicLong();
        together(() -> {
            long end = System.nanoTime() + time.toNanos();
            while (System.nanoTime() - end < 0) {
                call.accept(next.getAndIncrement());
                pause(Duration.ofMillis(20));
            }
            call.accept(next.getAndIncrement()); // However long this thread was stalled, it calls after the end.
        });
    }

    private static void together(Runnable work) {
        Phaser start = new Phaser(THREADS);
        CompletableFuture<?>[] callers = new CompletableFuture<?>[THREADS];
        for (int i = 0; i < THREADS; i++) {
            callers[i] = CompletableFuture.runAsync(
                    () -> {
                        start.arriveAndAwaitAdvance();
                        work.run();
                    },
                    task -> new Thread(task, "lab-crowd").start());
        }
        CompletableFuture.allOf(callers).join();
    }

    /** Waits for the condition. It gives up in the end, since the experiment holds the lab's lock. */
    static void await(String what, BooleanSupplier condition) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - end > 0) {
                throw new IllegalStateException("The experiment gave up waiting until " + what);
            }
            pause(Duration.ofMillis(20));
        }
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The experiment was interrupted", e);
        }
    }
}
