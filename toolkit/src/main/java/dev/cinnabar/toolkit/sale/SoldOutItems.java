package dev.cinnabar.toolkit.sale;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.connection.Subscription;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The items that this client knows to be sold out.
 *
 * <p>A mark is placed before the server is asked, and any later return of stock is published and removes it. It counts
 * only while the subscription has had no gap. It carries a fingerprint of each request that reserved the item, because a
 * winner who repeats a request, on any instance, must get the reservation and not a refusal.
 */
final class SoldOutItems {
    private final Map<String, Mark> marks = new ConcurrentHashMap<>();
    private final Subscription returns;

    private static final class Mark {
        final long epoch;
        volatile int @Nullable [] sortedWinners;

        Mark(long epoch) {
            this.epoch = epoch;
        }
    }

    SoldOutItems(Redis redis, Key channel) {
        returns = redis.subscribe(channel, item -> marks.remove(new String(item, UTF_8)));
    }

    /** A stored format. */
    static int fingerprint(String requestId) {
        CRC32C checksum = new CRC32C();
        checksum.update(requestId.getBytes(UTF_8));
        return (int) checksum.getValue();
    }

    boolean refuses(String item, int fingerprint) {
        Mark mark = marks.get(item);
        int[] winners = mark == null || mark.epoch != returns.epoch() ? null : mark.sortedWinners;
        return winners != null && Arrays.binarySearch(winners, fingerprint) < 0;
    }

    /** Marks the item, unless another thread is at it. The query answers nil if the item is not sold out after all. */
    Lazy<Void> learn(String item, Lazy<Reply> winnersQuery) {
        Mark mark = new Mark(returns.epoch());
        if (!returns.isLive()
                || marks.merge(item, mark, (old, fresh) -> old.epoch == fresh.epoch ? old : fresh) != mark) {
            return Lazy.done();
        }
        return winnersQuery
                .then(reply -> {
                    note(item, mark, reply);
                    return Lazy.done();
                })
                .recover(CinnabarException.class, failure -> {
                    forget(item); // The buyer has an answer already, and the next one tries again.
                    return Lazy.done();
                });
    }

    private void note(String item, Mark mark, Reply reply) {
        if (reply.isNil()) {
            forget(item);
            return;
        }
        int[] winners = new int[reply.asBytes().length / Integer.BYTES];
        ByteBuffer.wrap(reply.asBytes()).asIntBuffer().get(winners);
        Arrays.sort(winners);
        mark.sortedWinners = winners;
    }

    void forget(String item) {
        marks.remove(item);
    }

    /** Nothing is refused from now on. */
    void close() {
        returns.close();
        marks.clear();
    }
}
