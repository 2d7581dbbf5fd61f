package dev.cinnabar.server.internal.storage.value;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Table;

/** The fields of a hash that can hold deadlines. {@link #find} gives the number by which the other methods know a field. */
interface ExpiringFields {
    /** The time at which no field has expired yet. */
    long BEGINNING = Long.MIN_VALUE;

    /** Finds a field, even one whose time has passed, or returns {@link Table#NONE}. */
    long find(Bytes name);

    long deadline(long field);

    Bytes value(long field);

    /** Replaces the field that was found, or with {@link Table#NONE} adds one. */
    void put(long found, Bytes name, Bytes value, long deadline);

    void setDeadline(long field, long deadline);

    void remove(long field);

    /** The number of fields that are alive at {@code now}. */
    int sizeAt(long now);

    /** A cursor over the fields that are alive at {@code now}. */
    KeyedCursor cursorAt(long now);
}
