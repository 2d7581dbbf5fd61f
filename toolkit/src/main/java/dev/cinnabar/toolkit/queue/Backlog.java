package dev.cinnabar.toolkit.queue;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.metrics.Inventory;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads one queue's depth, and the age of its oldest message.
 *
 * <p>A queue stores no time of sending. A client whose meters are read puts it in the ids that it generates, which gives
 * the exact age. For other messages the age is counted from when a reading first saw them, so it is a lower bound.
 */
final class Backlog {
    private static final Script DEPTH = Script.beside(Backlog.class, Script.NOW, "counts.lua", "depth.lua");
    private static final Pattern STAMPED = Pattern.compile("@([0-9a-z]{1,10})\\.[\\w-]{16}\\.[0-9a-z]+~[0-9a-f]+");
    private static final int MAX_SIGHTINGS = 64;

    private final Redis redis;
    private final QueueKeys keys;

    /** Of the ready list's tail, oldest first. */
    private final List<Sighting> tails = new ArrayList<>();

    private Sighting head = new Sighting("", 0);

    private record Sighting(String id, long atMillis) {}

    Backlog(Redis redis, QueueKeys keys) {
        this.redis = redis;
        this.keys = keys;
    }

    /** Puts the time in a generated id, if a gauge or the console may ask for the message's age. */
    static String stamp(Redis redis, String id) {
        return redis.metrics().isWatched()
                ? '@' + Long.toString(redis.clock().millis(), Character.MAX_RADIX) + '.' + id
                : id;
    }

    /** Readings must not overlap. The reply is for {@link #interpret}. */
    CompletableFuture<Reply> ask() {
        return redis.evalAsync(
                DEPTH, keys.all(), tails.stream().map(Sighting::id).toList());
    }

    Inventory.Queue interpret(Reply reply) {
        long now = redis.clock().millis();
        long oldestAt = now - reply.get(1).asLong();
        if (reply.get(2).isNil()) {
            tails.clear();
            head = new Sighting("", 0);
        } else {
            tails.subList(0, reply.get(4).asInt()).clear();
            if (!reply.get(3).isNil()) {
                noteTail(new Sighting(reply.get(3).asString(), now));
            }
            oldestAt = Math.min(oldestAt, sentAt(reply.get(2).asString(), now));
        }
        Reply counts = reply.get(0);
        return new Inventory.Queue(
                keys.name(),
                counts.get(0).asLong(),
                counts.get(1).asLong(),
                counts.get(2).asLong(),
                counts.get(3).asLong(),
                now - oldestAt);
    }

    private long sentAt(String headId, long now) {
        Matcher stamp = STAMPED.matcher(headId);
        if (stamp.matches()) {
            return Long.parseLong(stamp.group(1), Character.MAX_RADIX);
        }
        if (!head.id.equals(headId)) {
            head = new Sighting(headId, now);
        }
        return tails.isEmpty() ? head.atMillis : Math.min(head.atMillis, tails.get(0).atMillis);
    }

    private void noteTail(Sighting tail) {
        if (tails.isEmpty() || !tails.get(tails.size() - 1).id.equals(tail.id)) {
            tails.add(tail);
        }
        if (tails.size() > MAX_SIGHTINGS) {
            // Dropping the one between the closest neighbours keeps them spread over the whole backlog.
            int crowded = 1;
            for (int at = 2; at < tails.size() - 1; at++) {
                crowded = gapAround(at) < gapAround(crowded) ? at : crowded;
            }
            tails.remove(crowded);
        }
    }

    private long gapAround(int at) {
        return tails.get(at + 1).atMillis - tails.get(at - 1).atMillis;
    }
}
