package dev.cinnabar.toolkit.sale;

import java.util.Optional;

/** The answer to a request for units. */
public record ReserveResult(Status status, Optional<Reservation> reservation) {
    /** Why there is a reservation, or none. */
    public enum Status {
        /** This request made a reservation, now or earlier. An earlier one may have moved on to another state. */
        RESERVED,
        NOT_OFFERED,
        NOT_STARTED,
        SOLD_OUT,
        ENDED,
        OVER_LIMIT,
        /** Some units are left, but fewer than were asked for. */
        NOT_ENOUGH
    }

    public boolean isReserved() {
        return status == Status.RESERVED;
    }
}
