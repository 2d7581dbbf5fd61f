package dev.cinnabar.toolkit.cache;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.async.Lazy;
import dev.cinnabar.toolkit.internal.base.Arguments;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One read of many keys. */
@SuppressWarnings("unchecked") // Keys come from the view's callers, and values from them or from its codec.
final class Batch<K, V> {
    private final Reader reader;

    /** Every key has its place here from the start, which keeps their order. */
    private final Map<K, @Nullable V> values;

    private final List<Read> reads = new ArrayList<>();

    Batch(
            Reader reader,
            Caller caller,
            Iterable<? extends K> keys,
            Function<K, LocalLevel.@Nullable Entry> localLevel) {
        this.reader = reader;
        values = keys instanceof Collection<?> known ? new LinkedHashMap<>(2 * known.size()) : new LinkedHashMap<>();
        long startNanos = System.nanoTime();
        for (K key : keys) {
            if (!values.containsKey(key)) {
                LocalLevel.Entry entry = localLevel.apply(key);
                values.put(key, entry == null ? null : (V) entry.take());
                if (entry == null) {
                    reads.add(new Read(key, caller, startNanos));
                }
            }
        }
    }

    /** The cached entries. Absence is a null value. */
    Lazy<Map<K, @Nullable V>> peek() {
        return Lazy.forEach(Arguments.batches(reads), part -> reader.advance(part, false, null))
                .map(done -> {
                    take(inState(reads, Read.State.ANSWERED));
                    inState(reads, Read.State.MISSED).forEach(read -> values.remove((K) read.key));
                    return values;
                });
    }

    /** @param refreshesItself whether the caller loads what is due for a refresh, with what is missing */
    Lazy<Map<K, V>> get(
            Loads loads,
            Function<Set<K>, Lazy<? extends Map<K, ? extends V>>> loader,
            @Nullable Moment since,
            boolean refreshesItself) {
        Loads.Loader many = missing -> {
            Set<K> wanted = new LinkedHashSet<>();
            missing.forEach(read -> wanted.add((K) read.key));
            return loader.apply(wanted).map(loaded -> {
                requireNonNull(loaded, "The loader returned null instead of a map");
                return missing.stream().map(read -> loaded.get((K) read.key)).toList();
            });
        };
        return Lazy.forEach(Arguments.batches(reads), part -> round(part, loads, many, since, refreshesItself))
                .map(done -> {
                    values.values().removeIf(Objects::isNull);
                    return (Map<K, V>) values;
                });
    }

    /** Each round loads its own keys before it waits for others', so overlapping batches cannot deadlock. */
    private Lazy<Void> round(
            List<Read> open, Loads loads, Loads.Loader loader, @Nullable Moment since, boolean refreshesItself) {
        if (open.isEmpty()) {
            return Lazy.done();
        }
        return reader.advance(open, true, since).then(advanced -> {
            if (areAllHits(open)) {
                take(open);
                return Lazy.done();
            }
            for (Read read : open) {
                if (refreshesItself && read.state == Read.State.ANSWERED && read.grant != null) {
                    read.state = Read.State.MISSED;
                    read.stale = true;
                }
            }
            List<Read> missed = inState(open, Read.State.MISSED);
            List<Read> waiting = inState(open, Read.State.WAITING);
            List<Read> answered = inState(open, Read.State.ANSWERED);
            take(answered);
            List<Read> due =
                    answered.stream().filter(read -> read.grant != null).toList();
            if (!due.isEmpty()) {
                loads.refresh(due, loader);
            }
            return (missed.isEmpty() ? Lazy.done() : loads.load(missed, loader))
                    .then(loaded -> Lazy.forEach(waiting, reader::await))
                    .then(waited -> {
                        take(missed);
                        take(inState(waiting, Read.State.ANSWERED));
                        return round(inState(waiting, Read.State.OPEN), loads, loader, since, refreshesItself);
                    });
        });
    }

    private static boolean areAllHits(List<Read> reads) {
        for (Read read : reads) {
            if (read.state != Read.State.ANSWERED || read.grant != null) {
                return false;
            }
        }
        return true;
    }

    private void take(List<Read> answered) {
        answered.forEach(read -> values.put((K) read.key, (V) read.value));
    }

    private static List<Read> inState(List<Read> reads, Read.State state) {
        return reads.stream().filter(read -> read.state == state).toList();
    }
}
