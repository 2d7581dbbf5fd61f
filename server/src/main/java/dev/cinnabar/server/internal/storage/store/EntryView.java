package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import org.jspecify.annotations.Nullable;

/**
 * Reads a key's entry, and knows its format. {@link Entry} adds the changes.
 *
 * <p>The table entry's value holds three bytes of {@link AccessClock} record, six of expiry time if the key has one,
 * and the payload: a string, a packed collection, or the number of a {@link LargeValue}. A packed collection starts with
 * its number of elements in two bytes.
 *
 * <p>A large string is <em>external</em>: it has an array of its own, and the entry holds only that block's number and the string's
 * length. So giving it another key or expiry time does not copy it. Outside this package it looks like any other string.
 */
public abstract sealed class EntryView permits Entry {
    private static final int TYPE_BITS = 0x07;
    static final int LARGE = 0x08;
    static final int EXPIRING = 0x10;
    /** A packed set is an array of integers; a packed hash is {@link TimedFields}; a string is external. */
    static final int VARIANT = 0x20;
    /** The expiry time is after the year 10889, and takes eight bytes instead of six. */
    static final int DISTANT = 0x40;

    static final int ACCESS_BYTES = 3;
    private static final int EXPIRY_BYTES = 6;

    /** With a key of ordinary length, a string up to this size fits a page of the {@link Arena}. */
    static final int MAX_INLINE_BYTES = 127 * 1024;

    private static final int EXTERNAL_STRING = ValueType.STRING.code() | VARIANT;

    /** What an external string keeps in its entry. */
    static final int STUB_BYTES = 2 * Integer.BYTES;

    final Database database;
    final Table table;
    long reference;
    int tag;
    int valueOffset;
    int payloadOffset;
    int payloadLength;
    /** Only under {@code -ea}, and only for the handles that commands are given. */
    @Nullable
    HandleAudit audit;

    EntryView(Database database, long reference) {
        this.database = database;
        this.table = database.table;
        if (reference != Table.NONE) {
            point(reference);
        }
    }

    void point(long newReference) {
        reference = newReference;
        tag = table.tag(newReference);
        valueOffset = table.valueOffset(newReference);
        int metadata = metadataBytes(tag);
        payloadOffset = valueOffset + metadata;
        payloadLength = table.valueLength(newReference) - metadata;
        if (isExternal()) {
            payloadLength = LittleEndian.getInt(table.array(newReference), payloadOffset + Integer.BYTES);
            payloadOffset = 0;
        }
    }

    /** Whether a value is kept outside its entry. */
    static boolean goesExternal(ValueType type, long length) {
        return length > MAX_INLINE_BYTES && type == ValueType.STRING;
    }

    boolean isExternal() {
        return (tag & (TYPE_BITS | VARIANT)) == EXTERNAL_STRING;
    }

    /** The array that holds the table's entry. */
    byte[] block() {
        assert audit == null || audit.used();
        return table.array(reference);
    }

    int metadataEnd() {
        return valueOffset + metadataBytes(tag);
    }

    /** The number of the {@link LargeValue}, or of an external string's block. */
    int number() {
        return LittleEndian.getInt(block(), metadataEnd());
    }

    static int tag(ValueType type, long expiresAt) {
        return type.code() | expiryBits(expiresAt);
    }

    static int expiryBits(long expiresAt) {
        return expiresAt == Table.NEVER
                ? 0
                : expiresAt >>> (EXPIRY_BYTES * Byte.SIZE) == 0 ? EXPIRING : EXPIRING | DISTANT;
    }

    static int metadataBytes(int tag) {
        return ACCESS_BYTES + ((tag & EXPIRING) == 0 ? 0 : (tag & DISTANT) == 0 ? EXPIRY_BYTES : Long.BYTES);
    }

    public Database database() {
        return database;
    }

    /** A new view of the key. */
    public Bytes key() {
        assert audit == null || audit.used();
        return table.key(reference, new Bytes());
    }

    /** Points {@code view} at the key, and returns it. */
    public Bytes key(Bytes view) {
        return table.key(reference, view);
    }

    public ValueType type() {
        return ValueType.of(tag & TYPE_BITS);
    }

    public boolean is(ValueType type) {
        return (tag & TYPE_BITS) == type.code();
    }

    /** The array that holds the payload, from {@link #offset()}. Ask again after any change. */
    public byte[] array() {
        assert audit == null || audit.used();
        return isExternal() ? database.strings.array(number()) : block();
    }

    public int offset() {
        return payloadOffset;
    }

    public int length() {
        return payloadLength;
    }

    /** A new view of the payload. */
    public Bytes value() {
        return new Bytes(array(), payloadOffset, payloadLength);
    }

    /** The payload as it is now, for use after the command. */
    public ValueLoan lend() {
        return table.lend(reference, value());
    }

    public @Nullable LargeValue large() {
        return (tag & LARGE) == 0 ? null : database.largeValue(LittleEndian.getInt(block(), payloadOffset));
    }

    /** Whether a packed set is an array of integers. */
    public boolean holdsIntegers() {
        return (tag & VARIANT) != 0 && is(ValueType.SET);
    }

    public boolean holdsTimedFields() {
        return (tag & VARIANT) != 0 && is(ValueType.HASH);
    }

    /** No field expires before this. It is {@link Table#NEVER} exactly if none has a deadline. */
    public long fieldsDueAt() {
        if ((tag & (LARGE | VARIANT)) == 0 || !is(ValueType.HASH)) {
            return Table.NEVER;
        }
        LargeValue large = large();
        return large != null ? large.dueAt : holdsTimedFields() ? TimedFields.earliestDeadline(this) : Table.NEVER;
    }

    boolean mayHaveTimer() {
        LargeValue large = large();
        return large == null ? holdsTimedFields() : large.timed;
    }

    /** The number of elements of a collection. */
    public long size() {
        LargeValue large = large();
        return large == null ? LittleEndian.getUnsignedShort(array(), payloadOffset) : large.size();
    }

    /** The last Unix millisecond in which the key lives, or {@link Table#NEVER}. */
    public long expiresAt() {
        if ((tag & EXPIRING) == 0) {
            return Table.NEVER;
        }
        long bytes = LittleEndian.getLong(block(), metadataEnd() - Long.BYTES);
        return (tag & DISTANT) == 0 ? bytes >>> (Long.SIZE - EXPIRY_BYTES * Byte.SIZE) : bytes;
    }

    public boolean expires() {
        return (tag & EXPIRING) != 0;
    }

    void writeExpiry(long expiresAt) {
        int at = valueOffset + ACCESS_BYTES;
        if ((tag & DISTANT) != 0) {
            LittleEndian.putLong(block(), at, expiresAt);
        } else {
            LittleEndian.putInt(block(), at, (int) expiresAt);
            LittleEndian.putShort(block(), at + Integer.BYTES, (int) (expiresAt >>> Integer.SIZE));
        }
    }

    /** The key's {@link AccessClock} record. */
    public int access() {
        byte[] array = block();
        return LittleEndian.getUnsignedShort(array, valueOffset) | (array[valueOffset + 2] & 0xFF) << 16;
    }

    public void setAccess(int record) {
        byte[] array = block();
        LittleEndian.putShort(array, valueOffset, record);
        array[valueOffset + 2] = (byte) (record >>> 16);
    }

    /** The memory that the key and its value take. */
    public long footprint() {
        LargeValue large = large();
        FieldTimers timers = database.fieldTimers;
        return table.footprint(reference)
                + (large == null ? 0 : large.bytes())
                + (isExternal() ? database.strings.footprint(number()) : 0)
                + (timers != null && mayHaveTimer() ? timers.footprint(key()) : 0);
    }
}
