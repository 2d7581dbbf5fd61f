package dev.cinnabar.toolkit.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.limit.RateLimiter;
import dev.cinnabar.toolkit.limit.RateLimiters;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A process of {@link ProcessStressTest}. It takes orders on standard input and prints a line for each event. A hold is
 * printed with the span in which its holder knew it to be valid, on the clock that all processes of a machine share.
 */
final class StressWorker {
    static final int PERMITS = 2;
    static final int LIMIT = 300;
    private static final Duration DAY = Duration.ofDays(1);

    private StressWorker() {}

    public static void main(String[] args) throws Exception {
        FaultProxy proxy = new FaultProxy();
        Cinnabar cinnabar =
                Deployment.through(proxy, args[0]).keyPrefix(args[1]).connect();
        Locks locks = cinnabar.locks().withRenewedLease(Duration.ofMillis(400));
        RateLimiters limiters = cinnabar.rateLimiters();
        Map<String, Callable<Hold>> kinds = Map.of(
                "lock", locks.lock("a")::acquire,
                "read", locks.readWriteLock("a").readLock()::acquire,
                "write", locks.readWriteLock("a").writeLock()::acquire,
                "permit", () -> locks.semaphore("a", PERMITS).acquire(DAY));
        System.out.println("ready");
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            switch (order) {
                case "limit" -> {
                    spend("fixed", limiters.fixedWindow("a", LIMIT, DAY));
                    spend("sliding", limiters.slidingWindow("a", LIMIT, DAY));
                    spend("bucket", limiters.tokenBucket("a", LIMIT, 1, DAY));
                }
                case "contend" -> kinds.forEach((kind, acquire) -> inThreads(2, () -> contend(kind, acquire)));
                case "cut" -> proxy.cut(Traffic.ALL);
                case "seize" -> {
                    Hold hold = locks.lock("a").acquire();
                    System.out.println("seized " + hold.fencingToken());
                    orders.readLine();
                    System.out.println("resumed " + hold.isHeld());
                }
                default -> throw new IllegalArgumentException(order);
            }
        }
        System.exit(0);
    }

    private static void spend(String kind, RateLimiter limiter) {
        inThreads(3, () -> {
            while (true) {
                try {
                    boolean allowed = limiter.tryAcquire("s").allowed();
                    System.out.println(allowed ? "allowed " + kind : "exhausted");
                    if (!allowed) {
                        return null;
                    }
                } catch (UnavailableException e) {
                    System.out.println(e instanceof NotSentException ? "unsent" : "unknown " + kind);
                    Thread.sleep(10);
                }
            }
        });
    }

    private static Object contend(String kind, Callable<Hold> acquire) throws Exception {
        while (true) {
            try (Hold hold = acquire.call()) {
                long start = System.nanoTime();
                Thread.sleep(1);
                long end = System.nanoTime();
                if (hold.isHeld()) {
                    System.out.println("held " + kind + " " + start + " " + end + " " + hold.fencingToken());
                }
            } catch (LockLostException | UnavailableException e) {
                System.out.println("interrupted " + kind);
            }
            Thread.sleep(ThreadLocalRandom.current().nextInt(5));
        }
    }

    private static void inThreads(int count, Callable<Object> task) {
        for (int thread = 0; thread < count; thread++) {
            new Thread(() -> {
                        try {
                            task.call();
                        } catch (Exception e) {
                            System.out.println("crashed " + e);
                        }
                    })
                    .start();
        }
    }
}
