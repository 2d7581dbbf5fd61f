package dev.cinnabar.toolkit.limit;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Sends equal requests that overlap as one call. The first goes out alone; those that come while a call is in flight
 * wait for it and then go together. So a hot subject costs the server one script per round trip, however many threads ask.
 */
final class Combiner<K> {
    private static final Batch NOBODY = new Batch();

    private final Redis redis;
    private final Call<K> call;

    /** For each key with a call in flight, the requests that will follow it. A batch changes only inside the map's lock. */
    private final Map<K, Batch> following = new ConcurrentHashMap<>();

    /** Makes one call for so many requests. */
    interface Call<K> {
        Reply run(Redis redis, K key, int requests);

        CompletableFuture<Reply> send(Redis redis, K key, int requests);
    }

    /** The reply to a call for {@code requests} requests, and which of them is the caller's. */
    record Share(Reply reply, int index, int requests) {}

    private static final class Batch {
        final CompletableFuture<Reply> reply = new CompletableFuture<>();
        int size;
        final long startNanos = System.nanoTime();
    }

    /** What one caller's update of the map found. */
    private static final class Place {
        @Nullable
        Batch batch;

        int index;
    }

    Combiner(Redis redis, Call<K> call) {
        this.redis = redis;
        this.call = call;
    }

    Lazy<Share> request(K key) {
        return Lazy.step(() -> leads(key) ? runAlone(key) : Redis.await(() -> join(key)), () -> join(key));
    }

    private boolean leads(K key) {
        return following.putIfAbsent(key, NOBODY) == null;
    }

    private Share runAlone(K key) {
        Reply reply;
        try {
            reply = call.run(redis, key, 1);
        } catch (RuntimeException | Error e) {
            sendFollowers(key, e);
            throw e;
        }
        sendFollowers(key, null);
        return new Share(reply, 0, 1);
    }

    private CompletableFuture<Share> join(K key) {
        Place place = new Place();
        following.compute(key, (unused, known) -> {
            if (known == null) {
                return NOBODY;
            }
            Batch batch = known.equals(NOBODY) ? new Batch() : known;
            place.batch = batch;
            place.index = batch.size++;
            return batch;
        });
        Batch joined = place.batch;
        return joined == null
                ? send(redis, key, 1).thenApply(reply -> new Share(reply, 0, 1))
                : joined.reply.thenApply(reply -> new Share(reply, place.index, joined.size));
    }

    private CompletableFuture<Reply> send(Redis view, K key, int requests) {
        CompletableFuture<Reply> reply;
        try {
            reply = call.send(view, key, requests);
        } catch (RuntimeException e) {
            reply = CompletableFuture.failedFuture(e);
        }
        return reply.whenComplete((ignored, failure) -> sendFollowers(key, failure));
    }

    private void sendFollowers(K key, @Nullable Throwable failure) {
        if (following.remove(key, NOBODY)) {
            return;
        }
        Batch batch = requireNonNull(failure == null ? following.put(key, NOBODY) : following.remove(key));
        if (failure != null) {
            batch.reply.completeExceptionally(
                    failure instanceof OutcomeUnknownException
                            ? new NotSentException("The request before this one got no reply", failure)
                            : failure);
            return;
        }
        // The time that they have waited counts towards their deadline.
        Redis hurried = redis.withTimeout(redis.timeout().minusNanos(System.nanoTime() - batch.startNanos));
        var unused = send(hurried, key, batch.size).whenComplete((reply, error) -> {
            if (error == null) {
                batch.reply.complete(reply);
            } else {
                batch.reply.completeExceptionally(error);
            }
        });
    }
}
