package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.ServerErrorException;
import dev.cinnabar.toolkit.TypeOf;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.QueueObserver;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Observes sends and handlers, and carries a trace from the one to the other.
 *
 * <p>A message has no room for headers, since its payload belongs to the user's codec and workers of any version must read
 * it. So a traced message has a key beside it, {@code <queue>:trace:<id>}, with its headers as JSON. The worker deletes it
 * after success. It also expires, in case the worker does not trace, and may be evicted: that only breaks the trace in two.
 */
final class Traces {
    private static final Logger LOG = LoggerFactory.getLogger(Traces.class);
    private static final long LIFE_MILLIS = Duration.ofHours(1).toMillis();

    /** Loaded only by a client that traces. */
    private static final class Json {
        static final Codec<Map<String, String>> HEADERS = Codec.json(new TypeOf<Map<String, String>>() {});
    }

    private Traces() {}

    /** The span begins at once, so the result must be run. */
    static <R> Lazy<R> send(Redis redis, QueueKeys queue, List<String> ids, long delayMillis, Supplier<Lazy<R>> send) {
        QueueObserver observer = redis.metrics().observer();
        if (observer == null) {
            return send.get();
        }
        Map<String, String> headers = new HashMap<>();
        QueueObserver.Span span = observer.sending(queue.name(), headers);
        return Lazy.defer(() -> {
                    Lazy<R> sending =
                            send.get(); // It encodes values, which the caller may change once it has the stage.
                    return headers.isEmpty()
                            ? sending
                            : store(redis, queue, ids, headers, delayMillis).then(stored -> sending);
                })
                .andFinally((sent, failure) -> {
                    if (failure != null) {
                        span.failed(failure);
                    }
                    span.close();
                    return Lazy.done();
                });
    }

    /** The send waits for this, or else a worker could look for the headers too soon. */
    private static Lazy<Void> store(
            Redis redis, QueueKeys queue, List<String> ids, Map<String, String> headers, long delayMillis) {
        return Lazy.forEach(
                        Arguments.batches(ids),
                        batch -> Redis.lazily(() -> storeAsync(redis, queue, batch, headers, delayMillis)))
                .recover(
                        UnavailableException.class,
                        e -> Lazy.failed(new NotSentException("The message was not sent: " + e.getMessage(), e)))
                .recover(ServerErrorException.class, e -> {
                    LOG.debug("A message of queue {} goes without its trace", queue.name(), e);
                    return Lazy.done();
                });
    }

    /**
     * For messages that an outbox will send from another thread, whose own trace will then not replace this one. It does not
     * wait or fail, since an outbox takes messages while Redis is down.
     */
    static void create(Redis redis, QueueKeys queue, List<String> ids, long delayMillis) {
        QueueObserver observer = redis.metrics().observer();
        if (observer != null) {
            Map<String, String> headers = new HashMap<>();
            observer.creating(queue.name(), headers).close();
            if (!headers.isEmpty()) {
                var unused = storeAsync(redis, queue, ids, headers, delayMillis);
            }
        }
    }

    /** A repeated send leaves the headers of the first. */
    private static CompletableFuture<Void> storeAsync(
            Redis redis, QueueKeys queue, List<String> ids, Map<String, String> headers, long delayMillis) {
        byte[] json = Json.HEADERS.encode(headers);
        long lifeMillis = LIFE_MILLIS + Math.max(0, delayMillis);
        return CompletableFuture.allOf(ids.stream()
                .map(id -> redis.callAsync("SET", keyOf(queue, id), json, "NX", "PX", lifeMillis))
                .toArray(CompletableFuture<?>[]::new));
    }

    static <T> void handle(Redis redis, QueueKeys queue, List<Message<T>> messages, Handler<List<Message<T>>> handler)
            throws Exception {
        QueueObserver observer = redis.metrics().observer();
        if (observer == null) {
            handler.handle(messages);
            return;
        }
        Headers headers =
                new Headers(redis, queue, messages.stream().map(Message::id).toList());
        try (QueueObserver.Span span = observer.processing(queue.name(), headers)) {
            try {
                handler.handle(messages);
            } catch (Exception | Error e) {
                span.failed(e);
                throw e;
            }
        }
        headers.delete();
    }

    private static Key keyOf(QueueKeys queue, String id) {
        return queue.messages().child("trace", id);
    }

    /** Those of a handler's one message, read when first asked for. Several messages have no one trace to continue. */
    private static final class Headers implements Supplier<Map<String, String>> {
        private final Redis redis;
        private final QueueKeys queue;
        private final List<String> ids;
        private @Nullable Map<String, String> known;

        Headers(Redis redis, QueueKeys queue, List<String> ids) {
            this.redis = redis;
            this.queue = queue;
            this.ids = ids;
        }

        @Override
        public Map<String, String> get() {
            if (known == null) {
                known = ids.size() == 1 ? read() : Map.of();
            }
            return known;
        }

        private Map<String, String> read() {
            try {
                Reply stored = redis.call("GET", keyOf(queue, ids.get(0)));
                return stored.isNil() ? Map.of() : Json.HEADERS.decode(stored.asBytes());
            } catch (CinnabarException e) {
                LOG.debug("A message of queue {} is handled without its trace", queue.name(), e);
                return Map.of();
            }
        }

        void delete() {
            if (known != null && (ids.size() > 1 || !known.isEmpty())) {
                List<Key> keys = ids.stream().map(id -> keyOf(queue, id)).toList();
                var unused = redis.callAsync("UNLINK", keys.get(0), keys.subList(1, keys.size()));
            }
        }
    }
}
