package dev.cinnabar.toolkit.sale;

import java.time.Instant;

/**
 * Units that a buyer took. It is also the order event, queued at each change of state.
 *
 * @param id the request id that made it
 */
public record Reservation(String id, String item, String buyer, int quantity, State state, long expiresAtMillis) {
    /** A reservation begins as {@code RESERVED} and changes once. */
    public enum State {
        RESERVED,
        CONFIRMED,
        CANCELLED,
        EXPIRED
    }

    /** The end of the time to pay, on the server's clock. */
    public Instant expiresAt() {
        return Instant.ofEpochMilli(expiresAtMillis);
    }
}
