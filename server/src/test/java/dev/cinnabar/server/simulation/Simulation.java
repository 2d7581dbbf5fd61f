package dev.cinnabar.server.simulation;

import dev.cinnabar.testing.Rounds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Checks, seed by seed, that a server loads again whatever it acknowledged, that a failed command changes nothing, and
 * that a replica equals its primary or says that it does not. A seed fixes the settings, the clock, the requests and the
 * faults. It does not fix the timing of threads or the server's own randomness, so a failure may take a few runs to show
 * again. The files, logs and history of a failed seed are kept.
 *
 * <p>System properties:
 *
 * <ul>
 *   <li>{@code simulation.first}, {@code simulation.seeds}: which seeds to run
 *   <li>{@code simulation.jar}: another server's {@code cinnabar.jar} to test
 *   <li>{@code simulation.large}, {@code simulation.small}: the two heaps, in megabytes
 *   <li>{@code simulation.jvm}: the servers' other JVM options, such as a collector
 * </ul>
 */
final class Simulation {
    /** How long anything may take before it counts as hung. */
    static final Duration PATIENCE = Duration.ofSeconds(60);

    static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "simulation-watchdog");
        thread.setDaemon(true);
        return thread;
    });

    private static final int SHORT_ROUND = 8;

    /** How often each check was reached. */
    static final class Counts {
        int restarts;
        int promotions;
        int replicasEqual;
        int replicasShort;
    }

    final Counts counts = new Counts();
    final List<String> failures = new ArrayList<>();

    public static void main(String[] arguments) throws IOException {
        var simulation = new Simulation();
        simulation.run();
        System.exit(simulation.failures.isEmpty() ? 0 : 1);
    }

    void run() throws IOException {
        long first = Long.getLong("simulation.first", 1);
        int seeds = Rounds.of("simulation.seeds", 3, SHORT_ROUND);
        // The optimising compiler pays for itself only in a long round.
        String compilers = seeds > 6 * SHORT_ROUND ? "" : " -XX:TieredStopAtLevel=1";
        List<String> jvm = List.of(System.getProperty("simulation.jvm", "-XX:+UseSerialGC" + compilers)
                .split(" +", -1));
        Path root = Files.createTempDirectory("cinnabar-simulation");
        try (var large = new Host(Integer.getInteger("simulation.large", 48), jvm, root.resolve("large.out"));
                var small = new Host(Integer.getInteger("simulation.small", 32), jvm, root.resolve("small.out"))) {
            for (long seed = first; seed < first + seeds; seed++) {
                runSeed(seed, large, small, Files.createDirectory(root.resolve("seed-" + seed)));
            }
            System.out.printf(
                    "%d seeds, %d failed: %d restarts, %d promotions, %d replicas equal, %d short of memory;"
                            + " CPU seconds: %d in the servers, %d here%n",
                    seeds,
                    failures.size(),
                    counts.restarts,
                    counts.promotions,
                    counts.replicasEqual,
                    counts.replicasShort,
                    large.cpuTime().plus(small.cpuTime()).toSeconds(),
                    ProcessHandle.current()
                            .info()
                            .totalCpuDuration()
                            .orElse(Duration.ZERO)
                            .toSeconds());
        }
        if (failures.isEmpty()) {
            Folders.delete(root);
        }
    }

    private void runSeed(long seed, Host large, Host small, Path folder) throws IOException {
        var scenario = new Scenario(seed, large, small, folder, counts);
        try {
            scenario.run();
            Folders.delete(folder);
        } catch (AssertionError | RuntimeException e) {
            if (e.getCause() instanceof UncheckedIOException io && io.getCause() instanceof SocketTimeoutException) {
                large.describeTo(folder.resolve("large.threads"));
                small.describeTo(folder.resolve("small.threads"));
            }
            large.close();
            small.close();
            Files.write(folder.resolve("history.txt"), scenario.history());
            failures.add("seed " + seed + ": " + e.getMessage() + " (see " + folder + ")");
            System.out.println(failures.get(failures.size() - 1));
            if (e instanceof RuntimeException) {
                e.printStackTrace();
            }
        }
    }
}
