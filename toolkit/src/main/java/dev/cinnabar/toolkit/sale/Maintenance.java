package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import java.util.concurrent.atomic.LongAdder;

/** A client's background work for one sale: expiring unpaid reservations, and remembering what is sold out. */
final class Maintenance {
    private static final long EXPIRY_PERIOD_MILLIS = 500;

    final FlashSale sale;
    final SoldOutItems soldOut;
    final LongAdder refusedLocally;
    private final Metrics meters;
    private final BackgroundTask expiry;
    private final Registration listing;

    Maintenance(FlashSale sale, Redis redis, String name, Key channel, Runnable expireOverdue) {
        this.sale = sale;
        expiry = new BackgroundTask(redis, "expire the reservations of sale " + name, expireOverdue)
                .every(EXPIRY_PERIOD_MILLIS);
        soldOut = new SoldOutItems(redis, channel);
        meters = redis.metrics().scope();
        refusedLocally = meters.counter("sale.refused.locally", "sale", name);
        listing = meters.inventory().add(Inventory.Sale.class, new Stock(redis, name));
    }

    void close() {
        expiry.close();
        soldOut.close();
        meters.close();
        listing.cancel();
    }
}
