package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.BackgroundTask;
import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts gather in one hash, which a flush renames, reads, hands to the sink and deletes.
 *
 * <p>A failover or a restart can bring back amounts that the sink has had, and new ones then join them in the hash. So
 * the amounts that each primary took are a part of their own, whose number is fixed before any flush. The sink gets each
 * part as a batch, from a source that names that primary's term. It refuses the part that came back, and takes the new one.
 */
final class RedisWriteBehindCounters implements WriteBehindCounters {
    private static final Logger LOG = LoggerFactory.getLogger(RedisWriteBehindCounters.class);
    private static final Script ADD = Script.beside(
            RedisWriteBehindCounters.class, Script.NOW, Deduplication.LUA, "parts.lua", "add-pending.lua");
    private static final Script PENDING = script("pending.lua");
    private static final Script SEAL = script("seal.lua");
    private static final Script FINISH = script("finish.lua");
    private static final Script SET_ASIDE = script("set-aside.lua");
    private static final Script TAKE = Script.beside(RedisWriteBehindCounters.class, "take.lua");
    private static final int TERM_SIZE = 12;
    private static final int PART_SIZE = 28;

    private final Redis redis;
    private final Key pending;
    private final Key batch;
    private final Key lastNumber;
    private final Key aside;
    private final List<Key> keys;
    private final CountSink sink;
    private final BackgroundTask flusher;

    RedisWriteBehindCounters(Redis client, String name, Duration period, CountSink sink) {
        redis = client.refusingEviction("write-behind counters", false);
        pending = redis.keys("write-behind").key(name);
        batch = pending.child("batch");
        lastNumber = pending.child("number");
        aside = pending.child("set-aside");
        keys = List.of(pending, batch, lastNumber);
        this.sink = requireNonNull(sink);
        flusher = new BackgroundTask(redis, "flush the counters " + name, this::flush)
                .every(Arguments.positiveMillis("period", period));
    }

    private static Script script(String file) {
        return Script.beside(RedisWriteBehindCounters.class, "parts.lua", file);
    }

    @Override
    public void add(String id, long amount) {
        add(redis, keys, id, amount);
    }

    @Override
    public void add(String id, long amount, String requestId) {
        add(
                redis.withExpiringKeys(true),
                Deduplication.keys(Deduplication.scoped(id, requestId), pending, batch, lastNumber),
                id,
                amount);
    }

    private static void add(Redis view, List<Key> used, String id, long amount) {
        view.eval(ADD, used, Redis.PRIMARY_TERM, Arguments.id("id", id), amount);
    }

    @Override
    public long pending(String id) {
        return redis.lagTolerant().eval(PENDING, keys, Arguments.id("id", id)).asList().stream()
                .mapToLong(Reply::asLong)
                .sum();
    }

    @Override
    public Map<String, Long> setAside() {
        Map<String, Long> amounts = new TreeMap<>();
        read(aside).forEach((id, amount) -> amounts.put(id, Long.valueOf(amount)));
        return amounts;
    }

    @Override
    public long takeSetAside(String id) {
        return redis.eval(TAKE, aside, Arguments.id("id", id)).asLong();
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
            Map<String, String> fields = read(batch);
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

    private Map<String, String> read(Key hash) {
        Map<String, String> fields = new HashMap<>();
        String cursor = "0";
        do {
            Reply page = redis.call("HSCAN", hash, cursor, "COUNT", Arguments.MAX_BATCH);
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
            Map<String, Long> amounts = new TreeMap<>();
            fields.forEach((field, amount) -> {
                if (field.startsWith(term)) {
                    amounts.put(field.substring(TERM_SIZE), Long.valueOf(amount));
                }
            });
            long number = Long.parseLong(parts, at + TERM_SIZE, at + PART_SIZE, 10);
            try {
                writePart(parts, term, number, amounts);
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

    private void writePart(String parts, String term, long number, Map<String, Long> amounts) throws Exception {
        while (true) {
            try {
                sink.write(pending + "@" + term, number, new TreeMap<>(amounts));
                return;
            } catch (CountsRefusedException e) {
                List<String> refused =
                        e.ids().stream().filter(amounts::containsKey).toList();
                if (refused.isEmpty()) {
                    throw e;
                }
                for (List<String> ids : Arguments.batches(refused)) {
                    long moved = redis.eval(SET_ASIDE, List.of(pending, batch, lastNumber, aside), parts, term, ids)
                            .asLong();
                    redis.metrics().counter("counts.set.aside").add(moved);
                }
                LOG.warn(
                        "The sink refused the counts of {} ids, such as {}. They are set aside in {}",
                        refused.size(),
                        refused.get(0),
                        aside,
                        e.getCause());
                refused.forEach(amounts::remove);
            }
        }
    }

    @Override
    public void close() {
        flusher.close();
    }
}
