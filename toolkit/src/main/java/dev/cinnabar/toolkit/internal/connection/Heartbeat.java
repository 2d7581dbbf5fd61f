package dev.cinnabar.toolkit.internal.connection;

/**
 * Decides when to probe a connection and when to give it up. It counts ticks and not time, so that a pause of this JVM
 * is not taken for the server's silence.
 */
final class Heartbeat {
    private final long probeTicks;
    private final long silenceTicks;
    private volatile boolean heard;
    private long ticks;
    private long quietTicks;

    Heartbeat(Settings settings) {
        probeTicks = Math.max(1, settings.heartbeat().toNanos() / settings.tickNanos());
        // The tick that notes a reply is already the first of the silence after it.
        silenceTicks = probeTicks + Math.max(1, settings.timeout().toNanos() / settings.tickNanos() - 1);
    }

    void heard() {
        if (!heard) {
            heard = true;
        }
    }

    /** Runs {@code probe} when one is due. Returns false once the connection has been silent too long. */
    boolean tick(Runnable probe) {
        if (heard) {
            heard = false;
            quietTicks = 0;
        } else if (++quietTicks >= silenceTicks) {
            return false;
        }
        if (++ticks % probeTicks == 0) {
            probe.run();
        }
        return true;
    }
}
