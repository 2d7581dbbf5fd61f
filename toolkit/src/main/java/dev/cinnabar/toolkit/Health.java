package dev.cinnabar.toolkit;

import java.util.List;

/**
 * The state of the connection, as of the last heartbeat.
 *
 * @param problems what is wrong with each primary that cannot be used; empty when the status is {@code UP}
 */
public record Health(Status status, Mode mode, List<String> problems) {
    public Health {
        problems = List.copyOf(problems);
    }

    /** Whether all, some or none of the primaries can be used. */
    public enum Status {
        UP,
        DEGRADED,
        DOWN
    }

    /** How the servers are arranged. It is {@code UNKNOWN} until one has answered. */
    public enum Mode {
        UNKNOWN,
        STANDALONE,
        SENTINEL,
        CLUSTER
    }
}
