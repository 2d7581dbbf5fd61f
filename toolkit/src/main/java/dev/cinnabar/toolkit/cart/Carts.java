package dev.cinnabar.toolkit.cart;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.util.Map;

/** For each owner, quantities of up to 1,000 different items. A cart expires 30 days after its last change. */
public interface Carts {
    /** For the toolkit itself: applications call {@code Cinnabar.carts}. */
    static Carts of(Redis client, String name) {
        return new RedisCarts(client, name);
    }

    /** A view whose carts expire this long after their last change. */
    Carts expiringAfter(Duration lifetime);

    /** Adds units, or takes them out if the amount is negative, and returns the quantity. At 0 the item is removed. */
    int add(String owner, String item, int amount);

    /** As {@link #add(String, String, int)}. A repeat for this cart and item within an hour only returns the first result. */
    int add(String owner, String item, int amount, String requestId);

    /** A quantity of 0 removes the item. */
    void set(String owner, String item, int quantity);

    /** The quantities, sorted by item. */
    Map<String, Integer> items(String owner);

    /** Moves a guest's items into a user's cart. An item in both keeps the larger quantity, so this is safe to repeat. */
    void merge(String guest, String user);

    void clear(String owner);
}
