package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.TransactionSupport;
import dev.cinnabar.toolkit.internal.TransactionSupport.Outgoing;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

final class RedisMessageQueue<T> implements MessageQueue<T> {
    private static final Script SCHEDULE =
            Script.beside(RedisMessageQueue.class, Script.NOW, "enqueue.lua", "schedule.lua");
    private static final Script CANCEL = Script.beside(RedisMessageQueue.class, "cancel.lua");

    private static final Script DEAD_LETTERS = Script.beside(RedisMessageQueue.class, "dead-letters.lua");
    private static final Script UNBURY = Script.beside(RedisMessageQueue.class, "enqueue.lua", "unbury.lua");
    private static final Script SIZE = Script.beside(RedisMessageQueue.class, Script.NOW, "counts.lua", "size.lua");

    private final Redis redis;
    private final QueueKeys keys;
    private final Producer producer;
    private final QueueGauges gauges;
    private final Codec<T> codec;
    private final long windowMillis;
    private final Confirmation confirmation;

    /** The slot stays empty in a view that ignores transactions. */
    private final TransactionSupport.Slot transactions;

    RedisMessageQueue(Redis client, String name, Codec<T> codec) {
        this(
                client.refusingEviction("queues", false),
                QueueKeys.of(client, name),
                codec,
                Duration.ofMinutes(10).toMillis(),
                Confirmation.NONE,
                TransactionSupport.Slot.of(client));
        gauges.include(keys);
    }

    private RedisMessageQueue(
            Redis redis,
            QueueKeys keys,
            Codec<T> codec,
            long windowMillis,
            Confirmation confirmation,
            TransactionSupport.Slot transactions) {
        this.redis = redis;
        this.keys = keys;
        this.codec = codec;
        this.windowMillis = windowMillis;
        this.confirmation = confirmation;
        this.transactions = transactions;
        producer = Producer.of(redis);
        gauges = QueueGauges.of(redis);
    }

    @Override
    public MessageQueue<T> deduplicatingFor(Duration window) {
        return new RedisMessageQueue<>(
                redis, keys, codec, Arguments.millis("window", window), confirmation, transactions);
    }

    @Override
    public MessageQueue<T> confirmedBy(int replicas, Duration wait) {
        return new RedisMessageQueue<>(redis, keys, codec, windowMillis, Confirmation.of(replicas, wait), transactions);
    }

    @Override
    public MessageQueue<T> immediate() {
        return immediate(codec);
    }

    private <V> RedisMessageQueue<V> immediate(Codec<V> values) {
        return new RedisMessageQueue<>(redis, keys, values, windowMillis, confirmation, new TransactionSupport.Slot());
    }

    private List<String> sendAtCommit(TransactionSupport transaction, Collection<? extends T> values) {
        List<Outgoing> messages = new ArrayList<>();
        for (T value : values) {
            // An outbox sends by id, and an id of the queue's own would be searched for in the whole ready list.
            messages.add(outgoing(transaction.hasOutbox() ? redis.newRequestId() : newId(), value, 0, 0));
        }
        List<String> ids = messages.stream().map(Outgoing::id).toList();
        if (transaction.hasOutbox()) {
            Traces.create(redis, keys, ids, 0);
        }
        transaction.send(
                messages,
                wanted -> push(
                        wanted.stream().map(Outgoing::id).toList(),
                        wanted.stream()
                                .map(message -> Producer.entry(message.id(), message.payload()))
                                .toList()));
        return ids;
    }

    private Outgoing outgoing(String id, T value, long delayMillis, long earliestMillis) {
        return new Outgoing(
                keys.name(), id, codec.encode(value), delayMillis, earliestMillis, windowMillis, confirmation);
    }

    @Override
    public String send(T value) {
        return push(value).await();
    }

    @Override
    public CompletionStage<String> sendAsync(T value) {
        return redis.start(Lazy.defer(() -> push(value)));
    }

    private Lazy<String> push(T value) {
        TransactionSupport transaction = transactions.ifOpen();
        if (transaction != null) {
            return Lazy.of(
                    sendAtCommit(transaction, Collections.singletonList(value)).get(0));
        }
        String id = newId();
        return observed(
                List.of(id),
                0,
                () -> producer.send(keys, confirmation, List.of(Producer.entry(id, codec.encode(value))))
                        .map(sent -> id));
    }

    private String newId() {
        return Backlog.stamp(redis, producer.newId(keys));
    }

    private <R> Lazy<R> observed(List<String> ids, long dueInMillis, Supplier<Lazy<R>> send) {
        if (redis.metrics().isWatched()) {
            gauges.include(keys);
        }
        return Traces.send(redis, keys, ids, dueInMillis, send);
    }

    @Override
    public List<String> sendAll(Collection<? extends T> values) {
        TransactionSupport transaction = transactions.ifOpen();
        if (transaction != null) {
            return sendAtCommit(transaction, values);
        }
        List<String> ids = new ArrayList<>();
        List<byte[]> entries = new ArrayList<>();
        for (T value : values) {
            String id = newId();
            ids.add(id);
            entries.add(Producer.entry(id, codec.encode(value)));
        }
        push(ids, entries);
        return ids;
    }

    private void push(List<String> ids, List<byte[]> entries) {
        observed(
                        ids,
                        0,
                        () -> Lazy.forEach(
                                Arguments.batches(entries), batch -> producer.send(keys, confirmation, batch)))
                .await();
    }

    @Override
    public boolean send(String id, T value) {
        return schedule(id, value, 0, 0).await();
    }

    @Override
    public boolean send(String id, T value, Duration delay) {
        return schedule(id, value, Arguments.millis("delay", delay), 0).await();
    }

    @Override
    public boolean send(String id, T value, Instant due) {
        return schedule(id, value, 0, due.plusNanos(999_999).toEpochMilli()).await();
    }

    @Override
    public CompletionStage<Boolean> sendAsync(String id, T value) {
        return redis.start(Lazy.defer(() -> schedule(id, value, 0, 0)));
    }

    @Override
    public CompletionStage<Boolean> sendAsync(String id, T value, Duration delay) {
        return redis.start(Lazy.defer(() -> schedule(id, value, Arguments.millis("delay", delay), 0)));
    }

    private Lazy<Boolean> schedule(String id, T value, long delayMillis, long earliestMillis) {
        long dueInMillis = earliestMillis > 0 ? earliestMillis - redis.clock().millis() : delayMillis;
        TransactionSupport transaction = transactions.ifOpen();
        if (transaction != null) {
            if (transaction.hasOutbox()) {
                Traces.create(redis, keys, List.of(Arguments.id("id", id)), dueInMillis);
            }
            transaction.send(
                    List.of(outgoing(Arguments.id("id", id), value, delayMillis, earliestMillis)),
                    wanted -> wanted.forEach(message -> immediate(Codec.bytes())
                            .schedule(id, message.payload(), delayMillis, earliestMillis)
                            .await()));
            return Lazy.of(true);
        }
        return observed(
                List.of(Arguments.id("id", id)), dueInMillis, () -> store(id, value, delayMillis, earliestMillis));
    }

    private Lazy<Boolean> store(String id, T value, long delayMillis, long earliestMillis) {
        Lazy<Reply> store = redis.evalConfirmedLazily(
                confirmation,
                reply -> true,
                SCHEDULE,
                keys.forScheduling(),
                keys.channel(),
                id,
                codec.encode(value),
                delayMillis,
                earliestMillis,
                windowMillis);
        // A message only moves from the list to the hash, so looking in this order cannot miss it.
        return producer.isWaiting(keys, id).then(waiting -> waiting ? Lazy.of(false) : store.map(Reply::asBoolean));
    }

    @Override
    public boolean cancel(String id) {
        Arguments.id("id", id);
        TransactionSupport support = transactions.get();
        boolean unsent = support != null && support.withdraw(keys.name(), id);
        return redis.eval(CANCEL, keys.forScheduling(), id).asBoolean() || unsent || producer.withdraw(keys, id);
    }

    @Override
    public WorkerBuilder<T> worker() {
        return new QueueWorkerBuilder<>(redis, keys, codec);
    }

    @Override
    public Size size() {
        Reply counts = redis.eval(SIZE, keys.all());
        return new Size(
                counts.get(0).asLong(),
                counts.get(1).asLong(),
                counts.get(2).asLong(),
                counts.get(3).asLong());
    }

    @Override
    public List<DeadLetter> deadLetters(long offset, int count) {
        List<DeadLetter> letters = new ArrayList<>();
        for (Reply letter : redis.eval(DEAD_LETTERS, keys.all(), offset, Arguments.lastOfPage(offset, count))
                .asList()) {
            letters.add(new DeadLetter(
                    letter.get(0).asString(),
                    letter.get(4).asBytes(),
                    letter.get(2).asInt(),
                    letter.get(3).asString(),
                    Instant.ofEpochMilli(letter.get(1).asLong())));
        }
        return letters;
    }

    @Override
    public boolean replay(String id) {
        return unbury("REPLAY", List.of(Arguments.id("id", id))) == 1;
    }

    @Override
    public long replayAll() {
        return unburyAll("REPLAY");
    }

    @Override
    public long discardAll() {
        return unburyAll("DISCARD");
    }

    private long unburyAll(String verb) {
        long found = 0;
        for (long left = size().dead(); left > 0; left -= Arguments.MAX_BATCH) {
            found += unbury(
                    verb,
                    redis.call("ZRANGE", keys.dead(), 0, Math.min(left, Arguments.MAX_BATCH) - 1)
                            .asStrings());
        }
        return found;
    }

    @Override
    public boolean discard(String id) {
        return unbury("DISCARD", List.of(Arguments.id("id", id))) == 1;
    }

    private long unbury(String verb, List<String> ids) {
        return redis.eval(UNBURY, keys.all(), keys.channel(), verb, ids).asLong();
    }
}
