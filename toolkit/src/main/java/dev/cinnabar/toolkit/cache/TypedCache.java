package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.KeyText;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A cache seen through one codec. */
@SuppressWarnings("unchecked") // Keys come from this view's callers, and values from them or from its codec.
final class TypedCache<K, V> implements Cache<K, V> {

    private final CacheCore core;
    private final LocalLevel local;
    private final LongAdder localHits;
    private final Codec<V> codec;
    private final Reader reader;
    private final Writer writer;
    private final Loads loads;

    TypedCache(CacheCore core, Codec<V> codec) {
        this.core = core;
        this.codec = codec;
        local = core.local;
        localHits = core.counters.localHits;
        reader = new Reader(core, codec);
        writer = new Writer(core, (Codec<Object>) codec);
        loads = new Loads(core, writer);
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
        return (V) (entry != null ? entry.value : readThrough(key, loader, since));
    }

    private @Nullable Object readThrough(
            K key, Function<? super K, ? extends @Nullable V> loader, @Nullable Moment since) {
        Read read = reader.resolve(key, since);
        Loads.Loader one = unused -> Collections.singletonList(loader.apply(key));
        if (read.state == Read.State.MISSED) {
            loads.load(List.of(read), one);
            return read.value;
        }
        Object value = read.value;
        if (read.grant != null) {
            loads.refresh(List.of(read), one);
        }
        return value;
    }

    @Override
    public @Nullable V getIfPresent(K key) {
        LocalLevel.Entry entry = findLocally(key);
        return entry != null ? (V) entry.value : peekInRedis(key).value();
    }

    @Override
    public Lookup<V> peek(K key) {
        LocalLevel.Entry entry = findLocally(key);
        return entry != null ? new Lookups.Settled<>(true, (V) entry.value) : peekInRedis(key);
    }

    @Override
    public boolean offer(K key, @Nullable V value, Moment since) {
        Read read = reader.claim(key, requireNonNull(since, "since"));
        try {
            return writer.beginFill(read, value).await();
        } finally {
            writer.release(read, Flights.Landing.LOOK_AGAIN);
        }
    }

    private Lookup<V> peekInRedis(K key) {
        Read read = new Read(key);
        reader.advance(List.of(read), false, null);
        boolean hit = read.state == Read.State.ANSWERED;
        return new Lookups.Settled<>(hit, hit ? (V) read.value : null);
    }

    @Override
    public Lookup<V> lookup(K key, @Nullable Moment since) {
        LocalLevel.Entry entry = findLocally(key);
        if (entry != null) {
            return new Lookups.Settled<>(true, (V) entry.value);
        }
        Read read = reader.resolve(key, since);
        // With no loader to run in the background, the one caller that gets a refresh's lease is given a miss.
        boolean answered = read.state == Read.State.ANSWERED;
        if (answered && (read.grant == null || !core.tryBeginLoad())) {
            writer.release(read, Flights.Landing.LOOK_AGAIN);
            return new Lookups.Settled<>(true, (V) read.value);
        }
        try {
            if (!answered) {
                core.beginLoad();
            }
        } catch (CacheOverloadedException e) {
            writer.release(read, Flights.Landing.LOOK_AGAIN);
            if (!read.stale) {
                throw e;
            }
            core.counters.staleServed.increment();
            return new Lookups.Settled<>(true, (V) read.value);
        }
        return new Lookups.Miss<>(core, writer, read, answered || read.stale ? (V) read.value : null);
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader) {
        Map<K, @Nullable V> values = new LinkedHashMap<>();
        List<Read> reads = new ArrayList<>();
        for (K key : keys) {
            if (!values.containsKey(key)) {
                LocalLevel.Entry entry = findLocally(key);
                values.put(key, entry == null ? null : (V) entry.value);
                if (entry == null) {
                    reads.add(new Read(key));
                }
            }
        }
        Loads.Loader many = missing -> {
            Set<K> wanted = new LinkedHashSet<>();
            missing.forEach(read -> wanted.add((K) read.key));
            Map<K, ? extends V> loaded =
                    requireNonNull(loader.apply(wanted), "The loader returned null instead of a map");
            return missing.stream().map(read -> loaded.get((K) read.key)).toList();
        };
        Arguments.batches(reads).forEach(batch -> readBatch(batch, many, values));
        values.values().removeIf(Objects::isNull);
        return values;
    }

    /** Each round loads its own keys before it waits for others', so overlapping batches cannot deadlock. */
    private void readBatch(List<Read> reads, Loads.Loader loader, Map<K, @Nullable V> values) {
        for (List<Read> open = reads; !open.isEmpty(); ) {
            reader.advance(open, true, null);
            List<Read> missed = inState(open, Read.State.MISSED);
            List<Read> waiting = inState(open, Read.State.WAITING);
            List<Read> answered = inState(open, Read.State.ANSWERED);
            answered.forEach(read -> values.put((K) read.key, (V) read.value));
            List<Read> due =
                    answered.stream().filter(read -> read.grant != null).toList();
            if (!due.isEmpty()) {
                loads.refresh(due, loader);
            }
            if (!missed.isEmpty()) {
                loads.load(missed, loader);
                missed.forEach(read -> values.put((K) read.key, (V) read.value));
            }
            waiting.forEach(reader::await);
            inState(waiting, Read.State.ANSWERED).forEach(read -> values.put((K) read.key, (V) read.value));
            open = inState(waiting, Read.State.OPEN);
        }
    }

    private static List<Read> inState(List<Read> reads, Read.State state) {
        return reads.stream().filter(read -> read.state == state).toList();
    }

    @Override
    public void warmUp(
            Iterable<? extends K> keys, int batchSize, Function<? super Set<K>, ? extends Map<K, ? extends V>> loader) {
        Arguments.between("batchSize", batchSize, 1, Arguments.MAX_BATCH);
        List<K> batch = new ArrayList<>();
        for (Iterator<? extends K> rest = keys.iterator(); rest.hasNext(); ) {
            batch.add(rest.next());
            if (batch.size() == batchSize || !rest.hasNext()) {
                getAll(batch, loader);
                batch.clear();
            }
        }
    }

    @Override
    public boolean put(K key, @Nullable V value) {
        core.requireOpen();
        return writer.put(
                key,
                value,
                new Moment(System.nanoTime() - core.settings.putWindow().toNanos()),
                false);
    }

    @Override
    public boolean put(K key, @Nullable V value, Moment since) {
        core.requireOpen();
        return writer.put(key, value, requireNonNull(since, "since"), true);
    }

    @Override
    public boolean invalidate(K key) {
        return send(List.of(Target.key(KeyText.of(key))));
    }

    @Override
    public boolean invalidateAll(Iterable<? extends K> keys) {
        List<Target> targets = new ArrayList<>();
        keys.forEach(key -> targets.add(Target.key(KeyText.of(key))));
        return send(targets);
    }

    @Override
    public boolean invalidateTag(String tag) {
        return send(List.of(new Target(Target.Kind.TAG, requireNonNull(tag, "tag"))));
    }

    @Override
    public boolean clear() {
        return send(List.of(Target.EVERYTHING));
    }

    private boolean send(List<Target> targets) {
        core.requireOpen();
        return core.invalidator.invalidate(targets);
    }

    @Override
    public <T> Cache<K, T> withValueType(Type type) {
        return (Cache<K, T>) core.views.computeIfAbsent(
                type, unused -> new TypedCache<>(core, core.redis.codecs().forType(type)));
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
