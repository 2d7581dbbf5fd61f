package dev.cinnabar.toolkit;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs numbered tasks on many threads at once. */
public final class Crowd {
    private Crowd() {}

    public static <T> List<T> run(int tasks, IntFunction<T> task) {
        ExecutorService pool = Executors.newFixedThreadPool(Math.min(tasks, 16));
        try {
            return IntStream.range(0, tasks)
                    .mapToObj(number -> CompletableFuture.supplyAsync(() -> task.apply(number), pool))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } finally {
            pool.shutdownNow();
        }
    }
}
