package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.internal.base.Arguments;
import java.time.Duration;
import java.time.Instant;

/**
 * The terms on which an item is sold. Begin with {@link #of}.
 *
 * @param stock all the units that the sale may ever sell, those already taken included
 * @param start when reservations begin, on the server's clock
 * @param end when reservations end; those already made can still be confirmed
 * @param timeToPay how long a reservation holds its units
 */
public record Offer(int stock, int limitPerBuyer, Instant start, Instant end, Duration timeToPay) {
    private static final Instant NEVER = Instant.parse("9999-01-01T00:00:00Z");

    public Offer {
        Arguments.between("stock", stock, 0, Integer.MAX_VALUE);
        Arguments.positive("limitPerBuyer", limitPerBuyer);
        Arguments.positiveMillis("timeToPay", timeToPay);
        if (!start.isBefore(end)) {
            throw new IllegalArgumentException("The start, " + start + ", is not before the end, " + end);
        }
        start = start.isBefore(Instant.EPOCH) ? Instant.EPOCH : start;
        end = end.isAfter(NEVER) ? NEVER : end;
    }

    /** One unit for each buyer, open from now on, with 15 minutes to pay. */
    public static Offer of(int stock) {
        return new Offer(stock, 1, Instant.EPOCH, NEVER, Duration.ofMinutes(15));
    }

    public Offer limitPerBuyer(int units) {
        return new Offer(stock, units, start, end, timeToPay);
    }

    public Offer between(Instant start, Instant end) {
        return new Offer(stock, limitPerBuyer, start, end, timeToPay);
    }

    public Offer timeToPay(Duration time) {
        return new Offer(stock, limitPerBuyer, start, end, time);
    }

    String stored() {
        return stock + " " + limitPerBuyer + " " + start.toEpochMilli() + " " + end.toEpochMilli() + " "
                + Arguments.millis("timeToPay", timeToPay);
    }
}
