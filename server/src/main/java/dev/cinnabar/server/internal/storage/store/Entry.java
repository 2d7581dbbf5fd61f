package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A handle through which a command changes a key and reports the change, good until the end of the command. Changing a key through
 * one handle makes other handles to the same key, and views of its bytes, invalid; a command whose keys may coincide has to mind that.
 */
public final class Entry extends EntryView {
    Entry(Database database, long reference) {
        super(database, reference);
    }

    /** The name that TYPE gives. */
    public String typeName() {
        return is(ValueType.EXTENSION) ? database.keyspace.extensionTypes().labelOf(this) : type().label();
    }

    /** Starts checking the use of this handle by the running command. It is called in an {@code assert}. */
    boolean startAudit(boolean isNew) {
        if (audit == null) {
            audit = new HandleAudit(database.keyspace);
        }
        return isNew ? audit.created() : audit.issued(this);
    }

    private void beforeChange() {
        assert audit == null || audit.editing(this);
        table.beforeChange(reference);
    }

    /** Makes a string of {@link #STUB_BYTES}, or an external one, stand for a block of the database's strings. */
    void setExternal(int number, int length) {
        setTag(tag | VARIANT);
        LittleEndian.putInt(block(), metadataEnd(), number);
        LittleEndian.putInt(block(), metadataEnd() + Integer.BYTES, length);
        point(reference);
    }

    /** Makes room for a new string in the array of an external one, and returns whether that was possible. */
    boolean reuseExternal(int length, long expiresAt) {
        boolean fits = isExternal() && database.strings.fits(number(), length);
        if (fits) {
            setExpiry(expiresAt);
            setExternal(number(), length);
        }
        return fits;
    }

    /** As {@link #array()}, for changing the payload in place. Call it also before changing a large value. */
    public byte[] edit() {
        beforeChange();
        return array();
    }

    /** For a snapshot's visitor, which gets the key again at its next change or {@link #edit}. */
    public void revisit() {
        table.revisit(reference);
    }

    /**
     * Replaces {@code removed} bytes at {@code at} in the payload with room for {@code inserted}, which is not zeroed.
     * Returns the position of that room in {@link #array()}.
     */
    public int splice(int at, int removed, int inserted) {
        assert audit == null || audit.editing(this);
        long length = (long) payloadLength - removed + inserted;
        if (isExternal() || (length > MAX_INLINE_BYTES && is(ValueType.STRING))) {
            spliceExternal(at, removed, inserted, Math.toIntExact(length));
        } else {
            point(table.splice(reference, payloadOffset - valueOffset + at, removed, inserted));
        }
        return payloadOffset + at;
    }

    private void spliceExternal(int at, int removed, int inserted, int length) {
        table.beforeChange(reference);
        LargeBlocks strings = database.strings;
        byte[] source = array();
        int tail = payloadLength - at - removed;
        if (isExternal() && strings.fits(number(), length)) {
            System.arraycopy(source, at + removed, source, at + inserted, tail);
            setExternal(number(), length);
            return;
        }
        int number = strings.allocate(length, tail == 0 && inserted > removed && at > inserted);
        System.arraycopy(source, payloadOffset, strings.array(number), 0, at);
        System.arraycopy(source, payloadOffset + at + removed, strings.array(number), at + inserted, tail);
        database.putExternal(this, key(), number, length, expiresAt());
    }

    /** Pads the payload with zeros to at least {@code length}. */
    public void extendTo(int length) {
        int missing = length - payloadLength;
        if (missing > 0) {
            int at = splice(payloadLength, 0, missing);
            Arrays.fill(array(), at, at + missing, (byte) 0);
        }
    }

    /** Replaces the payload with a value that belongs to no other key. */
    public void setLarge(LargeValue value) {
        boolean wasTimed = holdsTimedFields();
        beforeChange();
        releaseLarge();
        int at = splice(0, payloadLength, Integer.BYTES);
        LittleEndian.putInt(array(), at, database.register(value));
        setTag((tag & ~VARIANT) | LARGE);
        value.timed = wasTimed;
        followDeadlines();
    }

    /** Replaces a hash's payload with one in the form of {@link TimedFields}. */
    public void setTimedFields(Bytes payload) {
        reset(ValueType.HASH, payload.length(), expiresAt());
        payload.copyTo(array(), payloadOffset);
        setTag(tag | VARIANT);
    }

    public void setHoldsIntegers(boolean integers) {
        setTag(integers ? tag | VARIANT : tag & ~VARIANT);
    }

    public void setExpiry(long expiresAt) {
        assert audit == null || audit.editing(this);
        long before = expiresAt();
        int newTag = (tag & ~(EXPIRING | DISTANT)) | expiryBits(expiresAt);
        reference = table.splice(
                reference, ACCESS_BYTES, metadataBytes(tag) - ACCESS_BYTES, metadataBytes(newTag) - ACCESS_BYTES);
        table.setTag(reference, newTag);
        point(reference);
        recordExpiry(before, expiresAt);
    }

    /** Records a use of the key. */
    public void touch() {
        int before = access();
        int record = database.keyspace.accessClock.afterUse(before);
        // Writing the same value would still send the cache line back to memory.
        if (record != before) {
            setAccess(record);
        }
    }

    /** Reports one change. A collection that is now empty is deleted, and views of its elements become invalid. */
    public void changed(KeyEvent event) {
        changed(event, 1);
    }

    /** Reports a change to {@code elements} elements, with a keyspace notification unless {@code event} is null. */
    public void changed(@Nullable KeyEvent event, long elements) {
        assert audit == null || audit.changed(this);
        database.keyspace.changes += elements;
        if (database.keyspace.listeners.length > 0) {
            database.publish(key(), event);
        }
        if (!is(ValueType.STRING)) {
            settleCollection(elements);
        }
    }

    /** Reports a change to a value's bookkeeping, such as a stream's groups, which WATCH and waiting clients ignore. */
    public void changedQuietly(@Nullable KeyEvent event, long elements) {
        assert audit == null || audit.changed(this);
        database.keyspace.changes += elements;
        if (event != null) {
            database.announce(key(), event);
        }
        settleCollection(elements);
    }

    private void settleCollection(long elements) {
        LargeValue large = large();
        if (large != null) {
            large.tidy(elements);
            database.recount(large);
        }
        followDeadlines();
        if (type().vanishesWhenEmpty() && size() == 0) {
            database.announce(key(), KeyEvent.DEL);
            remove();
        }
    }

    private void followDeadlines() {
        if (is(ValueType.HASH)) {
            updateFieldTimer();
        }
    }

    private void updateFieldTimer() {
        long dueAt = fieldsDueAt();
        if (dueAt != Table.NEVER || mayHaveTimer()) {
            database.setFieldTimer(key(), dueAt);
            LargeValue large = large();
            if (large != null) {
                large.timed = dueAt != Table.NEVER;
            }
        }
    }

    /** Removes expired fields until {@code budget} have been examined, and the key if none is left. Returns that number. */
    int expireFields(int budget) {
        beforeChange();
        List<Bytes> removed = new ArrayList<>();
        LargeValue large = large();
        int examined = 0;
        if (large == null) {
            examined = (int) size();
            new TimedFields(this).removeExpired(database.keyspace.now(), removed);
        }
        while (large != null && examined < budget && large.dueAt < database.keyspace.now()) {
            examined += large.removeExpired(database.keyspace.now(), removed);
        }
        if (!removed.isEmpty()) {
            reportExpired(
                    removed,
                    database.keyspace.dialect().fieldExpiryIsHashEvent()
                            ? KeyEvent.FIELDS_EXPIRED_IN_HASH
                            : KeyEvent.FIELDS_EXPIRED);
        }
        settleCollection(removed.size());
        return examined;
    }

    /** Reports that fields are gone because their time has passed. The journal gets a deletion of its own for them. */
    public void reportExpired(List<Bytes> fields, KeyEvent event) {
        Keyspace keyspace = database.keyspace;
        keyspace.stats.countExpiredFields(fields.size());
        if (keyspace.fieldRemovalListener != null) {
            keyspace.fieldRemovalListener.removed(database.index, key(), fields);
        }
        database.publish(key(), event.about(fields));
    }

    /** Deletes the key on a command's behalf. */
    public void delete(@Nullable KeyEvent event) {
        database.keyspace.changes++;
        if (database.keyspace.listeners.length > 0) {
            database.publish(key(), event);
        }
        remove();
    }

    /** Deletes the key because a command gave it a time that has passed. */
    public void deleteAsExpired() {
        database.keyspace.stats.expiredKeys++;
        delete(database.keyspace.dialect().pastDeadlineIsDeletion() ? KeyEvent.DEL : KeyEvent.EXPIRED);
    }

    /** Deletes the key because its time has passed. */
    public void expire() {
        database.keyspace.stats.expiredKeys++;
        discard(KeyEvent.EXPIRED);
    }

    /** Deletes the key on the server's own behalf. The journal gets a deletion of its own for it. */
    public void discard(KeyEvent event) {
        Bytes key = key();
        database.keyspace.removalListener.removed(database.index, key);
        database.publish(key, event);
        remove();
    }

    /**
     * Gives this key's value and expiry to another key, in place of {@code replaced} if that exists. With {@code copy}
     * false the two share a large value, and the caller must delete this key next. If memory runs out, nothing changes.
     */
    public Entry transferTo(Database target, @Nullable Entry replaced, Bytes key, boolean copy) {
        beforeChange();
        LargeValue large = large();
        if (large != null && copy) {
            large = large.copy();
        }
        boolean movesArray = isExternal() && !copy;
        Entry created = movesArray
                ? target.putExternal(replaced, key, target.strings.adopt(array()), payloadLength, expiresAt())
                : target.refill(replaced, key, type(), payloadLength, expiresAt());
        if (replaced != null) {
            target.announce(key, KeyEvent.NEW);
        }
        if (movesArray) {
            database.strings.disown(number());
            setTag(tag & ~VARIANT);
            point(reference);
        } else if (large != null && copy) {
            created.setLarge(large);
        } else {
            moveValueTo(created);
        }
        created.setAccess(copy ? database.keyspace.accessClock.initial() : access());
        return created;
    }

    /** Fills a new entry of the same type and length. A large value leaves this one. */
    void moveValueTo(Entry created) {
        LargeValue large = large();
        if (large == null) {
            System.arraycopy(array(), payloadOffset, created.array(), created.payloadOffset, payloadLength);
            created.setTag(isExternal() ? created.tag : created.tag | (tag & VARIANT));
            created.followDeadlines();
        } else {
            releaseLarge();
            created.setLarge(large);
        }
    }

    /** As {@link #initialize}, for an entry whose deadline an {@link Indexer} will pick up. */
    void initializeUnindexed(long expiresAt) {
        setAccess(database.keyspace.accessClock.initial());
        if (expiresAt != Table.NEVER) {
            countExpiry(expiresAt, 1);
            writeExpiry(expiresAt);
        }
    }

    void initialize(long expiresAt) {
        setAccess(database.keyspace.accessClock.initial());
        recordExpiry(Table.NEVER, expiresAt);
    }

    void reset(ValueType type, int length, long expiresAt) {
        long before = expiresAt();
        int newTag = tag(type, expiresAt);
        if (newTag == tag && length == payloadLength) {
            beforeChange();
        } else {
            reshape(newTag, metadataBytes(newTag) + length);
        }
        recordExpiry(before, expiresAt);
    }

    private void reshape(int newTag, int valueLength) {
        assert audit == null || audit.editing(this);
        boolean wasTimed = mayHaveTimer();
        int largeNumber = (tag & LARGE) == 0 ? -1 : number();
        int stringNumber = isExternal() ? number() : -1;
        long moved = table.splice(
                reference, ACCESS_BYTES, table.valueLength(reference) - ACCESS_BYTES, valueLength - ACCESS_BYTES);
        if (largeNumber >= 0) {
            database.unregister(largeNumber);
        } else if (stringNumber >= 0) {
            database.strings.free(stringNumber);
        }
        table.setTag(moved, newTag);
        point(moved);
        if (wasTimed) {
            database.setFieldTimer(key(), Table.NEVER);
        }
    }

    private void recordExpiry(long before, long after) {
        if (before == Table.NEVER && after == Table.NEVER) {
            return;
        }
        countExpiry(before, -1);
        countExpiry(after, 1);
        if (after != Table.NEVER) {
            writeExpiry(after);
        }
        if (after < before || after == Table.NEVER) {
            table.setDeadline(reference, after);
        }
    }

    private void countExpiry(long expiresAt, int keys) {
        if (expiresAt != Table.NEVER) {
            database.expiringKeys += keys;
            database.deadlineSum = database.expiringKeys == 0 ? 0 : database.deadlineSum + (double) expiresAt * keys;
        }
    }

    /**
     * Deletes the key without reporting it. Outside this package, use it only for a key whose creation was never
     * reported.
     */
    public void remove() {
        beforeChange();
        countExpiry(expiresAt(), -1);
        if (holdsTimedFields()) {
            database.setFieldTimer(key(), Table.NEVER);
        }
        releaseLarge();
        if (isExternal()) {
            database.strings.free(number());
        }
        table.remove(reference);
    }

    private void releaseLarge() {
        if ((tag & LARGE) != 0) {
            if (mayHaveTimer()) {
                database.setFieldTimer(key(), Table.NEVER);
            }
            database.unregister(number());
            setTag(tag & ~LARGE);
        }
    }

    private void setTag(int newTag) {
        assert audit == null || audit.editing(this);
        table.setTag(reference, newTag);
        tag = newTag;
    }
}
