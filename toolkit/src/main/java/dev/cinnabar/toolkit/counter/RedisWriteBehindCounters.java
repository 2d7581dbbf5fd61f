package dev.cinnabar.toolkit.counter;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Chore;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.Once;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.time.Duration;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

final class RedisWriteBehindCounters implements WriteBehindCounters {
    private static final Script ADD = Script.beside(RedisWriteBehindCounters.class, Once.LUA, "add-pending.lua");
    private static final Script PENDING = Script.beside(RedisWriteBehindCounters.class, "pending.lua");
    private static final Script SEAL =
            Script.beside(RedisWriteBehindCounters.class, "/dev/cinnabar/toolkit/internal/now.lua", "seal.lua");
    private static final Script FINISH = Script.beside(RedisWriteBehindCounters.class, "finish.lua");
    private static final Duration REPLICA_WAIT = Duration.ofMillis(250);

    private final Redis redis;
    private final Key pending;
    private final Key batch;
    private final Key number;
    private final List<Key> keys;
    private final CountSink sink;
    private final Chore flusher;

    RedisWriteBehindCounters(Redis client, String name, Duration period, CountSink sink) {
        redis = client.refusingEviction("write-behind counters", false);
        pending = redis.keys("write-behind").key(name);
        batch = pending.child("batch");
        number = pending.child("number");
        keys = List.of(pending, batch, number);
        this.sink = requireNonNull(sink);
        flusher =
                new Chore(redis, "flush the counters " + name, Arguments.positiveMillis("period", period), this::flush);
    }

    @Override
    public void add(String id, long amount) {
        redis.call("HINCRBY", pending, Arguments.id("id", id), amount);
    }

    @Override
    public void add(String id, long amount, String requestId) {
        redis.eval(
                ADD,
                Once.keys(id.length() + ":" + id + ":" + requireNonNull(requestId), pending),
                Arguments.id("id", id),
                amount);
    }

    @Override
    public long pending(String id) {
        Reply amounts = redis.lagTolerant().eval(PENDING, keys, Arguments.id("id", id));
        return amounts.get(0).asLong() + amounts.get(1).asLong();
    }

    @Override
    public void flush() {
        // A failover that forgot a batch's sealing would count it again, so a replica gets the chance to see it first.
        int replicas = redis.health().mode() == Health.Mode.STANDALONE ? 0 : 1;
        // The first batch may have been sealed before this call; the second cannot have been.
        for (int round = 0; round < 2 && redis.call("EXISTS", pending, batch).asBoolean(); round++) {
            Reply sealed =
                    redis.evalConfirmed(replicas, REPLICA_WAIT, SEAL, keys).reply();
            if (sealed.isNil()) {
                return;
            }
            write(sealed.get(0).asLong());
            if (sealed.get(1).asBoolean()) {
                return;
            }
        }
    }

    private void write(long batchNumber) {
        long size = redis.call("HLEN", batch).asLong();
        SortedMap<String, Long> amounts = new TreeMap<>();
        String cursor = "0";
        do {
            Reply page = redis.call("HSCAN", batch, cursor, "COUNT", Arguments.MAX_BATCH);
            cursor = page.get(0).asString();
            List<Reply> fields = page.get(1).asList();
            for (int at = 0; at < fields.size(); at += 2) {
                amounts.put(fields.get(at).asString(), fields.get(at + 1).asLong());
            }
        } while (!cursor.equals("0"));
        // Another instance may have finished the batch meanwhile, or a failover may have upset the cursor.
        Reply current = redis.call("GET", number);
        if (size == 0 || amounts.size() != size || current.isNil() || current.asLong() != batchNumber) {
            return;
        }
        try {
            sink.write(pending.toString(), batchNumber, amounts);
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new CinnabarException(
                    "The sink did not take the counts of " + pending + ", which stay in Redis: " + e, e);
        }
        redis.eval(FINISH, keys, batchNumber);
    }

    @Override
    public void close() {
        flusher.close();
    }
}
