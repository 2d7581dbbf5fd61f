package dev.cinnabar.search.internal.index;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/** The keys that an index has, and when each must be looked at again because it or one of its fields expires. */
final class KeyTable {
    private static final long BYTES_PER_KEY = 120;
    private static final long BYTES_PER_DEADLINE = 40;

    private record Entry(String key, long fingerprint, long deadline) {}

    private final Map<String, Entry> entries = new HashMap<>();
    private final NavigableSet<Entry> byDeadline =
            new TreeSet<>(Comparator.comparingLong(Entry::deadline).thenComparing(Entry::key));
    /** Keys that the index leaves out, but might take once one of their fields has expired. */
    private final Map<String, Entry> excluded = new HashMap<>();

    private long keyBytes;

    boolean contains(String key) {
        return entries.containsKey(key);
    }

    /** Returns whether the key is new, or has other content than before. */
    boolean put(String key, long fingerprint, long deadline) {
        Entry old = entries.get(key);
        Entry entry = new Entry(old == null ? key : old.key(), fingerprint, deadline);
        entries.put(key, entry);
        if (old == null) {
            keyBytes += key.length();
        } else {
            byDeadline.remove(old);
        }
        if (deadline != Long.MAX_VALUE) {
            byDeadline.add(entry);
        }
        return old == null || old.fingerprint() != fingerprint;
    }

    void remove(String key) {
        Entry old = entries.remove(key);
        if (old != null) {
            keyBytes -= key.length();
            byDeadline.remove(old);
        }
    }

    /** Notes a deadline for a key that the index does not have. */
    void putExcluded(String key, long deadline) {
        Entry entry = new Entry(key, 0, deadline);
        excluded.put(key, entry);
        byDeadline.add(entry);
    }

    void removeExcluded(String key) {
        Entry old = excluded.remove(key);
        if (old != null) {
            byDeadline.remove(old);
        }
    }

    boolean hasDue(long now) {
        return !byDeadline.isEmpty() && byDeadline.first().deadline() < now;
    }

    /** Returns the key with the earliest deadline, and forgets that deadline. */
    String takeDue() {
        return requireNonNull(byDeadline.pollFirst()).key();
    }

    Set<String> keys() {
        return entries.keySet();
    }

    long bytes() {
        return keyBytes + (entries.size() + excluded.size()) * BYTES_PER_KEY + byDeadline.size() * BYTES_PER_DEADLINE;
    }
}
