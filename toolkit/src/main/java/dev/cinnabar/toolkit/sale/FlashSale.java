package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * Sells limited stock to a crowd. A buyer reserves, then the reservation is confirmed, cancelled or left to expire. Each
 * of these is one atomic step, which also queues the {@link Reservation} in {@link #orders()}. Every method is safe to
 * repeat after an unknown outcome.
 *
 * <p>Request ids are per sale. A refusal is the first that applies of {@code NOT_OFFERED}, {@code NOT_STARTED},
 * {@code SOLD_OUT}, {@code ENDED}, {@code OVER_LIMIT} and {@code NOT_ENOUGH}. Every client that has asked for the sale
 * looks for overdue reservations twice a second until it leaves or closes, and so does a request that would be refused.
 *
 * <p>A sold-out item is refused in memory until pub/sub says that stock returned, or the subscription has a gap. A
 * buyer who repeats a successful request still gets the reservation; for that, each instance keeps 4 bytes per
 * reservation of a sold-out item. The meter {@code cinnabar.sale.refused.locally} counts these refusals.
 */
public interface FlashSale {
    /** For the toolkit itself: applications call {@code Cinnabar.flashSale}. */
    static FlashSale of(Redis client, String name) {
        return RedisFlashSale.of(client, name);
    }

    /**
     * A view whose offers, reservations, confirmations and cancellations return only once so many replicas have them. If
     * too few answer within {@code wait}, which is capped at the client's timeout, the call throws {@link
     * dev.cinnabar.toolkit.NotConfirmedException}: repeat it, or let the reservation expire.
     */
    FlashSale confirmedBy(int replicas, Duration wait);

    /** Puts an item on sale or changes its terms. Units already taken stay taken, so every instance may call this as it starts. */
    void offer(String item, Offer offer);

    /** Reserves one unit. */
    default ReserveResult reserve(String item, String buyer, String requestId) {
        return reserve(item, buyer, 1, requestId);
    }

    /**
     * Reserves all the units or none. A refusal leaves no trace.
     *
     * @param requestId becomes the reservation's id; a repeat gets that reservation as it now is
     * @throws IllegalArgumentException if the id has made a reservation of another item, buyer or quantity
     */
    ReserveResult reserve(String item, String buyer, int quantity, String requestId);

    /**
     * As {@link #reserve(String, String, int, String)}, without blocking. Cancelling the stage cancels a reservation that
     * this call makes meanwhile, but not one that an earlier call with the id made.
     */
    CompletionStage<ReserveResult> reserveAsync(String item, String buyer, int quantity, String requestId);

    /** Makes the sale final. Returns false if the reservation expired, was cancelled or does not exist. */
    boolean confirm(String reservationId);

    /** Returns the units to the stock. Returns false if the reservation expired, was confirmed or does not exist. */
    boolean cancel(String reservationId);

    Optional<Reservation> find(String reservationId);

    /** The units that are neither reserved nor sold; 0 for an item that is not offered. */
    int available(String item);

    /** The queue of order events. It is the queue with this sale's name, and its values are always JSON. */
    MessageQueue<Reservation> orders();

    /**
     * Deletes the offers and all reservations, and {@linkplain #leave leaves}. Queued events stay for their workers, unless
     * none is running and none has ever taken one.
     */
    void delete();

    /**
     * Ends this client's background work for a sale that is over: looking for overdue reservations, and remembering what
     * is sold out. Nothing changes in Redis, and calls still work. {@link #offer} and {@code Cinnabar.flashSale} begin that work again.
     */
    void leave();
}
