package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A cache seen through one codec. Each operation is written once, and run with or without blocking. */
@SuppressWarnings("unchecked") // Keys come from this view's callers, and values from them or from its codec.
final class TypedCache<K, V> implements FrameworkCache<K, V> {
    private static final long NO_LIMIT = Long.MAX_VALUE;

    private final CacheCore core;
    private final LocalLevel local;
    private final LongAdder localHits;
    private final Codec<Object> codec;
    private final Reader reader;
    private final Writer writer;
    private final Loads loads;

    TypedCache(CacheCore core, Codec<V> codec) {
        this(core, (Codec<Object>) codec, new Reader(core, (Codec<Object>) codec), core.settings.expiry());
    }

    private TypedCache(CacheCore core, Codec<Object> codec, Reader reader, Expiry expiry) {
        this.core = core;
        this.codec = codec;
        this.reader = reader;
        local = core.local;
        localHits = core.counters.localHits;
        writer = new Writer(core, codec, expiry);
        loads = new Loads(core, writer);
    }

    @Override
    public FrameworkCache<K, V> withLifetime(Duration lifetime) {
        return new TypedCache<>(core, codec, reader, core.settings.expiry().with(lifetime));
    }

    @Override
    public FrameworkCache<K, V> withLifetime(Function<Object, @Nullable Duration> ofValue) {
        return new TypedCache<>(core, codec, reader, core.settings.expiry().with((key, value) -> ofValue.apply(value)));
    }

    /** What making the operation throws fails the future. */
    private <T> CompletableFuture<T> start(Function<Caller, Lazy<T>> operation) {
        return core.redis.start(Lazy.defer(() -> operation.apply(Caller.async())));
    }

    @Override
    public String name() {
        return core.settings.name();
    }

    private LocalLevel.@Nullable Entry findLocally(K key) {
        LocalLevel.Entry entry = local.find(key, codec);
        if (entry != null) {
            localHits.increment();
        }
        return entry;
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        return get(key, loader, null);
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader, @Nullable Moment since) {
        LocalLevel.Entry entry = findLocally(key);
        return (V) (entry != null ? entry.take() : getFromRedis(key, loader, since));
    }

    private @Nullable Object getFromRedis(
            K key, Function<? super K, ? extends @Nullable V> loader, @Nullable Moment since) {
        Loads.Loader one = unused -> Lazy.of(Collections.singletonList(loader.apply(key)));
        return readThrough(new Read(key, Caller.blocking()), one, since).await();
    }

    @Override
    public CompletionStage<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        LocalLevel.Entry entry = findLocally(key);
        if (entry != null) {
            return completedFuture((V) entry.take());
        }
        Loads.Loader one =
                unused -> Steps.<V>outcomeOf(core.redis, loader.apply(key)).map(Collections::singletonList);
        return start(caller -> readThrough(new Read(key, caller), one, null));
    }

    private Lazy<V> readThrough(Read open, Loads.Loader loader, @Nullable Moment since) {
        return reader.resolve(open, since).then(read -> {
            if (read.state == Read.State.MISSED) {
                return loads.load(List.of(read), loader).then(loaded -> Lazy.of((V) read.value));
            }
            Lazy<V> answer = Lazy.of((V) read.value);
            if (read.grant != null) {
                loads.refresh(List.of(read), loader);
            }
            return answer;
        });
    }

    @Override
    public @Nullable V getIfPresent(K key) {
        LocalLevel.Entry entry = findLocally(key);
        return entry != null
                ? (V) entry.take()
                : peekInRedis(Caller.blocking(), key).await().value();
    }

    @Override
    public CompletionStage<@Nullable V> getIfPresentAsync(K key) {
        LocalLevel.Entry entry = findLocally(key);
        return entry != null
                ? completedFuture((V) entry.take())
                : start(caller -> peekInRedis(caller, key).then(found -> Lazy.<V>of(found.value())));
    }

    @Override
    public Lookup<V> peek(K key) {
        Lookup<V> hit = peekLocally(key);
        return hit != null ? hit : peekInRedis(Caller.blocking(), key).await();
    }

    @Override
    public @Nullable Lookup<V> peekLocally(K key) {
        LocalLevel.Entry entry = findLocally(key);
        return entry == null ? null : new Lookups.Settled<>(true, (V) entry.take());
    }

    @Override
    public Map<K, @Nullable V> peekAll(Iterable<? extends K> keys) {
        return batch(Caller.blocking(), keys).peek().await();
    }

    @Override
    public CompletableFuture<Map<K, @Nullable V>> peekAllAsync(Iterable<? extends K> keys) {
        return start(caller -> batch(caller, keys).peek());
    }

    private Batch<K, V> batch(Caller caller, Iterable<? extends K> keys) {
        return new Batch<>(reader, caller, keys, this::findLocally);
    }

    @Override
    public boolean offer(K key, @Nullable V value, Moment since) {
        return offer(new Read(key, Caller.blocking()), value, since).await();
    }

    @Override
    public CompletableFuture<Boolean> offerAsync(K key, @Nullable V value, Moment since) {
        return start(caller -> offer(new Read(key, caller), value, since));
    }

    private Lazy<Boolean> offer(Read read, @Nullable V value, Moment since) {
        return reader.claim(read, requireNonNull(since, "since")).then(claimed -> writer.fill(read, value));
    }

    private Lazy<Lookup<V>> peekInRedis(Caller caller, K key) {
        Read read = new Read(key, caller);
        return reader.advance(List.of(read), false, null).map(done -> {
            boolean hit = read.state == Read.State.ANSWERED;
            return new Lookups.Settled<>(hit, hit ? (V) read.value : null);
        });
    }

    @Override
    public Lookup<V> lookup(K key, @Nullable Moment since) {
        return requireNonNull(lookup(key, since, NO_LIMIT));
    }

    @Override
    public Lookup<V> lookup(K key, @Nullable Moment since, Duration maxWait) {
        return requireNonNull(lookup(key, since, Math.max(1, maxWait.toNanos())));
    }

    @Override
    public @Nullable Lookup<V> tryLookup(K key, @Nullable Moment since) {
        return lookup(key, since, 0);
    }

    /** Null only if the caller has no time to wait. */
    private @Nullable Lookup<V> lookup(K key, @Nullable Moment since, long maxWaitNanos) {
        Lookup<V> hit = peekLocally(key);
        if (hit != null) {
            return hit;
        }
        Read read = new Read(key, Caller.blocking());
        read.maxWaitNanos = maxWaitNanos;
        return reader.resolve(read, since).then(this::toLookup).await();
    }

    @Override
    public CompletableFuture<Lookup<V>> lookupAsync(K key, @Nullable Moment since) {
        Lookup<V> hit = peekLocally(key);
        return hit != null
                ? completedFuture(hit)
                : core.redis.start(
                        Lazy.defer(() -> reader.resolve(new Read(key, Caller.async()), since))
                                .then(this::toLookup),
                        unwanted -> {
                            if (unwanted instanceof Lease<V> lease) {
                                lease.cancel();
                            }
                        });
    }

    private Lazy<Lookup<V>> toLookup(Read read) {
        if (read.state == Read.State.WAITING) {
            return Lazy.of(null);
        } else if (read.state == Read.State.ANSWERED) {
            // With no loader to run in the background, the one caller that gets a refresh's lease is given a miss.
            LoadLimiter.Permit permit = read.grant == null ? null : core.limiter.tryAcquire();
            if (permit != null) {
                return Lazy.of(new Lookups.Miss<>(core, writer, read, permit, (V) read.value));
            }
            writer.release(read, Flights.Outcome.LOOK_AGAIN);
            return Lazy.of(new Lookups.Settled<>(true, (V) read.value));
        }
        return (read.maxWaitNanos > 0
                        ? core.limiter.acquire(read.caller)
                        : core.limiter.acquireForOtherThread(read.caller))
                .then(
                        permit -> Lazy.of(
                                new Lookups.Miss<>(core, writer, read, permit, read.stale ? (V) read.value : null)),
                        failure -> {
                            writer.release(read, Flights.Outcome.LOOK_AGAIN);
                            if (!read.stale || !(failure instanceof CacheOverloadedException)) {
                                return Lazy.failed(failure);
                            }
                            core.counters.staleServed.increment();
                            return Lazy.of(new Lookups.Settled<>(true, (V) read.value));
                        });
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader) {
        return batch(Caller.blocking(), keys)
                .get(loads, missing -> Lazy.of(loader.apply(missing)), null, false)
                .await();
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<K, ? extends V>> loader,
            @Nullable Moment since) {
        return batch(Caller.blocking(), keys)
                .get(loads, missing -> Lazy.of(loader.apply(missing)), since, true)
                .await();
    }

    @Override
    public CompletionStage<Map<K, V>> getAllAsync(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends CompletionStage<? extends Map<K, ? extends V>>> loader) {
        return start(caller -> batch(caller, keys)
                .get(
                        loads,
                        missing -> Steps.<Map<K, ? extends V>>outcomeOf(core.redis, loader.apply(missing)),
                        null,
                        false));
    }

    @Override
    public boolean put(K key, @Nullable V value) {
        Moment earliest =
                new Moment(System.nanoTime() - core.settings.putWindow().toNanos());
        return put(Caller.blocking(), key, value, earliest, RedisLevel.PutMode.WITHIN_WINDOW)
                .await();
    }

    @Override
    public boolean put(K key, @Nullable V value, Moment since) {
        return put(Caller.blocking(), key, value, since, RedisLevel.PutMode.SINCE_MOMENT)
                .await();
    }

    @Override
    public CompletionStage<Boolean> putAsync(K key, @Nullable V value, Moment since) {
        return start(caller -> put(caller, key, value, since, RedisLevel.PutMode.SINCE_MOMENT));
    }

    @Override
    public boolean putIfAbsent(K key, @Nullable V value) {
        return put(Caller.blocking(), key, value, Moment.now(), RedisLevel.PutMode.IF_ABSENT)
                .await();
    }

    private Lazy<Boolean> put(Caller caller, K key, @Nullable V value, Moment since, RedisLevel.PutMode mode) {
        core.requireOpen();
        return writer.put(caller, key, value, requireNonNull(since, "since"), mode);
    }

    @Override
    public @Nullable Supplier<@Nullable V> snapshot(@Nullable V value) {
        SharedValue kept = writer.snapshot(value);
        return kept == null ? null : () -> (V) kept.take();
    }

    @Override
    public boolean heardNoWriteSince(K key, Moment since) {
        return local.heardNoWriteSince(CacheKeyText.of(key), since, null);
    }

    @Override
    public void dropLocalLevel() {
        local.voidEverything();
    }

    @Override
    public void checkServer() {
        Redis.await(core.watch.check());
    }

    @Override
    public boolean invalidate(K key) {
        return send(List.of(Target.key(CacheKeyText.of(key))));
    }

    @Override
    public boolean invalidateAll(Iterable<? extends K> keys) {
        return send(keyTargets(keys));
    }

    @Override
    public CompletionStage<Boolean> invalidateAllAsync(Iterable<? extends K> keys) {
        return start(caller -> send(caller, keyTargets(keys)));
    }

    private List<Target> keyTargets(Iterable<? extends K> keys) {
        List<Target> targets = new ArrayList<>();
        keys.forEach(key -> targets.add(Target.key(CacheKeyText.of(key))));
        return targets;
    }

    @Override
    public boolean invalidateTag(String tag) {
        return send(tagTarget(tag));
    }

    @Override
    public CompletionStage<Boolean> invalidateTagAsync(String tag) {
        return start(caller -> send(caller, tagTarget(tag)));
    }

    private static List<Target> tagTarget(String tag) {
        return List.of(new Target(Target.Kind.TAG, requireNonNull(tag, "tag")));
    }

    @Override
    public boolean clear() {
        return send(List.of(Target.EVERYTHING));
    }

    @Override
    public CompletionStage<Boolean> clearAsync() {
        return start(caller -> send(caller, List.of(Target.EVERYTHING)));
    }

    private boolean send(List<Target> targets) {
        return send(Caller.blocking(), targets).await();
    }

    private Lazy<Boolean> send(Caller caller, List<Target> targets) {
        core.requireOpen();
        return core.invalidator.invalidate(caller, targets);
    }

    @Override
    public <T> FrameworkCache<K, T> withValueType(Type type) {
        return (FrameworkCache<K, T>) core.views.computeIfAbsent(
                type, unused -> new TypedCache<>(core, core.settings.codecs().forType(type)));
    }

    @Override
    public CacheStats stats() {
        return core.counters.snapshot(core.invalidator.pendingCount(), local.size());
    }

    @Override
    public void close() {
        core.close();
    }
}
