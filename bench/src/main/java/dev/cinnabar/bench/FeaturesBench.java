package dev.cinnabar.bench;

import java.util.Map;

/** One table of what spares a Spring team a second library: asynchronous calls, batches, lifetimes, quotas, jobs and the outbox. */
public final class FeaturesBench {
    /** The races' titles, and their rows' names. */
    private static final Map<String, String> ROWS = Map.ofEntries(
            Map.entry("Sliding window, bursts of 1", "Asynchronous limiter"),
            Map.entry("Sliding window, bursts of 64", "Asynchronous limiter, 64 at once"),
            Map.entry("Lock and unlock, a name each, bursts of 1", "Asynchronous lock and unlock"),
            Map.entry("Lock and unlock, a name each, bursts of 64", "Asynchronous lock and unlock, 64 at once"),
            Map.entry("Send, bursts of 1", "Asynchronous send"),
            Map.entry("Send, bursts of 64", "Asynchronous send, 64 at once"),
            Map.entry("50 asynchronous Redis hits at once", "Asynchronous hit in Redis, 50 at once"),
            Map.entry(
                    "A local hit with its own lifetime and, in Cinnabar, a time to idle",
                    "Local hit with its own lifetime"),
            Map.entry(
                    "A Redis hit with its own lifetime and, in Cinnabar, a time to idle",
                    "Hit in Redis with a time to idle"),
            Map.entry("A batch of 50 local hits by annotation", "Batch of 50 local hits"),
            Map.entry("A batch of 50 Redis hits by annotation", "Batch of 50 hits in Redis"),
            Map.entry("1,000 callers on three plans", "Quota from an expression"),
            Map.entry("A tick that runs", "Job that runs"),
            Map.entry("A tick that is skipped", "Job that is skipped"),
            Map.entry("A transaction with one message", "Transaction with one message"));

    private FeaturesBench() {}

    public static void main(String[] args) {
        Summary.begin(ROWS, 5);
        AsyncBench.main(args);
        CacheFormsBench.run();
        QuotasBench.main(args);
        JobsBench.main(args);
        OutboxBench.main(args);
        Summary.end();
        System.exit(0); // JetCache leaves threads behind.
    }
}
