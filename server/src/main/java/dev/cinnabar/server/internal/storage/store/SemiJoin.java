package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.math.BigInteger;

/**
 * Picks the entries of one table by whether another has their keys. A key's hash in the one converts to its hash in the
 * other, so the indexes alone rule most keys out, and none is hashed again.
 */
public final class SemiJoin {
    private final Table source;
    private final Table other;
    private final boolean keepsShared;
    private final int factor;
    private final LongList slots = new LongList();
    private final Bytes key = new Bytes();
    private int[] hashes = {};
    private long[] ours = {};
    private long[] theirs = {};

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping loads that only warm the cache.
    private long prefetched;

    /** With {@code keepsShared} false it picks the keys that {@code other} lacks. Neither table may be empty. */
    public SemiJoin(Table source, Table other, boolean keepsShared) {
        this.source = source;
        this.other = other;
        this.keepsShared = keepsShared;
        BigInteger inverse = BigInteger.valueOf(source.multiplier).modInverse(BigInteger.valueOf(Table.END));
        factor = inverse.intValue() * other.multiplier;
    }

    /** As {@link Table#collect}, but it adds only the entries picked, which may be none. */
    public int collect(int cursor, int count, LongList entries) {
        slots.clear();
        int next = source.index.collect(cursor, count, -1L, slots);
        convertHashes();
        int pairs = pairByHash(entries);
        source.prefetchEntries(ours, pairs);
        other.prefetchEntries(theirs, pairs);
        for (int i = 0; i < pairs; i++) {
            source.key(ours[i], key);
            if (keepsShared == (other.hasKey(theirs[i], key) || other.find(key) != Table.NONE)) {
                entries.add(ours[i]);
            }
        }
        return next;
    }

    private void convertHashes() {
        if (hashes.length < slots.size()) {
            hashes = new int[slots.size()];
            ours = new long[slots.size()];
            theirs = new long[slots.size()];
        }
        long loaded = 0;
        for (int i = 0; i < slots.size(); i++) {
            int hash = Table.scramble(Segment.hash(slots.get(i)) + 1, factor);
            hashes[i] = hash;
            loaded += other.index.segment(hash).touch(hash);
        }
        prefetched = loaded;
    }

    /** Returns the number of pairs. An entry without a partner is not shared, and goes to {@code entries} if wanted. */
    private int pairByHash(LongList entries) {
        int pairs = 0;
        for (int i = 0; i < slots.size(); i++) {
            Segment segment = other.index.segment(hashes[i]);
            long slot = segment.slots[segment.seek(hashes[i])];
            boolean paired = Segment.sameHash(slot, Segment.floor(hashes[i]));
            ours[pairs] = Segment.block(slots.get(i));
            theirs[pairs] = Segment.block(slot);
            if (!keepsShared && !paired) {
                entries.add(ours[pairs]);
            }
            pairs += paired ? 1 : 0;
        }
        return pairs;
    }
}
