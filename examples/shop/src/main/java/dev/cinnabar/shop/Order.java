package dev.cinnabar.shop;

import dev.cinnabar.toolkit.sale.Reservation.State;
import org.jspecify.annotations.Nullable;

/** {@code payBy} is in epoch milliseconds, and only a flash sale's orders have it. */
public record Order(
        String id,
        String customer,
        long productId,
        int quantity,
        long cents,
        State state,
        @Nullable Long payBy) {}
