package dev.cinnabar.toolkit.queue;

import java.util.concurrent.ThreadLocalRandom;

/** What a {@link WorkerBuilder} was given. */
record WorkerSettings(
        int concurrency,
        int batchSize,
        long visibilityMillis,
        int maxAttempts,
        long firstBackoffMillis,
        long longestBackoffMillis,
        long graceMillis) {
    /** Doubles with each attempt. Up to a quarter is added, so that messages which failed together spread out. */
    long backoffMillis(int attempt) {
        double jitter = 1 + ThreadLocalRandom.current().nextDouble() / 4;
        return (long)
                Math.min((double) longestBackoffMillis, Math.scalb((double) firstBackoffMillis, attempt - 1) * jitter);
    }
}
