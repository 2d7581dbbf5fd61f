package dev.cinnabar.toolkit.cache;

import static java.util.stream.Collectors.groupingBy;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.connection.PrimaryChange;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.key.KeySpace;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The level in Redis. Keys are spread over 64 buckets, each in one Cluster slot with its own bookkeeping. So a hit is a
 * plain MGET of the entry and its bucket, and clearing or invalidating a tag is 64 short scripts whatever the cache holds.
 * A bucket has no keys until it is first used.
 *
 * <pre>
 * {name|bucket}     the primary's term, the current generation, and the time of the last tag invalidation
 *   :e:key          an entry, as {@link Stored} describes it
 *   :writes         a hash of when keys were last written and by whom, continued in :older-writes
 *   :tags           a sorted set of when tags were last invalidated
 *   :upload:id      an entry above 16 kB, until the script that follows it renames it
 * {name}            the channel of each {@link Notice}
 * </pre>
 */
final class RedisLevel {
    static final int BUCKETS = 64;
    private static final Script CLOCK = script("clock.lua");
    private static final Script ACQUIRE = script("acquire.lua");
    private static final Script FILL = storingScript("fill.lua");
    private static final Script RELEASE = script("release.lua");
    private static final Script PUT = storingScript("put.lua");
    private static final Script INVALIDATE = script("invalidate.lua");
    private static final Script INVALIDATE_TAG = script("invalidate-tag.lua");
    private static final Script CLEAR = script("clear.lua");
    private static final Script ANNOUNCE = Script.beside(RedisLevel.class, "announce.lua");
    private static final int MAX_KEYS_PER_SCRIPT = 128;
    private static final byte[] NOTHING = {'-'};

    /** Lua copies and hashes every string that it is given, which above this size costs more than another command. */
    private static final int MAX_BYTES_THROUGH_LUA = 16 << 10;

    private static final long UPLOAD_LIFE_MILLIS = 60_000;

    final Key channel;
    final long sender = ThreadLocalRandom.current().nextLong();
    private final Redis redis;
    private final KeySpace keySpace;
    private final String storedName;
    private final long leaseMicros;
    private final Bucket[] buckets = new Bucket[BUCKETS];
    private volatile boolean storesLargeValues;

    /** An entry that is not known to be void, and the server's time when it was read. */
    record Observed(@Nullable Stored entry, long nowMicros) {}

    /** The right to fill an entry, as long as the lease's token stands and its tags were not invalidated after the stamp. */
    record Grant(Stored.Lease lease, long tagStamp) {}

    /** The answer to asking for a lease. It is outdated if the key was written after the caller's view was taken. */
    record LeaseReply(Observed observed, @Nullable Grant grant, boolean outdated) {}

    /** What a script that stores an entry is given. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Delivery(List<Key> keys, byte[] body) {}

    enum PutMode {
        /** The moment is only the earliest at which the caller can have committed. */
        WITHIN_WINDOW,
        SINCE_MOMENT,
        IF_ABSENT
    }

    /** put.lua answers with these names. */
    enum PutOutcome {
        INVALIDATED,
        STORED,
        PRESENT
    }

    /** What is left to do of an invalidation, and why. */
    record Unconfirmed(List<Target> rest, CinnabarException cause) {}

    private final class Bucket {
        private final int number;

        /** Made at the first use. Threads that race make equal lists. */
        private @Nullable List<Key> keys;

        volatile @Nullable ServerClock clock;

        /** Whether the server's clock may have jumped since it was read. */
        volatile boolean clockIsSuspect;

        Bucket(int number) {
            this.number = number;
        }

        Key newState() {
            return keySpace.key(storedName, Integer.toString(number));
        }

        List<Key> keys() {
            List<Key> made = keys;
            if (made == null) {
                Key state = newState();
                made = List.of(state, state.child("writes"), state.child("older-writes"), state.child("tags"));
                keys = made;
            }
            return made;
        }

        Key state() {
            return keys().get(0);
        }

        Key entry(String id) {
            return state().child("e", id);
        }

        List<Key> keysWith(String id) {
            List<Key> own = keys();
            return List.of(own.get(0), own.get(1), own.get(2), own.get(3), entry(id));
        }

        CompletableFuture<Reply> run(Script script, List<Key> used, Object... args) {
            long askedNanos = System.nanoTime();
            return redis.evalAsync(script, used, Redis.PRIMARY_TERM, nonce(), args)
                    .thenApply(reply -> readClock(reply, askedNanos));
        }

        synchronized Reply readClock(Reply reply, long askedNanos) {
            ServerClock fresh = ServerClock.read(reply.get(0).asLong(), askedNanos, redis.nanoTime());
            ServerClock old = clock;
            clock = old == null ? fresh : old.then(fresh);
            clockIsSuspect = false;
            return reply;
        }

        /** The argument of {@code moment} in bucket.lua. */
        byte[] describe(Moment moment, boolean heardNoWrite) {
            if (heardNoWrite && !redis.hasSystemClock()) {
                // A test's clock stands still, which would make every earlier write seem to overlap.
                return Script.pack(Long.MAX_VALUE, 0, 1);
            }
            long age = (System.nanoTime() - moment.nanos) / 1000;
            long heard = heardNoWrite ? 1 : 0;
            ServerClock reading = clock;
            return reading == null
                    ? Script.pack(Long.MAX_VALUE, age + Expiry.micros(redis.timeout()), heard)
                    : Script.pack(reading.atLeast(moment.nanos), age, heard);
        }

        synchronized void adoptClock(@Nullable ServerClock reading) {
            if (clock == null) {
                clock = reading;
            }
            clockIsSuspect = false;
        }

        Observed observe(Redis.InTerm answer) {
            return observe(answer.reply().get(1), answer.reply().get(0), answer.term(), redis.nanoTime());
        }

        Observed observe(Reply entry, Reply bucket, byte[] term, long clientNanos) {
            ServerClock reading = clock;
            return reading == null || clockIsSuspect
                    ? new Observed(null, 0)
                    : new Observed(Stored.ifCurrent(entry, bucket, term), reading.atClientTime(clientNanos));
        }
    }

    RedisLevel(Redis redis, CacheSettings settings) {
        this.redis = redis;
        leaseMicros = Expiry.micros(settings.loadLease());
        keySpace = redis.keys("cache");
        storedName = settings.storedName();
        channel = keySpace.channel(keySpace.key(storedName));
        Arrays.setAll(buckets, Bucket::new);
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

    /** The times that {@code store} in store.lua takes. */
    private static byte[] pack(Expiry.Life life) {
        return Script.pack(life.refreshIn(), life.expireIn(), life.keepFor());
    }

    private byte[] writer(Caller caller) {
        return ByteBuffer.allocate(8).putLong(sender + caller.id()).array();
    }

    /** The top six bits of a Fibonacci hash. This is a stored format. */
    static int bucketNumber(String id) {
        return (id.hashCode() * 0x9E3779B9) >>> 26;
    }

    private Bucket bucketOf(String id) {
        return buckets[bucketNumber(id)];
    }

    /** Makes each bucket's next read ask the server for the time. */
    void forgetTime() {
        Arrays.stream(buckets).forEach(bucket -> bucket.clockIsSuspect = true);
    }

    /** Lets moments be judged from each bucket's first use on. Without shards, one reading serves all. */
    CompletableFuture<?> readClocks() {
        if (redis.isSharded()) {
            return CompletableFuture.allOf(Arrays.stream(buckets)
                    .map(bucket -> bucket.run(CLOCK, List.of(bucket.newState())))
                    .toArray(CompletableFuture[]::new));
        }
        return buckets[0]
                .run(CLOCK, List.of(buckets[0].newState()))
                .thenRun(() -> Arrays.stream(buckets).forEach(bucket -> bucket.adoptClock(buckets[0].clock)));
    }

    Lazy<Observed> read(String id) {
        Bucket bucket = bucketOf(id);
        return Lazy.step(
                () -> bucket.observe(redis.callInTerm("MGET", bucket.state(), bucket.entry(id))),
                () -> redis.callInTermAsync("MGET", bucket.state(), bucket.entry(id))
                        .thenApply(bucket::observe));
    }

    /** Sets the TTL of an entry that was just read, and does not wait. The times in its header still hold. */
    void keepFor(String id, long micros) {
        var unused = redis.callAsync("PEXPIRE", bucketOf(id).entry(id), Math.max(1, micros / 1000));
    }

    /** Divides reads into those that one command can make together. */
    List<List<Read>> groupByShard(List<Read> reads) {
        return redis.isSharded()
                ? List.copyOf(reads.stream()
                        .collect(groupingBy(read -> bucketNumber(read.id)))
                        .values())
                : List.of(reads);
    }

    /** One MGET of a group's entries, and after them of their buckets. */
    CompletableFuture<List<Observed>> read(List<Read> group) {
        List<Key> keys = new ArrayList<>(group.size() + Math.min(group.size(), BUCKETS));
        for (Read read : group) {
            keys.add(bucketOf(read.id).entry(read.id));
        }
        int[] places = new int[BUCKETS];
        for (Read read : group) {
            int number = bucketNumber(read.id);
            if (places[number] == 0) {
                places[number] = keys.size();
                keys.add(buckets[number].state());
            }
        }
        return redis.callInTermAsync("MGET", keys.get(0), keys.subList(1, keys.size()))
                .thenApply(answer -> {
                    List<Reply> values = answer.reply().asList();
                    long nanos = redis.nanoTime();
                    List<Observed> found = new ArrayList<>(group.size());
                    for (Read read : group) {
                        int number = bucketNumber(read.id);
                        found.add(buckets[number].observe(
                                values.get(found.size()), values.get(places[number]), answer.term(), nanos));
                    }
                    return found;
                });
    }

    /** With {@code wanted} false it only settles whether the entry is valid. An unreadable entry is treated as missing. */
    CompletableFuture<LeaseReply> acquire(
            String id, boolean wanted, @Nullable Stored unreadable, @Nullable Moment since, boolean heardNoWrite) {
        Bucket bucket = bucketOf(id);
        return bucket.run(
                        ACQUIRE,
                        bucket.keysWith(id),
                        wanted ? leaseMicros : 0,
                        unreadable == null ? NOTHING : unreadable.identity(),
                        since == null ? List.of() : bucket.describe(since, heardNoWrite))
                .thenApply(reply -> new LeaseReply(
                        new Observed(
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
        Key upload = bucket.state().child("upload", redis.newRequestId());
        var unused = redis.callAsync("SET", upload, body, "PX", UPLOAD_LIFE_MILLIS);
        List<Key> keys = new ArrayList<>(bucket.keysWith(id));
        keys.add(upload);
        return new Delivery(keys, new Stored(body).withoutValue());
    }

    CompletableFuture<Boolean> fill(String id, Grant grant, byte[] body, Expiry.Life life) {
        Bucket bucket = bucketOf(id);
        Delivery delivery = deliver(bucket, id, body);
        return bucket.run(FILL, delivery.keys, grant.lease.bytes(), grant.tagStamp, delivery.body, pack(life))
                .thenApply(reply -> reply.get(1).asBoolean());
    }

    CompletableFuture<?> release(String id, Grant grant, boolean gaveUp) {
        Bucket bucket = bucketOf(id);
        return bucket.run(RELEASE, bucket.keysWith(id), grant.lease.bytes(), gaveUp ? 1 : 0);
    }

    Lazy<PutOutcome> put(
            Caller caller, String id, byte[] body, Expiry.Life life, Moment since, PutMode mode, boolean heardNoWrite) {
        Bucket bucket = bucketOf(id);
        return Redis.lazily(() -> {
                    Delivery delivery = deliver(bucket, id, body);
                    return bucket.run(
                            PUT,
                            delivery.keys,
                            writer(caller),
                            channel,
                            Notice.ofPut(sender, id, life.localFor()),
                            delivery.body,
                            pack(life),
                            bucket.describe(since, heardNoWrite),
                            switch (mode) {
                                case WITHIN_WINDOW -> "window";
                                case SINCE_MOMENT -> "since";
                                case IF_ABSENT -> "absent";
                            });
                })
                .map(reply -> PutOutcome.valueOf(reply.get(1).asString()));
    }

    /** Returns each target's outcome, in order: empty if it is done. The keys of a bucket share a script and a notice. */
    List<CompletableFuture<Optional<Unconfirmed>>> invalidate(Caller caller, List<Target> targets) {
        Map<Bucket, List<Target>> keys = new HashMap<>();
        Map<Target, CompletableFuture<Optional<Unconfirmed>>> outcomes = new HashMap<>();
        for (Target target : targets) {
            if (target.kind() == Target.Kind.KEY) {
                keys.computeIfAbsent(bucketOf(target.text()), unused -> new ArrayList<>())
                        .add(target);
            } else {
                outcomes.put(target, invalidateBuckets(caller, target));
            }
        }
        keys.forEach((bucket, ofBucket) -> {
            for (List<Target> group : Arguments.batches(ofBucket, MAX_KEYS_PER_SCRIPT)) {
                List<Key> used = new ArrayList<>(bucket.keys());
                group.forEach(key -> used.add(bucket.entry(key.text())));
                var call = bucket.run(INVALIDATE, used, writer(caller), channel, Notice.ofInvalidation(sender, group));
                group.forEach(target -> outcomes.put(target, outcome(call, target)));
            }
        });
        return targets.stream().map(outcomes::get).toList();
    }

    private static CompletableFuture<Optional<Unconfirmed>> outcome(CompletableFuture<?> call, Target target) {
        return call.handle((done, failure) -> {
            Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
            if (cause != null && !(cause instanceof CinnabarException)) {
                throw new CompletionException(cause);
            }
            return Optional.ofNullable((CinnabarException) cause).map(e -> new Unconfirmed(List.of(target), e));
        });
    }

    /**
     * Removes a tag or everything. If only some buckets fail, only they are left to do. The notice goes last, or its
     * receivers could read the old value again from a bucket that is not done, and it goes through a shard that answered.
     */
    private CompletableFuture<Optional<Unconfirmed>> invalidateBuckets(Caller caller, Target target) {
        List<Target> parts = target.bucket() == Target.ALL_BUCKETS
                ? IntStream.range(0, BUCKETS).mapToObj(target::in).toList()
                : List.of(target);
        var calls = parts.stream()
                .map(part -> outcome(invalidateBucket(caller, part), part))
                .toList();
        return CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new)).thenCompose(unused -> {
            List<Unconfirmed> failures =
                    calls.stream().flatMap(call -> call.join().stream()).toList();
            List<Target> rest =
                    failures.stream().flatMap(failure -> failure.rest.stream()).toList();
            Optional<Target> done =
                    parts.stream().filter(part -> !rest.contains(part)).findFirst();
            if (done.isEmpty()) {
                return CompletableFuture.completedFuture(
                        Optional.of(new Unconfirmed(List.of(target), failures.get(0).cause)));
            }
            var notice = redis.evalAsync(
                    ANNOUNCE,
                    buckets[done.get().bucket()].state(),
                    channel,
                    Notice.ofInvalidation(sender, List.of(target)));
            return outcome(notice, target)
                    .thenApply(unannounced -> unannounced.or(
                            () -> failures.stream().findFirst().map(first -> new Unconfirmed(rest, first.cause))));
        });
    }

    private CompletableFuture<?> invalidateBucket(Caller caller, Target part) {
        Bucket bucket = buckets[part.bucket()];
        return part.kind() == Target.Kind.TAG
                ? bucket.run(INVALIDATE_TAG, bucket.keys(), part.text())
                : bucket.run(CLEAR, bucket.keys(), (Object) writer(caller));
    }

    List<Target> bucketsAffectedBy(PrimaryChange change) {
        return IntStream.range(0, BUCKETS)
                .filter(number -> change.affects(buckets[number].newState()))
                .mapToObj(Target.EVERYTHING::in)
                .toList();
    }
}
