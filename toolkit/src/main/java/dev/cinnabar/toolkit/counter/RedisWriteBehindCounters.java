package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Chore;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.Once;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Counts gather in one hash, which a flush renames, reads, hands to the sink and deletes.
 *
 * <p>A failover or a restart can bring back amounts that the sink has had, and new ones then join them in the hash. So
 * the amounts that each primary took are a part of their own, whose number is fixed before any flush. The sink gets each
 * part as a batch, from a source that names that primary's term. It refuses the part that came back, and takes the new one.
 */
final class RedisWriteBehindCounters implements WriteBehindCounters {
    private static final Script ADD =
            Script.beside(RedisWriteBehindCounters.class, Script.NOW, Once.LUA, "parts.lua", "add-pending.lua");
    private static final Script PENDING = script("pending.lua");
    private static final Script SEAL = script("seal.lua");
    private static final Script FINISH = script("finish.lua");
    private static final int TERM_SIZE = 12;
    private static final int PART_SIZE = 28;

    private final Redis redis;
    private final Key pending;
    private final Key batch;
    private final Key lastNumber;
    private final List<Key> keys;
    private final CountSink sink;
    private final Chore flusher;

    RedisWriteBehindCounters(Redis client, String name, Duration period, CountSink sink) {
        redis = client.refusingEviction("write-behind counters", false);
        pending = redis.keys("write-behind").key(name);
        batch = pending.child("batch");
        lastNumber = pending.child("number");
        keys = List.of(pending, batch, lastNumber);
        this.sink = requireNonNull(sink);
        flusher = new Chore(redis, "flush the counters " + name, this::flush)
                .every(Arguments.positiveMillis("period", period));
    }

    private static Script script(String file) {
        return Script.beside(RedisWriteBehindCounters.class, "parts.lua", file);
    }

    @Override
    public void add(String id, long amount) {
        add(keys, id, amount);
    }

    @Override
    public void add(String id, long amount, String requestId) {
        add(Once.keys(Once.scoped(id, requestId), pending, batch, lastNumber), id, amount);
    }

    private void add(List<Key> used, String id, long amount) {
        redis.eval(ADD, used, Redis.PRIMARY_TERM, Arguments.id("id", id), amount);
    }

    @Override
    public long pending(String id) {
        return redis.lagTolerant().eval(PENDING, keys, Arguments.id("id", id)).asList().stream()
                .mapToLong(Reply::asLong)
                .sum();
    }

    @Override
    public void flush() {
        // The first batch may have been sealed before this call; the second cannot have been.
        for (int done = 0; done < 2; ) {
            Reply sealed = redis.eval(SEAL, keys);
            if (sealed.isNil()) {
                return;
            }
            String parts = sealed.get(0).asString();
            Map<String, String> fields = readBatch();
            if (!parts.equals(partsOfBatch())) {
                done++; // Another instance has written it.
            } else if (fields.size() == sealed.get(1).asLong()) { // Otherwise a failover upset the cursor.
                write(parts, fields);
                done += sealed.get(2).asBoolean() ? 2 : 1;
            }
        }
    }

    private String partsOfBatch() {
        Reply parts = redis.call("HGET", batch, "");
        return parts.isNil() ? "" : parts.asString();
    }

    private Map<String, String> readBatch() {
        Map<String, String> fields = new HashMap<>();
        String cursor = "0";
        do {
            Reply page = redis.call("HSCAN", batch, cursor, "COUNT", Arguments.MAX_BATCH);
            cursor = page.get(0).asString();
            List<String> pairs = page.get(1).asStrings();
            for (int at = 0; at < pairs.size(); at += 2) {
                fields.put(pairs.get(at), pairs.get(at + 1));
            }
        } while (!cursor.equals("0"));
        return fields;
    }

    private void write(String parts, Map<String, String> fields) {
        for (int at = 0; at < parts.length(); at += PART_SIZE) {
            String term = parts.substring(at, at + TERM_SIZE);
            SortedMap<String, Long> amounts = new TreeMap<>();
            fields.forEach((field, amount) -> {
                if (field.startsWith(term)) {
                    amounts.put(field.substring(TERM_SIZE), Long.valueOf(amount));
                }
            });
            try {
                sink.write(pending + "@" + term, Long.parseLong(parts, at + TERM_SIZE, at + PART_SIZE, 10), amounts);
            } catch (Exception e) {
                if (e instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
                throw new CinnabarException(
                        "The sink did not take the counts of " + pending + ", which stay in Redis: " + e, e);
            }
        }
        redis.eval(FINISH, keys, parts);
    }

    @Override
    public void close() {
        flusher.close();
    }
}
