package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.List;

/** A sale's stock, for an operator. Reading it changes nothing. */
record Stock(Redis redis, String name) implements Inventory.Sale {
    private static final Script STOCK = Script.beside(Stock.class, "stock.lua");

    @Override
    public List<Inventory.Item> items(int count) {
        Key offers = redis.keys("sale").key(name);
        return redis.eval(STOCK, List.of(offers, offers.child("taken")), count).asList().stream()
                .map(item -> new Inventory.Item(
                        item.get(0).asString(),
                        item.get(1).asLong(),
                        item.get(2).asLong()))
                .toList();
    }
}
