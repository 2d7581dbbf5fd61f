package dev.cinnabar.toolkit.queue;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.internal.Entries;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.WorkSource;
import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import dev.cinnabar.toolkit.queue.Disposition.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's threads; {@link Dispatcher} says how they share the work. */
final class QueueWorker<T> implements Worker, WorkSource {
    private static final Logger LOG = LoggerFactory.getLogger(QueueWorker.class);
    private static final Script EXCHANGE = Script.beside(QueueWorker.class, Script.NOW, "enqueue.lua", "exchange.lua");
    private static final int MAX_REASON_LENGTH = 1000;

    private final Redis redis;
    private final QueueKeys keys;
    private final List<Key> allKeys;
    private final Codec<T> codec;
    private final WorkerSettings settings;
    private final Handler<List<Message<T>>> handler;
    private final Dispatcher dispatcher;
    private final List<Thread> handlerThreads = new ArrayList<>();
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private final Metrics meters;
    private final LongAdder handled;
    private final LongAdder retried;
    private final LongAdder buried;
    private volatile boolean failing;

    QueueWorker(
            Redis redis, QueueKeys keys, Codec<T> codec, WorkerSettings settings, Handler<List<Message<T>>> handler) {
        this.redis = redis;
        this.keys = keys;
        this.codec = codec;
        this.settings = settings;
        this.handler = handler;
        allKeys = keys.all();
        dispatcher = new Dispatcher(settings, System::nanoTime, this::send);
        meters = redis.metrics().scope();
        handled = counter(meters, keys, "handled");
        retried = counter(meters, keys, "retried");
        buried = counter(meters, keys, "dead");
    }

    private static LongAdder counter(Metrics meters, QueueKeys keys, String outcome) {
        return meters.counter("queue.messages", "queue", keys.name(), "outcome", outcome);
    }

    Worker start() {
        if (redis.isStopping()) {
            meters.close();
            throw new NotSentException("The client is closed", null);
        }
        for (int number = 1; number <= settings.concurrency(); number++) {
            Thread thread = new Thread(this::runHandler, "cinnabar-queue-" + keys.name() + "-" + number);
            thread.setDaemon(true);
            handlerThreads.add(thread);
        }
        Registration gauges = QueueGauges.of(redis).includeForWorker(keys);
        Producer producer = Producer.of(redis);
        Registration ownSends = producer.wakeOnSend(keys, dispatcher);
        Subscription wakeUps = redis.subscribe(keys.channel(), new Subscription.Listener() {
            @Override
            public boolean handleAtOnce(byte[] message) {
                onMessage(message);
                return true;
            }

            @Override
            public void onMessage(byte[] message) {
                if (!producer.isOwn(message)) {
                    dispatcher.wake();
                }
            }

            @Override
            public void onLive() {
                dispatcher.wake();
            }
        });
        Registration registration = redis.addWorkSource(this);
        if (redis.isStopping()) {
            stop(); // The client began to close just now, and may have missed this worker.
        }
        Thread timer = new Thread(
                () -> {
                    try (wakeUps) {
                        dispatcher.runTimer();
                    } finally {
                        handlerThreads.forEach(Thread::interrupt);
                        ownSends.cancel();
                        gauges.cancel();
                        registration.cancel();
                        meters.close();
                        stopped.complete(true);
                    }
                },
                "cinnabar-queue-" + keys.name());
        timer.setDaemon(false);
        handlerThreads.forEach(Thread::start);
        timer.start();
        return this;
    }

    private void send(Dispatcher.Exchange exchange) {
        var unused = CompletableFuture.completedFuture(exchange)
                .thenCompose(this::call)
                .thenAccept(reply -> receive(exchange, reply))
                .exceptionally(failure -> {
                    if (!failing && !redis.isClosed()) {
                        LOG.warn("The worker of queue {} is waiting for Redis: {}", keys.name(), failure.getMessage());
                    }
                    failing = true;
                    dispatcher.failed(exchange);
                    return null;
                });
    }

    private CompletableFuture<Reply> call(Dispatcher.Exchange exchange) {
        List<byte[]> acks = new ArrayList<>();
        List<Object[]> others = new ArrayList<>();
        for (Disposition disposition : exchange.dispositions()) {
            if (disposition.verb() == Verb.ACK) {
                acks.add(disposition.delivery().receipt);
            } else {
                others.add(
                        new Object[] {disposition.verb().name(), disposition.delivery().receipt, disposition.detail()});
            }
        }
        return redis.evalAsync(
                EXCHANGE,
                allKeys,
                keys.channel(),
                redis.newRequestId(),
                exchange.wanted(),
                settings.visibilityMillis(),
                settings.maxAttempts(),
                acks.size(),
                acks,
                others);
    }

    private void receive(Dispatcher.Exchange exchange, Reply reply) {
        failing = false;
        List<Delivery> deliveries = new ArrayList<>();
        long now = System.nanoTime();
        for (int at = 0; at < reply.get(1).size(); at++) {
            Reply payload = reply.get(2).get(at);
            deliveries.add(
                    new Delivery(reply.get(1).get(at).asBytes(), payload.isNil() ? null : payload.asBytes(), now));
        }
        dispatcher.answered(exchange, deliveries, reply.get(0).asLong());
    }

    private void runHandler() {
        for (List<Delivery> batch = dispatcher.nextBatch(); !batch.isEmpty(); batch = dispatcher.nextBatch()) {
            long start = System.nanoTime();
            List<Disposition> outcomes = handle(batch);
            Thread.interrupted(); // A flag that one job left must not fail the next.
            dispatcher.finish(outcomes, System.nanoTime() - start);
        }
    }

    private List<Disposition> handle(List<Delivery> batch) {
        List<Disposition> outcomes = new ArrayList<>(batch.size());
        List<Delivery> readable = new ArrayList<>(batch.size());
        List<Message<T>> messages = new ArrayList<>(batch.size());
        for (Delivery delivery : batch) {
            try {
                T value = Entries.decodeMessage(codec, requireNonNull(delivery.payload, "Its payload was deleted"));
                messages.add(new Message<>(delivery.id, value, delivery.attempt));
                readable.add(delivery);
            } catch (Throwable e) {
                outcomes.add(bury(delivery, e));
            }
        }
        try {
            if (!messages.isEmpty()) {
                Traces.handle(redis, keys, messages, handler);
            }
            handled.add(readable.size());
            readable.forEach(delivery -> outcomes.add(new Disposition(Verb.ACK, delivery)));
        } catch (Throwable e) {
            LOG.warn("The handler of queue {} failed at attempt {}", keys.name(), readable.get(0).attempt, e);
            readable.forEach(delivery ->
                    outcomes.add(delivery.attempt >= settings.maxAttempts() ? bury(delivery, e) : retry(delivery)));
        }
        return outcomes;
    }

    private Disposition retry(Delivery delivery) {
        retried.increment();
        return new Disposition(Verb.RETRY, delivery, Long.toString(settings.backoffMillis(delivery.attempt)));
    }

    private Disposition bury(Delivery delivery, Throwable cause) {
        buried.increment();
        String text = cause.toString();
        String reason = text.substring(0, Math.min(text.length(), MAX_REASON_LENGTH));
        LOG.warn("A message of queue {} is now a dead letter: {}", keys.name(), reason);
        return new Disposition(Verb.BURY, delivery, reason);
    }

    @Override
    public void pause() {
        dispatcher.setPaused(true);
    }

    @Override
    public void resume() {
        dispatcher.setPaused(false);
    }

    @Override
    public void stop() {
        dispatcher.stop();
    }

    @Override
    public void awaitHandlers(long limitNanos) {
        if (!handlerThreads.contains(Thread.currentThread()) && !Threads.awaitUpTo(stopped, limitNanos)) {
            dispatcher.giveUp();
            Redis.await(stopped);
        }
    }

    @Override
    public void close() {
        stop();
        awaitHandlers(Long.MAX_VALUE);
    }
}
