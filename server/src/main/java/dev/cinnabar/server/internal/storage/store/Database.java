package dev.cinnabar.server.internal.storage.store;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One numbered database. A command finds a key here, changes it through its {@link Entry}, and reports that with one
 * call, {@link Entry#changed} or {@link Entry#delete}. That call is the single write path: it counts the change for the
 * journal, updates the memory count, removes an emptied collection and tells the listeners.
 */
public final class Database {
    /** The index of a database that is not in the keyspace. No listener hears of its changes. */
    static final int DETACHED = -1;

    private static final int POOLED_HANDLES = 16;
    /** A hash up to this size loses all its expired fields at any lookup. A larger one hides them until it is swept. */
    private static final int FIELDS_CHECKED_AT_LOOKUP = 128;
    /** No command waits for more fields than about this many to be examined. */
    private static final int MAX_FIELDS_EXAMINED = 4096;

    final Keyspace keyspace;
    final Table table = new Table();

    /** The arrays of the external strings. See {@link EntryView}. */
    final LargeBlocks strings = new LargeBlocks();
    /** Made on first use. */
    @Nullable
    FieldTimers fieldTimers;

    int index;
    int expiringKeys;
    /** The sum of the expiring keys' deadlines, for their average. */
    double deadlineSum;

    private final @Nullable Entry[] handles = new Entry[POOLED_HANDLES];
    private @Nullable LargeValue[] largeValues = {};
    private final IdAllocator largeNumbers = new IdAllocator();
    private long largeBytes;
    private int redisOnlyValues;

    Database(Keyspace keyspace, int index) {
        this.keyspace = keyspace;
        this.index = index;
    }

    public int index() {
        return index;
    }

    public Keyspace keyspace() {
        return keyspace;
    }

    public int size() {
        return table.size();
    }

    public int expiringKeys() {
        return expiringKeys;
    }

    public int keysWithExpiringFields() {
        return fieldTimers == null ? 0 : fieldTimers.size();
    }

    /** See {@link LargeValue#isRedisOnly}. */
    public boolean hasRedisOnlyValues() {
        return redisOnlyValues > 0;
    }

    public long averageTtlMillis() {
        return expiringKeys == 0 ? 0 : Math.max(0, (long) (deadlineSum / expiringKeys) - keyspace.now());
    }

    public long usedBytes() {
        return table.usedBytes() + valueBytes();
    }

    /** The memory held, with the free space between entries. */
    public long reservedBytes() {
        return table.reservedBytes() + valueBytes() + strings.spareBytes();
    }

    private long valueBytes() {
        return largeBytes + strings.usedBytes() + (fieldTimers == null ? 0 : fieldTimers.bytes());
    }

    /** Finds a key to read it, counting a hit or a miss. */
    public @Nullable Entry read(Bytes key) {
        return touched(peek(key));
    }

    /** As {@link #read(Bytes)}, and throws WRONGTYPE for a key of another type. */
    public @Nullable Entry read(Bytes key, ValueType type) {
        return typed(read(key), type);
    }

    /** As {@link #read(Bytes, ValueType)}, for a command that needs the size: some expired fields are removed first. */
    public @Nullable Entry readWhole(Bytes key, ValueType type) {
        Entry entry = read(key, type);
        return entry == null || keepsFields(entry, false, Long.MAX_VALUE) ? entry : null;
    }

    /** As {@link #read(Bytes)}, but does not count as a use of the key. */
    public @Nullable Entry peek(Bytes key) {
        Entry entry = alive(table.find(key), false);
        if (entry == null) {
            keyspace.stats.misses++;
            announce(key, KeyEvent.MISS);
        } else {
            keyspace.stats.hits++;
        }
        return entry;
    }

    /** Finds a key that the command may change. */
    public @Nullable Entry write(Bytes key) {
        return touched(alive(table.find(key), true));
    }

    /** As {@link #write(Bytes)}, and throws WRONGTYPE for a key of another type. */
    public @Nullable Entry write(Bytes key, ValueType type) {
        return typed(write(key), type);
    }

    /** Finds a key with no effect at all, even if its time has passed. */
    public @Nullable Entry inspect(Bytes key) {
        long found = table.find(key);
        return found == Table.NONE ? null : new Entry(this, found);
    }

    /** Adds a key that {@link #write} did not find, with {@code length} bytes for the caller to fill in. */
    public Entry create(Bytes key, ValueType type, int length, long expiresAt) {
        if (Entry.goesExternal(type, length)) {
            return putExternal(null, key, strings.allocate(length, false), length, expiresAt);
        }
        int tag = Entry.tag(type, expiresAt);
        Entry entry = handle(table.insert(key, tag, Entry.metadataBytes(tag) + length));
        assert entry.startAudit(true);
        entry.initialize(expiresAt);
        announce(key, KeyEvent.NEW);
        return entry;
    }

    /** Makes {@code key} hold a new value. {@code existing} is what {@link #write} found. */
    public Entry overwrite(@Nullable Entry existing, Bytes key, ValueType type, int length, long expiresAt) {
        ValueType before = existing == null || keyspace.listeners.length == 0 ? null : existing.type();
        Entry entry = refill(existing, key, type, length, expiresAt);
        announceOverwrite(key, before, type);
        return entry;
    }

    /** Sends the notifications for a value that took another's place. {@code before} is null if it did not. */
    public void announceOverwrite(Bytes key, @Nullable ValueType before, ValueType after) {
        if (before != null) {
            announce(key, KeyEvent.OVERWRITTEN);
            if (before != after) {
                announce(key, KeyEvent.TYPE_CHANGED);
            }
        }
    }

    /** As {@link #overwrite}, without its notifications. */
    Entry refill(@Nullable Entry existing, Bytes key, ValueType type, int length, long expiresAt) {
        if (existing == null) {
            return create(key, type, length, expiresAt);
        }
        if (!Entry.goesExternal(type, length)) {
            existing.reset(type, length, expiresAt);
        } else if (!existing.reuseExternal(length, expiresAt)) {
            putExternal(existing, key, strings.allocate(length, false), length, expiresAt);
        }
        return existing;
    }

    /** Makes {@code key} hold a new block of {@link #strings}. If memory runs out, only that block is lost. */
    Entry putExternal(@Nullable Entry existing, Bytes key, int number, int length, long expiresAt) {
        Entry entry;
        try {
            entry = refill(existing, key, ValueType.STRING, Entry.STUB_BYTES, expiresAt);
        } catch (RuntimeException | OutOfMemoryError e) {
            strings.disown(number);
            throw e;
        }
        entry.setExternal(number, length);
        return entry;
    }

    /** Makes {@code key} hold a string, which must not be a view of this database. */
    public Entry putString(@Nullable Entry existing, Bytes key, Bytes value, long expiresAt) {
        Entry entry = overwrite(existing, key, ValueType.STRING, value.length(), expiresAt);
        value.copyTo(entry.array(), entry.offset());
        return entry;
    }

    /** As {@link #putString}, for a string that is computed from the old one, and so does not overwrite it. */
    public Entry updateString(@Nullable Entry existing, Bytes key, Bytes value, long expiresAt) {
        Entry entry = refill(existing, key, ValueType.STRING, value.length(), expiresAt);
        value.copyTo(entry.array(), entry.offset());
        return entry;
    }

    /** Removes a collection that a command created and then failed to fill. No one has heard of it as a change. */
    public void dropIfEmpty(Bytes key) {
        Entry entry = inspect(key);
        if (entry != null && entry.type().vanishesWhenEmpty() && entry.size() == 0) {
            entry.remove();
        }
    }

    /** Deletes a key if it exists, and says whether it did. */
    public boolean delete(Bytes key) {
        Entry entry = write(key);
        if (entry != null) {
            entry.delete(KeyEvent.DEL);
        }
        return entry != null;
    }

    /**
     * Visits about {@code count} live keys from {@code cursor} on, and returns the next cursor, or {@link Table#END}.
     * The visitor gets one handle again and again.
     */
    public int scan(int cursor, int count, Consumer<Entry> visitor) {
        return inspect(cursor, count, entry -> {
            if (survives(entry, false)) {
                visitor.accept(entry);
            }
        });
    }

    /** As {@link #scan}, with no effect at all, and with the keys whose time has passed. */
    public int inspect(int cursor, int count, Consumer<Entry> visitor) {
        LongList found = new LongList();
        int next = table.collect(cursor, count, found);
        Entry entry = new Entry(this, Table.NONE);
        for (int i = 0; i < found.size(); i++) {
            entry.point(found.get(i));
            visitor.accept(entry);
        }
        return next;
    }

    /** Visits every key, also those whose time has passed. The visitor gets one handle, and may only read. */
    public void forEach(Consumer<Entry> visitor) {
        LongList found = new LongList();
        Entry entry = new Entry(this, Table.NONE);
        for (int cursor = 0; cursor != Table.END; found.clear()) {
            cursor = table.collect(cursor, 128, found);
            for (int i = 0; i < found.size(); i++) {
                entry.point(found.get(i));
                visitor.accept(entry);
            }
        }
    }

    /** A key chosen uniformly, whose time may have passed; null if there is none. */
    public @Nullable Entry randomKey() {
        long found = table.random();
        return found == Table.NONE ? null : new Entry(this, found);
    }

    /** Visits about {@code count} keys, chosen roughly at random. The visitor gets one handle, and may only read. */
    public void sample(boolean onlyExpiring, int count, Consumer<Entry> visitor) {
        LongList found = new LongList();
        table.sample(onlyExpiring, count, found);
        Entry entry = new Entry(this, Table.NONE);
        for (int i = 0; i < found.size(); i++) {
            entry.point(found.get(i));
            if (!onlyExpiring || entry.expires()) {
                visitor.accept(entry);
            }
        }
    }

    /** Whether the key is alive. One whose time has passed is deleted, where this server may do that. */
    public boolean survives(Entry entry, boolean writing) {
        if (entry.expiresAt() >= keyspace.now() || keyspace.expiry() == Keyspace.Expiry.IGNORE) {
            return true;
        }
        if (writing || keyspace.expiry() == Keyspace.Expiry.DELETE) {
            entry.expire();
        }
        return false;
    }

    /**
     * Starts a snapshot: {@code visitor} gets each key once, as it is now, either from {@link #advanceSnapshot} or just
     * before the key changes. It may only read the entry; a large value it freezes, to read in steps of its own.
     */
    public void beginSnapshot(Consumer<Entry> visitor) {
        Entry entry = new Entry(this, Table.NONE);
        table.beginSnapshot(reference -> {
            entry.point(reference);
            visitor.accept(entry);
        });
    }

    /** Goes past about {@code count} keys, and returns whether the snapshot is complete. See {@link Table#beginSnapshot}. */
    public boolean advanceSnapshot(int count) {
        return table.advanceSnapshot(count);
    }

    /** The table of keys, for prefetching. */
    public Table keys() {
        return table;
    }

    /** The large value that a key holds, even if its time has passed: for prefetching. */
    public @Nullable LargeValue largeValueAt(Bytes key) {
        long found = table.find(key);
        return found == Table.NONE ? null : new Entry(this, found).large();
    }

    public boolean hasLargeValues() {
        return largeBytes > 0;
    }

    /** Sends a keyspace notification for something that is not reported as a change. */
    public void announce(Bytes key, KeyEvent event) {
        for (KeyListener listener : keyspace.listeners) {
            if (index != DETACHED) {
                listener.event(index, key, event);
            }
        }
    }

    void publish(Bytes key, @Nullable KeyEvent event) {
        for (KeyListener listener : keyspace.listeners) {
            if (index != DETACHED) {
                listener.modified(index, key);
            }
        }
        if (event != null) {
            announce(key, event);
        }
    }

    void setFieldTimer(Bytes key, long dueAt) {
        if (fieldTimers == null && dueAt != Table.NEVER) {
            fieldTimers = new FieldTimers();
        }
        if (fieldTimers != null) {
            fieldTimers.set(key, dueAt);
        }
    }

    int register(LargeValue value) {
        int number = largeNumbers.take();
        if (number == largeValues.length) {
            largeValues = Arrays.copyOf(largeValues, number + number / 2 + 4);
        }
        largeValues[number] = value;
        value.countedBytes = 0;
        value.countedAsRedisOnly = false;
        recount(value);
        return number;
    }

    LargeValue largeValue(int number) {
        return requireNonNull(largeValues[number]);
    }

    void unregister(int number) {
        largeBytes -= largeValue(number).countedBytes;
        redisOnlyValues -= largeValue(number).countedAsRedisOnly ? 1 : 0;
        largeValues[number] = null;
        largeNumbers.release(number);
    }

    void recount(LargeValue value) {
        if (value.isRedisOnly() != value.countedAsRedisOnly) {
            value.countedAsRedisOnly = !value.countedAsRedisOnly;
            redisOnlyValues += value.countedAsRedisOnly ? 1 : -1;
        }
        long bytes = value.bytes();
        largeBytes += bytes - value.countedBytes;
        value.countedBytes = bytes;
    }

    private @Nullable Entry alive(long found, boolean writing) {
        if (found == Table.NONE) {
            return null;
        }
        Entry entry = handle(found);
        assert entry.startAudit(false);
        return survives(entry, writing) && keepsFields(entry, writing, FIELDS_CHECKED_AT_LOOKUP) ? entry : null;
    }

    /** Removes the expired fields of a hash of up to {@code maxSize} fields, and returns whether the key is left. */
    private boolean keepsFields(Entry entry, boolean writing, long maxSize) {
        if (entry.fieldsDueAt() >= keyspace.now() || entry.size() > maxSize) {
            return true;
        }
        int keys = size();
        if (keyspace.expiry() == Keyspace.Expiry.DELETE || (writing && keyspace.expiry() == Keyspace.Expiry.HIDE)) {
            entry.expireFields(MAX_FIELDS_EXAMINED);
        }
        return size() == keys;
    }

    private @Nullable Entry touched(@Nullable Entry entry) {
        if (entry != null && keyspace.touching) {
            entry.touch();
        }
        return entry;
    }

    private static @Nullable Entry typed(@Nullable Entry entry, ValueType type) {
        if (entry != null && !entry.is(type)) {
            throw Errors.WRONG_TYPE;
        }
        return entry;
    }

    private Entry handle(long reference) {
        if (keyspace.handlesInUse == POOLED_HANDLES) {
            return new Entry(this, reference);
        }
        int number = (keyspace.firstHandle + keyspace.handlesInUse++) & (POOLED_HANDLES - 1);
        Entry entry = handles[number];
        if (entry == null) {
            entry = new Entry(this, reference);
            handles[number] = entry;
        } else {
            entry.point(reference);
        }
        return entry;
    }
}
