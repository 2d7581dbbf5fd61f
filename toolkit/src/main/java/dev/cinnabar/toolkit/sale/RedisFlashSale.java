package dev.cinnabar.toolkit.sale;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.Reservation.State;
import dev.cinnabar.toolkit.sale.ReserveResult.Status;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

final class RedisFlashSale implements FlashSale {
    private static final Logger LOG = LoggerFactory.getLogger(RedisFlashSale.class);
    private static final String ENQUEUE = "/dev/cinnabar/toolkit/queue/enqueue.lua";
    private static final Script OFFER = script("offer.lua");
    private static final Script RESERVE = Script.beside(
            RedisFlashSale.class, Script.NOW, ENQUEUE, "sale.lua", "take.lua", "states.lua", "reserve.lua");
    private static final Script SETTLE = script("settle.lua");
    private static final Script EXPIRE = script("expire.lua");
    private static final Script AVAILABLE = script("available.lua");
    private static final Script SOLD_OUT = script("sold-out.lua");
    private static final Script DELETE = script("delete.lua");
    private static final Codec<Reservation> JSON = Codec.json(Reservation.class);
    private static final Lazy<Answer> NONE_LEFT = Lazy.of(refusal(Status.SOLD_OUT));

    private final Redis redis;
    private final String name;
    private final Key offers;
    private final List<Key> keys;
    private final List<Key> channels;

    private final Confirmation confirmation;

    /** That of each sale which the client has not left, by name. */
    private final Map<String, Maintenance> maintained;

    private final Redis client;

    private static final class OfClient {
        final Map<String, Maintenance> maintained = new ConcurrentHashMap<>();
    }

    static FlashSale of(Redis client, String name) {
        return maintainedBy(client)
                .computeIfAbsent(name, unused -> {
                    RedisFlashSale sale = new RedisFlashSale(client, name, Confirmation.NONE);
                    return new Maintenance(sale, sale.redis, name, sale.channels.get(0), sale::expireOverdue);
                })
                .sale;
    }

    private static Map<String, Maintenance> maintainedBy(Redis client) {
        return client.shared(OfClient.class, OfClient::new).maintained;
    }

    private RedisFlashSale(Redis client, String name, Confirmation confirmation) {
        this.client = client;
        this.confirmation = confirmation;
        redis = client.refusingEviction("flash sales", false);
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
        maintained = maintainedBy(client);
    }

    private void forgetSoldOut(String item) {
        Maintenance maintenance = maintained.get(name);
        if (maintenance != null) {
            maintenance.soldOut.forget(item);
        }
    }

    private static Script script(String file) {
        return Script.beside(RedisFlashSale.class, Script.NOW, ENQUEUE, "sale.lua", "states.lua", file);
    }

    @Override
    public FlashSale confirmedBy(int replicas, Duration wait) {
        return new RedisFlashSale(client, name, Confirmation.of(replicas, wait));
    }

    @Override
    public void offer(String item, Offer offer) {
        var unused = of(client, name); // The client may have left.
        redis.evalConfirmed(
                confirmation, reply -> true, OFFER, keys, channels, Arguments.id("item", item), offer.stored());
        forgetSoldOut(item);
    }

    @Override
    public ReserveResult reserve(String item, String buyer, int quantity, String requestId) {
        return reserving(item, buyer, quantity, requestId).await().result();
    }

    @Override
    public CompletionStage<ReserveResult> reserveAsync(String item, String buyer, int quantity, String requestId) {
        AtomicBoolean isNew = new AtomicBoolean();
        Lazy<ReserveResult> reserving = Lazy.defer(() -> reserving(item, buyer, quantity, requestId))
                .map(answer -> {
                    isNew.set(answer.isNew());
                    return answer.result();
                });
        return redis.start(reserving, unwanted -> {
            if (isNew.get()) {
                // If this fails, the reservation expires.
                var unused = redis.start(settling(requestId, State.CANCELLED.name()));
            }
        });
    }

    /** @param isNew whether this very call made a reservation, as a repeat does not */
    private record Answer(ReserveResult result, boolean isNew) {}

    private Lazy<Answer> reserving(String item, String buyer, int quantity, String requestId) {
        Arguments.id("item", item);
        Arguments.id("buyer", buyer);
        Arguments.positive("quantity", quantity);
        int fingerprint = SoldOutItems.fingerprint(Arguments.id("requestId", requestId));
        Maintenance maintenance = maintained.get(name);
        if (maintenance != null && maintenance.soldOut.refuses(item, fingerprint)) {
            maintenance.refusedLocally.increment();
            return NONE_LEFT;
        }
        List<Key> itemKeys = keysWith(List.of(item));
        byte[] mark = ByteBuffer.allocate(Integer.BYTES).putInt(fingerprint).array();
        Lazy<Reply> request = redis.evalConfirmedLazily(
                confirmation,
                reply -> reply.isInteger() || reply.isArray(),
                RESERVE,
                itemKeys,
                channels,
                item,
                buyer,
                quantity,
                requestId,
                mark,
                jsonUpToExpiry(requestId, item, buyer, quantity));
        return untilAnswered(request).then(reply -> {
            if (reply.isInteger()) {
                Reservation made = new Reservation(requestId, item, buyer, quantity, State.RESERVED, reply.asLong());
                return Lazy.of(new Answer(new ReserveResult(Status.RESERVED, Optional.of(made)), true));
            } else if (reply.isArray()) {
                return Lazy.of(new Answer(resultOf(reply, item, buyer, quantity), false));
            }
            Status status = Status.valueOf(reply.asString());
            Lazy<Void> learning = status == Status.SOLD_OUT && maintenance != null
                    ? maintenance.soldOut.learn(item, redis.evalLazily(SOLD_OUT, itemKeys, channels, item))
                    : Lazy.done();
            return learning.map(learnt -> refusal(status));
        });
    }

    /** A new {@link Reservation}'s JSON without its last value. Writing it here spares the server's one thread. */
    private static String jsonUpToExpiry(String id, String item, String buyer, int quantity) {
        return "{\"id\":" + quoted(id) + ",\"item\":" + quoted(item) + ",\"buyer\":" + quoted(buyer) + ",\"quantity\":"
                + quantity + ",\"state\":\"RESERVED\",\"expiresAtMillis\":";
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder(text.length() + 2).append('"');
        for (int at = 0; at < text.length(); at++) {
            char next = text.charAt(at);
            if (next < ' ' || next == '"' || next == '\\') {
                json.append("\\u").append(HexFormat.of().toHexDigits(next));
            } else {
                json.append(next);
            }
        }
        return json.append('"').toString();
    }

    private static Lazy<Reply> untilAnswered(Lazy<Reply> request) {
        return request.then(reply -> reply.isNil() ? untilAnswered(request) : Lazy.of(reply));
    }

    private static Answer refusal(Status status) {
        return new Answer(new ReserveResult(status, Optional.empty()), false);
    }

    private static ReserveResult resultOf(Reply reply, String item, String buyer, int quantity) {
        Reservation reservation = JSON.decode(reply.get(0).asBytes());
        if (!reservation.item().equals(item)
                || !reservation.buyer().equals(buyer)
                || reservation.quantity() != quantity) {
            throw new IllegalArgumentException("The request id was already used for another item, buyer or quantity");
        }
        Status status = switch (reservation.state()) {
            case RESERVED, CONFIRMED -> Status.RESERVED;
            case CANCELLED -> Status.CANCELLED;
            case EXPIRED -> Status.EXPIRED;
        };
        return new ReserveResult(status, Optional.of(reservation));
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
        return settling(reservationId).await();
    }

    private boolean moveTo(State state, String reservationId) {
        return settling(reservationId, state.name())
                .await()
                .filter(found -> found.state() == state)
                .isPresent();
    }

    private Lazy<Optional<Reservation>> settling(String reservationId, String... state) {
        return redis.evalConfirmedLazily(
                        state.length == 0 ? Confirmation.NONE : confirmation,
                        Reply::asBoolean,
                        SETTLE,
                        keys,
                        channels,
                        Arguments.id("reservationId", reservationId),
                        state)
                .map(this::settled);
    }

    private Optional<Reservation> settled(Reply reply) {
        if (reply.isNil()) {
            return Optional.empty();
        }
        Reservation reservation = JSON.decode(reply.asBytes());
        if (reservation.state() == State.CANCELLED || reservation.state() == State.EXPIRED) {
            forgetSoldOut(reservation.item()); // Our own next call must not race the notice.
        }
        return Optional.of(reservation);
    }

    @Override
    public int available(String item) {
        int units = redis.eval(AVAILABLE, keys, channels, Arguments.id("item", item))
                .asInt();
        if (units > 0) {
            forgetSoldOut(item);
        }
        return units;
    }

    @Override
    public MessageQueue<Reservation> orders() {
        return MessageQueue.of(client, name, JSON);
    }

    @Override
    public void delete() {
        Reply dropped;
        do {
            dropped = redis.eval(DELETE, keysWith(redis.call("HKEYS", offers).asStrings()), channels);
        } while (dropped.isNil());
        if (dropped.asLong() > 0) {
            LOG.info("Sale {} was deleted with its {} order events, which no worker has asked for", name, dropped);
        }
        leave();
    }

    @Override
    public void leave() {
        Maintenance maintenance = maintained.remove(name);
        if (maintenance != null) {
            maintenance.close();
        }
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
