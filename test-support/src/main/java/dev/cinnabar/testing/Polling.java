package dev.cinnabar.testing;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** One-off commands, and waits for a condition. */
public final class Polling {
    private static final Duration LIMIT = Duration.ofSeconds(90);

    private Polling() {}

    /** Awaitility, without its pauses of 100 ms and with a limit that a busy machine can keep. */
    public static ConditionFactory await() {
        return Awaitility.await().atMost(LIMIT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    public static RespClient.Reply call(int port, Object... words) {
        try (RespClient client = new RespClient(port)) {
            return client.call(words);
        }
    }

    public static RespClient.Reply require(int port, Object... words) {
        RespClient.Reply reply = call(port, words);
        if (reply.isError()) {
            throw new IllegalStateException(Arrays.toString(words) + " failed: " + reply);
        }
        return reply;
    }

    /** Whether the reply contains the text. A connection that the server cuts, as it does in a failover, is a no. */
    static boolean says(int port, String text, Object... words) {
        try {
            return call(port, words).toString().contains(text);
        } catch (UncheckedIOException e) {
            return false;
        }
    }

    static void until(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > LIMIT.toNanos()) {
                throw new IllegalStateException("Gave up waiting until " + what);
            }
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }

    /** Waits until the replica has everything that was written to the primary before now. */
    static void untilReplicated(int primary, int replica) {
        until("the replica is linked", () -> says(replica, "master_link_status:up", "INFO", "replication"));
        // A published message moves the offset, which proves that the stream has begun to flow.
        call(primary, "PUBLISH", "topology", "sync");
        long written = offset(primary);
        until("the replica has caught up", () -> offset(replica) >= written);
    }

    private static long offset(int port) {
        return Long.parseLong(
                call(port, "INFO", "replication").text().replaceFirst("(?s).*master_repl_offset:(\\d+).*", "$1"));
    }
}
