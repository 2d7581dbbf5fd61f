package dev.cinnabar.toolkit.queue;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.cinnabar.toolkit.internal.Confirmation;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A client's sends of messages without an id of the user's. Each is an entry of the ready list that carries its payload,
 * so a send is a plain RPUSH, which costs the server a tenth of a script.
 *
 * <p>Workers sleep only on an empty list, so only a send that finds it empty owes them a notice. If the last one did, the
 * notice leaves with the send and does not wait for the reply. The client's own workers are woken directly, so that their
 * call follows in the same round trip, and if that takes all that was sent no notice is owed.
 * Should a notice be lost or come too soon, a worker's regular look finds the message.
 */
final class Producer {
    private static final Script SEARCH = Script.beside(Producer.class, "search.lua");
    private static final Script PUSH = Script.beside(Producer.class, "enqueue.lua", "push.lua");
    private static final int PAGE = 256;
    private static final int HINTS = 1024;

    private final Redis redis;
    private final byte[] notice;
    private final Map<Key, List<Dispatcher>> dispatchers = new ConcurrentHashMap<>();

    /** By a queue's hash, whether its last send found others waiting. It is only a hint, so it is not synchronised. */
    private final boolean[] hadBacklog = new boolean[HINTS];

    private Producer(Redis redis) {
        this.redis = redis;
        notice = redis.clientId().getBytes(US_ASCII);
    }

    static Producer of(Redis redis) {
        return redis.shared(Producer.class, () -> new Producer(redis));
    }

    /** The id names its queue, so that one which is passed on to another queue is not searched for there. */
    String newId(QueueKeys queue) {
        return redis.newRequestId() + markOf(queue);
    }

    private static String markOf(QueueKeys queue) {
        return '~' + Integer.toHexString(queue.name().hashCode());
    }

    Lazy<Boolean> isWaiting(QueueKeys queue, String id) {
        return search(queue, id, "FIND");
    }

    boolean withdraw(QueueKeys queue, String id) {
        return search(queue, id, "REMOVE").await();
    }

    /** Goes through the ready list from its end, a page at a time. Pages overlap, since withdrawals shift the entries. */
    private Lazy<Boolean> search(QueueKeys queue, String id, String verb) {
        return id.endsWith(markOf(queue)) ? search(queue, entry(id, new byte[0]), verb, 0) : Lazy.of(false);
    }

    private Lazy<Boolean> search(QueueKeys queue, byte[] start, String verb, long skipped) {
        return redis.evalLazily(SEARCH, List.of(queue.ready()), verb, start, -skipped - PAGE, -skipped - 1)
                .then(found -> found.isNil()
                        ? search(queue, start, verb, skipped + PAGE - PAGE / 8)
                        : Lazy.of(found.asBoolean()));
    }

    /** {@code =<id> <payload>}, for an id that has no space. */
    static byte[] entry(String id, byte[] payload) {
        return ByteBuffer.allocate(id.length() + 2 + payload.length)
                .put((byte) '=')
                .put(id.getBytes(US_ASCII))
                .put((byte) ' ')
                .put(payload)
                .array();
    }

    Lazy<?> send(QueueKeys queue, Confirmation confirmation, List<byte[]> entries) {
        if (confirmation.replicas() > 0) {
            return redis.evalConfirmedLazily(
                    confirmation, reply -> true, PUSH, List.of(queue.ready()), queue.channel(), entries);
        }
        return Redis.lazily(() -> push(queue, entries));
    }

    private CompletableFuture<Reply> push(QueueKeys queue, List<byte[]> entries) {
        CompletableFuture<Reply> pushed = redis.callAsync("RPUSH", queue.ready(), entries);
        int askedFor = 0;
        for (Dispatcher dispatcher : dispatchers.getOrDefault(queue.channel(), List.of())) {
            askedFor += dispatcher.wake();
        }
        int hint = queue.channel().hashCode() & (HINTS - 1);
        boolean takenHere = askedFor >= entries.size();
        boolean announced = !takenHere && !hadBacklog[hint];
        if (announced) {
            announce(queue);
        }
        return pushed.thenApply(length -> {
            boolean wasEmpty = length.asLong() == entries.size();
            hadBacklog[hint] = !wasEmpty;
            if (wasEmpty && !announced && !takenHere) {
                announce(queue);
            }
            return length;
        });
    }

    private void announce(QueueKeys queue) {
        var unused = redis.callAsync("PUBLISH", queue.channel(), (Object) notice);
    }

    boolean isOwn(byte[] received) {
        return Arrays.equals(received, notice);
    }

    Registration wakeOnSend(QueueKeys queue, Dispatcher dispatcher) {
        dispatchers.merge(
                queue.channel(),
                List.of(dispatcher),
                (old, added) -> Stream.concat(old.stream(), added.stream()).toList());
        return () -> dispatchers.computeIfPresent(queue.channel(), (channel, old) -> {
            List<Dispatcher> rest =
                    old.stream().filter(other -> !other.equals(dispatcher)).toList();
            return rest.isEmpty() ? null : rest;
        });
    }
}
