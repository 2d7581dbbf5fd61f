package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Chore;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.Reservation.State;
import dev.cinnabar.toolkit.sale.ReserveResult.Status;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

final class RedisFlashSale implements FlashSale {
    private static final Script OFFER = script("offer.lua");
    private static final Script RESERVE = script("reserve.lua");
    private static final Script SETTLE = script("settle.lua");
    private static final Script EXPIRE = script("expire.lua");
    private static final Script AVAILABLE = script("available.lua");
    private static final Script SOLD_OUT = script("sold-out.lua");
    private static final Script DELETE = script("delete.lua");
    private static final Codec<Reservation> JSON = Codec.json(Reservation.class);
    private static final ReserveResult NONE_LEFT = new ReserveResult(Status.SOLD_OUT, Optional.empty());
    private static final long EXPIRY_PERIOD_MILLIS = 500;

    private final Redis redis;
    private final String name;
    private final Key offers;
    private final List<Key> keys;
    private final List<Key> channels;
    private final MessageQueue<Reservation> orders;
    private final SoldOutItems soldOut;
    private final LongAdder refusedLocally;
    private final Chore expiry;

    private static final class OfClient {
        final Map<String, FlashSale> sales = new ConcurrentHashMap<>();
    }

    static FlashSale of(Cinnabar cinnabar, String name) {
        return salesOf(cinnabar.internal()).computeIfAbsent(name, unused -> new RedisFlashSale(cinnabar, name));
    }

    private static Map<String, FlashSale> salesOf(Redis client) {
        return client.shared(OfClient.class, OfClient::new).sales;
    }

    private RedisFlashSale(Cinnabar cinnabar, String name) {
        redis = cinnabar.internal().refusingEviction("flash sales", false);
        this.name = name;
        KeySpace space = redis.keys("sale");
        offers = space.key(name);
        Key queue = redis.keys("queue").key(name); // The same name gives the same slot.
        keys = List.of(
                offers,
                offers.child("taken"),
                offers.child("bought"),
                offers.child("reservations"),
                offers.child("unpaid"),
                queue,
                queue.child("ready"));
        channels = List.of(space.channel(offers), space.channel(queue));
        orders = cinnabar.queue(name, JSON);
        soldOut = new SoldOutItems(redis, channels.get(0));
        refusedLocally = redis.metrics().counter("sale.refused.locally", "sale", name);
        expiry = new Chore(redis, "expire the reservations of sale " + name, this::expireOverdue)
                .every(EXPIRY_PERIOD_MILLIS);
    }

    private static Script script(String file) {
        return Script.beside(
                RedisFlashSale.class, Script.NOW, "/dev/cinnabar/toolkit/queue/enqueue.lua", "sale.lua", file);
    }

    @Override
    public void offer(String item, Offer offer) {
        redis.eval(OFFER, keys, channels, Arguments.id("item", item), offer.stored());
        soldOut.forget(item);
    }

    @Override
    public ReserveResult reserve(String item, String buyer, int quantity, String requestId) {
        Arguments.id("item", item);
        Arguments.id("buyer", buyer);
        Arguments.positive("quantity", quantity);
        int fingerprint = SoldOutItems.fingerprint(Arguments.id("requestId", requestId));
        if (soldOut.refuses(item, fingerprint)) {
            refusedLocally.increment();
            return NONE_LEFT;
        }
        List<Key> itemKeys = keysWith(List.of(item));
        Reply reply = redis.eval(
                RESERVE,
                itemKeys,
                channels,
                item,
                buyer,
                quantity,
                requestId,
                ByteBuffer.allocate(Integer.BYTES).putInt(fingerprint).array());
        if (!reply.isArray()) {
            Status refusal = Status.valueOf(reply.asString());
            if (refusal == Status.SOLD_OUT) {
                soldOut.learn(item, () -> redis.eval(SOLD_OUT, itemKeys, channels, item));
            }
            return new ReserveResult(refusal, Optional.empty());
        }
        Reservation reservation = JSON.decode(reply.get(0).asBytes());
        if (!reservation.item().equals(item)
                || !reservation.buyer().equals(buyer)
                || reservation.quantity() != quantity) {
            throw new IllegalArgumentException("The request id was already used for another item, buyer or quantity");
        }
        return new ReserveResult(Status.RESERVED, Optional.of(reservation));
    }

    @Override
    public boolean confirm(String reservationId) {
        return moveTo(State.CONFIRMED, reservationId);
    }

    @Override
    public boolean cancel(String reservationId) {
        return moveTo(State.CANCELLED, reservationId);
    }

    @Override
    public Optional<Reservation> find(String reservationId) {
        return settle(reservationId);
    }

    private boolean moveTo(State state, String reservationId) {
        return settle(reservationId, state.name())
                .filter(found -> found.state() == state)
                .isPresent();
    }

    private Optional<Reservation> settle(String reservationId, String... state) {
        Reply reply = redis.eval(SETTLE, keys, channels, Arguments.id("reservationId", reservationId), state);
        if (reply.isNil()) {
            return Optional.empty();
        }
        Reservation reservation = JSON.decode(reply.asBytes());
        if (reservation.state() == State.CANCELLED || reservation.state() == State.EXPIRED) {
            soldOut.forget(reservation.item()); // Our own next call must not race the notice.
        }
        return Optional.of(reservation);
    }

    @Override
    public int available(String item) {
        int units = redis.eval(AVAILABLE, keys, channels, Arguments.id("item", item))
                .asInt();
        if (units > 0) {
            soldOut.forget(item);
        }
        return units;
    }

    @Override
    public MessageQueue<Reservation> orders() {
        return orders;
    }

    @Override
    public void delete() {
        List<String> items;
        do {
            items = redis.call("HKEYS", offers).asStrings();
        } while (!redis.eval(DELETE, keysWith(items), channels).asBoolean());
        items.forEach(soldOut::forget);
    }

    @Override
    public void leave() {
        salesOf(redis).remove(name, this);
        expiry.close();
        soldOut.close();
    }

    private List<Key> keysWith(List<String> items) {
        List<Key> all = new ArrayList<>(keys);
        items.forEach(item -> all.add(offers.child("requests", item)));
        return all;
    }

    private void expireOverdue() {
        boolean more = true;
        while (more) {
            more = redis.eval(EXPIRE, keys, channels).asBoolean();
        }
    }
}
