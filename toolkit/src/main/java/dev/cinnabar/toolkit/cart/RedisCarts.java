package dev.cinnabar.toolkit.cart;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

final class RedisCarts implements Carts {
    private static final Script CHANGE = Script.beside(RedisCarts.class, Deduplication.LUA, "change.lua");
    private static final int MAX_ITEMS = 1000;

    private final Redis redis;
    private final KeySpace space;
    private final String name;
    private final long lifetimeMillis;

    RedisCarts(Redis redis, String name) {
        this(redis.refusingEviction("carts", true), name, Duration.ofDays(30).toMillis());
    }

    private RedisCarts(Redis redis, String name, long lifetimeMillis) {
        this.redis = redis;
        this.name = requireNonNull(name);
        this.lifetimeMillis = lifetimeMillis;
        space = redis.keys("cart");
    }

    @Override
    public Carts expiringAfter(Duration lifetime) {
        return new RedisCarts(redis, name, Arguments.positiveMillis("lifetime", lifetime));
    }

    @Override
    public int add(String owner, String item, int amount) {
        return change("ADD", owner, item, amount, null);
    }

    @Override
    public int add(String owner, String item, int amount, String requestId) {
        return change("ADD", owner, item, amount, Deduplication.scoped(item, requestId));
    }

    @Override
    public void set(String owner, String item, int quantity) {
        Arguments.between("quantity", quantity, 0, Integer.MAX_VALUE);
        change("SET", owner, item, quantity, null);
    }

    @Override
    public Map<String, Integer> items(String owner) {
        List<Reply> fields = redis.call("HGETALL", space.key(name, owner)).asList();
        Map<String, Integer> items = new TreeMap<>();
        for (int at = 0; at < fields.size(); at += 2) {
            items.put(fields.get(at).asString(), fields.get(at + 1).asInt());
        }
        return items;
    }

    @Override
    public void merge(String guest, String user) {
        if (!guest.equals(user)) {
            items(guest).forEach((item, quantity) -> {
                change("RAISE", user, item, quantity, null);
                add(guest, item, -quantity);
            });
        }
    }

    @Override
    public void clear(String owner) {
        redis.call("UNLINK", space.key(name, owner));
    }

    private int change(String verb, String owner, String item, int amount, @Nullable String requestId) {
        Reply quantity = redis.eval(
                CHANGE,
                Deduplication.keys(requestId, space.key(name, owner)),
                verb,
                Arguments.id("item", item),
                amount,
                lifetimeMillis,
                MAX_ITEMS);
        if (quantity.isNil()) {
            throw new IllegalArgumentException(
                    "A cart holds at most " + MAX_ITEMS + " different items, and " + Integer.MAX_VALUE + " of each");
        }
        return quantity.asInt();
    }
}
