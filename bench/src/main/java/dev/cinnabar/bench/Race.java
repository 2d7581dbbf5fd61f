package dev.cinnabar.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Measures contenders side by side, and prints a Markdown table. After a warm-up they take turns in short rounds, so that
 * a change in the machine's load meets them all. A rate is the median round's, and a ratio the median of each round's
 * own. Add ours first.
 */
final class Race {
    private static final int ROUNDS = Integer.parseInt(System.getenv().getOrDefault("BENCH_ROUNDS", "11"));
    private static final long ROUND_MILLIS =
            (long) (1000 * Double.parseDouble(System.getenv().getOrDefault("BENCH_SECONDS", "0.1")));

    private static final long WARM_UP_TURN_MILLIS = 500;
    private static final long MAX_WARM_UP_MILLIS = 10_000;
    private static final Pattern ONLY = Pattern.compile(System.getenv().getOrDefault("BENCH_ONLY", ""));

    private final String title;
    private final Map<String, Operation> contenders = new LinkedHashMap<>();

    /** One operation, by the thread with this number; {@code count} is how many that thread has done in this round. */
    @FunctionalInterface
    interface Operation {
        void run(int thread, long count) throws Exception;
    }

    private record Score(double perSecond, double operations, long cpuNanos) {}

    Race(String title) {
        this.title = title;
    }

    static boolean isChosen(String title) {
        return ONLY.matcher(title).find();
    }

    Race add(String name, Operation operation) {
        contenders.put(name, operation);
        return this;
    }

    void run(int... threadCounts) {
        if (!isChosen(title)) {
            return;
        }
        System.out.printf(
                Locale.ROOT,
                "%n%s (%d cores, load %.1f)%n%n",
                title,
                Runtime.getRuntime().availableProcessors(),
                ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
        System.out.println(
                "| Threads | Contender | Operations/s | Client CPU us/op | First is faster by |\n|--:|---|--:|--:|--:|");
        warmUp(Arrays.stream(threadCounts).max().orElseThrow());
        for (int threads : threadCounts) {
            Map<String, List<Score>> scores = new LinkedHashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                contenders.forEach((name, operation) -> scores.computeIfAbsent(name, unused -> new ArrayList<>())
                        .add(measure(operation, threads, ROUND_MILLIS)));
            }
            List<Score> first = scores.values().iterator().next();
            scores.forEach((name, rounds) -> {
                System.out.printf(
                        Locale.ROOT,
                        "| %d | %s | %,.0f | %.2f | %.2f |%n",
                        threads,
                        name,
                        median(round -> rounds.get(round).perSecond()),
                        rounds.stream().mapToLong(Score::cpuNanos).sum()
                                / 1e3
                                / rounds.stream().mapToDouble(Score::operations).sum(),
                        median(round ->
                                first.get(round).perSecond() / rounds.get(round).perSecond()));
            });
        }
    }

    /** Runs the contenders in turn until the JIT compiler is nearly idle, since it would take a core from them. */
    private void warmUp(int threads) {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long lapMillis = contenders.size() * WARM_UP_TURN_MILLIS;
        for (long spent = 0; spent < MAX_WARM_UP_MILLIS; spent += lapMillis) {
            long before = compiler.getTotalCompilationTime();
            contenders.values().forEach(operation -> measure(operation, threads, WARM_UP_TURN_MILLIS));
            if (spent > 0 && compiler.getTotalCompilationTime() - before < lapMillis / 8) {
                return;
            }
        }
    }

    private static double median(IntToDoubleFunction ofRound) {
        return IntStream.range(0, ROUNDS).mapToDouble(ofRound).sorted().toArray()[ROUNDS / 2];
    }

    private static Score measure(Operation operation, int threads, long millis) {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        AtomicBoolean running = new AtomicBoolean(true);
        long cpuBefore = cpuNanos();
        long start = System.nanoTime();
        try {
            List<Future<Long>> counts = IntStream.range(0, threads)
                    .mapToObj(thread -> pool.submit(() -> {
                        long count = 0;
                        while (running.get()) {
                            operation.run(thread, count++);
                        }
                        return count;
                    }))
                    .toList();
            Thread.sleep(millis);
            running.set(false);
            double total = 0;
            for (Future<Long> count : counts) {
                total += count.get();
            }
            return new Score(total * 1e9 / (System.nanoTime() - start), total, cpuNanos() - cpuBefore);
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException("The round did not finish", e);
        } finally {
            pool.shutdownNow();
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
