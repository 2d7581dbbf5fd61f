package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.KeySpace;
import dev.cinnabar.toolkit.internal.PrimaryChange;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The level in Redis. Keys are spread over 64 buckets, each in one Cluster slot with its own bookkeeping. So a hit is a
 * plain MGET of the entry and its bucket, and clearing or invalidating a tag is 64 short scripts whatever the cache holds.
 */
final class RedisLevel {
    static final int BUCKETS = 64;
    private static final Script OPEN = script("open.lua");
    private static final Script ACQUIRE = script("acquire.lua");
    private static final Script FILL = storingScript("fill.lua");
    private static final Script RELEASE = script("release.lua");
    private static final Script PUT = storingScript("put.lua");
    private static final Script INVALIDATE = script("invalidate.lua");
    private static final Script INVALIDATE_TAG = script("invalidate-tag.lua");
    private static final Script CLEAR = script("clear.lua");
    private static final int MAX_KEYS_PER_SCRIPT = 128;
    private static final byte[] NOTHING = {'-'};

    /** Lua copies and hashes every string that it is given, which above this size costs more than another command. */
    private static final int MAX_BYTES_THROUGH_LUA = 16 << 10;

    private static final long UPLOAD_LIFE_MILLIS = 60_000;

    /** A reading that is further behind than this means that the server's clock has changed. */
    private static final long SLOWEST_REPLY_MICROS = 50_000;

    final Key channel;
    final long sender = ThreadLocalRandom.current().nextLong();
    private final Redis redis;
    private final long leaseMicros;
    private final Bucket[] buckets = new Bucket[BUCKETS];
    private volatile boolean storesLargeValues;

    /** An entry that is not known to be void, and the server's time when it was read. */
    record Sighting(@Nullable Stored entry, long nowMicros) {}

    /** The right to fill an entry, as long as the lease's token stands and its tags were not invalidated after the stamp. */
    record Grant(Stored.Lease lease, long tagStamp) {}

    /** The answer to asking for a lease. It is outdated if the key was written after the caller's view was taken. */
    record Verdict(Sighting sighting, @Nullable Grant grant, boolean outdated) {}

    /** What a script that stores an entry is given. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Delivery(List<Key> keys, byte[] body) {}

    /** The server's clock showed at least {@code serverMicros} at {@code localNanos}. */
    private record ClockReading(long serverMicros, long localNanos) {
        /** Allows the two clocks to drift by 0.1%. */
        long atLeast(long nanos) {
            return at(nanos) - Math.abs(nanos - localNanos) / 1_000_000;
        }

        long at(long nanos) {
            return serverMicros + (nanos - localNanos) / 1000;
        }
    }

    private final class Bucket {
        final Key state;
        final List<Key> keys;
        volatile @Nullable ClockReading clock;

        Bucket(Key state) {
            this.state = state;
            keys = List.of(state, state.child("writes"), state.child("older-writes"), state.child("tags"));
        }

        Key entry(String id) {
            return state.child("e", id);
        }

        List<Key> keysWith(String id) {
            return List.of(state, keys.get(1), keys.get(2), keys.get(3), entry(id));
        }

        CompletableFuture<Reply> run(Script script, List<Key> used, Object... args) {
            return redis.evalAsync(script, used, Redis.PRIMARY_TERM, nonce(), args)
                    .thenApply(this::readClock);
        }

        Reply readClock(Reply reply) {
            ClockReading fresh = new ClockReading(reply.get(0).asLong(), System.nanoTime());
            ClockReading old = clock;
            // A reply that was slow understates the time, which would make writes seem to overlap.
            long behind = old == null ? 0 : old.atLeast(fresh.localNanos) - fresh.serverMicros;
            if (behind <= 0 || behind > SLOWEST_REPLY_MICROS) {
                clock = fresh;
            }
            return reply;
        }

        /** A server time that is no later than the moment, and the moment's age. */
        List<Long> describe(Moment moment) {
            long age = (System.nanoTime() - moment.nanos) / 1000;
            ClockReading reading = clock;
            return reading == null
                    ? List.of(Long.MAX_VALUE, age + CacheSettings.micros(redis.timeout()))
                    : List.of(reading.atLeast(moment.nanos), age);
        }

        Sighting sight(Reply entry, Reply bucket, byte[] term) {
            ClockReading reading = clock;
            return reading == null
                    ? new Sighting(null, 0)
                    : new Sighting(Stored.ifCurrent(entry, bucket, term), reading.at(System.nanoTime()));
        }
    }

    RedisLevel(Redis redis, CacheSettings settings) {
        this.redis = redis;
        leaseMicros = CacheSettings.micros(settings.loadLease());
        KeySpace keys = redis.keys("cache");
        channel = keys.channel(keys.key(settings.name()));
        Arrays.setAll(buckets, number -> new Bucket(keys.key(settings.name(), Integer.toString(number))));
    }

    private static Script script(String file) {
        return Script.beside(RedisLevel.class, "bucket.lua", file);
    }

    private static Script storingScript(String file) {
        return Script.beside(RedisLevel.class, "bucket.lua", "store.lua", file);
    }

    private static byte[] nonce() {
        return ByteBuffer.allocate(8)
                .putLong(ThreadLocalRandom.current().nextLong() | 1)
                .array();
    }

    /** Names the calling thread, whose writes are in order. */
    private byte[] writer() {
        return ByteBuffer.allocate(8)
                .putLong(sender + Thread.currentThread().getId())
                .array();
    }

    /** The top six bits of a Fibonacci hash. This is a stored format. */
    private Bucket bucketOf(String id) {
        return buckets[(id.hashCode() * 0x9E3779B9) >>> 26];
    }

    CompletableFuture<?> open() {
        return onEveryBucket(OPEN);
    }

    private CompletableFuture<?> onEveryBucket(Script script, Object... args) {
        return CompletableFuture.allOf(Arrays.stream(buckets)
                .map(bucket -> bucket.run(script, bucket.keys, args))
                .toArray(CompletableFuture[]::new));
    }

    /** Reads in one round trip. */
    List<Sighting> read(List<String> ids) {
        if (ids.size() == 1) {
            Bucket bucket = bucketOf(ids.get(0));
            Redis.InTerm answer = redis.callInTerm("MGET", bucket.state, bucket.entry(ids.get(0)));
            return List.of(bucket.sight(answer.reply().get(1), answer.reply().get(0), answer.term()));
        }
        boolean sharded = redis.isSharded();
        Map<Bucket, List<Integer>> groups = new HashMap<>();
        for (int index = 0; index < ids.size(); index++) {
            groups.computeIfAbsent(sharded ? bucketOf(ids.get(index)) : buckets[0], unused -> new ArrayList<>())
                    .add(index);
        }
        Sighting[] found = new Sighting[ids.size()];
        Redis.await(CompletableFuture.allOf(groups.values().stream()
                .map(group -> readGroup(ids, group, found))
                .toArray(CompletableFuture[]::new)));
        return Arrays.asList(found);
    }

    private CompletableFuture<?> readGroup(List<String> ids, List<Integer> group, Sighting[] found) {
        List<Key> keys = new ArrayList<>();
        group.forEach(index -> keys.add(bucketOf(ids.get(index)).entry(ids.get(index))));
        Map<Bucket, Integer> places = new HashMap<>();
        for (int index : group) {
            Bucket bucket = bucketOf(ids.get(index));
            if (places.putIfAbsent(bucket, keys.size()) == null) {
                keys.add(bucket.state);
            }
        }
        return redis.callInTermAsync("MGET", keys.get(0), keys.subList(1, keys.size()))
                .thenAccept(answer -> {
                    for (int place = 0; place < group.size(); place++) {
                        Bucket bucket = bucketOf(ids.get(group.get(place)));
                        found[group.get(place)] = bucket.sight(
                                answer.reply().get(place),
                                answer.reply().get(requireNonNull(places.get(bucket))),
                                answer.term());
                    }
                });
    }

    /** With {@code wanted} false it only settles whether the entry is valid. An unreadable entry is treated as missing. */
    CompletableFuture<Verdict> acquire(String id, boolean wanted, @Nullable Stored unreadable, @Nullable Moment since) {
        Bucket bucket = bucketOf(id);
        return bucket.run(
                        ACQUIRE,
                        bucket.keysWith(id),
                        wanted ? leaseMicros : 0,
                        unreadable == null ? NOTHING : unreadable.identity(),
                        since == null ? List.of() : bucket.describe(since))
                .thenApply(reply -> new Verdict(
                        new Sighting(
                                reply.get(2).isNil()
                                        ? null
                                        : new Stored(reply.get(2).asBytes()),
                                reply.get(0).asLong()),
                        reply.get(1).asInt() == 1
                                ? new Grant(
                                        Stored.Lease.read(reply.get(3).asBytes(), 0),
                                        reply.get(4).asLong())
                                : null,
                        reply.get(1).asInt() == 2));
    }

    CompletableFuture<Boolean> stillLeased(String id, Stored.Lease lease) {
        return redis.callAsync(
                        "GETRANGE", bucketOf(id).entry(id), Stored.LEASE_AT, Stored.LEASE_AT + Stored.LEASE_BYTES - 1)
                .thenApply(reply -> Arrays.equals(reply.asBytes(), lease.bytes()));
    }

    /** Whether the last value that was stored here was too large to pass through a script cheaply. */
    boolean storesLargeValues() {
        return storesLargeValues;
    }

    /**
     * A large body goes ahead to a key of its own, in the same round trip, and the script renames that. If the upload
     * fails or comes late, the script does not find it and stores nothing.
     */
    private Delivery deliver(Bucket bucket, String id, byte[] body) {
        boolean large = body.length > MAX_BYTES_THROUGH_LUA;
        storesLargeValues = large;
        if (!large) {
            return new Delivery(bucket.keysWith(id), body);
        }
        Key upload = bucket.state.child("upload", redis.newRequestId());
        var unused = redis.callAsync("SET", upload, body, "PX", UPLOAD_LIFE_MILLIS);
        List<Key> keys = new ArrayList<>(bucket.keysWith(id));
        keys.add(upload);
        return new Delivery(keys, new Stored(body).withoutValue());
    }

    CompletableFuture<Boolean> fill(String id, Grant grant, byte[] body, CacheSettings.Life life) {
        Bucket bucket = bucketOf(id);
        Delivery delivery = deliver(bucket, id, body);
        return bucket.run(
                        FILL,
                        delivery.keys,
                        grant.lease.bytes(),
                        grant.tagStamp,
                        delivery.body,
                        life.refreshIn(),
                        life.expireIn(),
                        life.keepFor())
                .thenApply(reply -> reply.get(1).asBoolean());
    }

    CompletableFuture<?> release(String id, Grant grant) {
        Bucket bucket = bucketOf(id);
        return bucket.run(RELEASE, bucket.keysWith(id), grant.lease.bytes());
    }

    /** Returns whether the value was stored; if not, the key was invalidated. */
    boolean put(String id, byte[] body, CacheSettings.Life life, Moment since, boolean sinceIsExact) {
        Bucket bucket = bucketOf(id);
        Delivery delivery = deliver(bucket, id, body);
        Reply reply = redis.eval(
                PUT,
                delivery.keys,
                Redis.PRIMARY_TERM,
                nonce(),
                writer(),
                channel,
                Notice.ofPut(sender, id, life.refreshIn()),
                delivery.body,
                life.refreshIn(),
                life.expireIn(),
                life.keepFor(),
                bucket.describe(since),
                sinceIsExact ? 1 : 0);
        return bucket.readClock(reply).get(1).asBoolean();
    }

    /** Returns each target's outcome, in order. The keys of a bucket share a script and a notice. */
    List<CompletableFuture<?>> invalidate(List<Target> targets) {
        Map<Bucket, List<Target>> keys = new HashMap<>();
        Map<Target, CompletableFuture<?>> outcomes = new HashMap<>();
        for (Target target : targets) {
            if (target.kind() == Target.Kind.KEY) {
                keys.computeIfAbsent(bucketOf(target.text()), unused -> new ArrayList<>())
                        .add(target);
            } else {
                outcomes.put(target, invalidateTogether(List.of(target)));
            }
        }
        for (List<Target> ofBucket : keys.values()) {
            for (List<Target> group : Arguments.batches(ofBucket, MAX_KEYS_PER_SCRIPT)) {
                CompletableFuture<?> outcome = invalidateTogether(group);
                group.forEach(target -> outcomes.put(target, outcome));
            }
        }
        return targets.stream().<CompletableFuture<?>>map(outcomes::get).toList();
    }

    /** The group is keys of one bucket, or one wider target. */
    private CompletableFuture<?> invalidateTogether(List<Target> group) {
        Target target = group.get(0);
        return switch (target.kind()) {
            case KEY -> {
                Bucket bucket = bucketOf(target.text());
                List<Key> keys = new ArrayList<>(bucket.keys);
                group.forEach(key -> keys.add(bucket.entry(key.text())));
                yield bucket.run(INVALIDATE, keys, writer(), channel, Notice.ofInvalidation(sender, group));
            }
            case TAG -> announce(target, onEveryBucket(INVALIDATE_TAG, target.text()));
            case BUCKET -> {
                Bucket bucket = buckets[Integer.parseInt(target.text())];
                yield announce(target, bucket.run(CLEAR, bucket.keys, writer()));
            }
            case EVERYTHING -> announce(target, onEveryBucket(CLEAR, (Object) writer()));
        };
    }

    /** The notice goes last, or its receivers could read the old value again from a bucket that is not done. */
    private CompletableFuture<?> announce(Target target, CompletableFuture<?> work) {
        return work.thenCompose(
                done -> redis.callAsync("PUBLISH", channel, (Object) Notice.ofInvalidation(sender, List.of(target))));
    }

    List<Target> bucketsAffectedBy(PrimaryChange change) {
        return IntStream.range(0, BUCKETS)
                .filter(number -> change.affects(buckets[number].state))
                .mapToObj(number -> new Target(Target.Kind.BUCKET, Integer.toString(number)))
                .toList();
    }
}
