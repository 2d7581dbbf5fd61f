package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.value.Frozen;

/** The output format of a snapshot: an RDB file, or commands. An instance serves one snapshot. */
abstract class Layout {
    final Rdb rdb;
    final Bytes key = new Bytes();

    Layout(Rdb rdb) {
        this.rdb = rdb;
    }

    /** Writes all that is not a key. It is called at the instant that the snapshot shows. */
    abstract void head(RdbOutput out);

    /** Makes the keys that follow belong to a database. */
    abstract void select(int database, RdbOutput out);

    abstract void write(Entry entry, RdbOutput out);

    /** Writes all of a string's key but the value, if what then follows is a string as {@link Encoder} writes it. */
    boolean introduceString(Entry entry, RdbOutput out) {
        return false;
    }

    /** See {@link ValueWriter#freeze}. */
    abstract Frozen freeze(Entry entry, RdbOutput out);

    /** What follows the last key, given the checksum of all before. Any thread may call it. */
    abstract Bytes tail(long checksum);
}
