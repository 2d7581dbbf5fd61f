package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/** Fills a {@linkplain Keyspace#detachedDatabase detached database} in bulk. It is of use once it has been indexed. */
public final class DatabaseBuilder {
    private final Database database;
    private final Entry entry;

    public DatabaseBuilder(Keyspace keyspace) {
        database = keyspace.detachedDatabase();
        entry = new Entry(database, Table.NONE);
    }

    public Database database() {
        return database;
    }

    /** Returns a handle that is good until the next key is added, and only for setting its access record. */
    public Entry addString(Bytes key, Bytes value, long expiresAt) {
        append(key, ValueType.STRING, value.length(), expiresAt);
        value.copyTo(entry.array(), entry.offset());
        return entry;
    }

    /** Adds a string whose bytes the caller then writes through the handle. */
    public Entry addUnfilledString(Bytes key, int length, long expiresAt) {
        append(key, ValueType.STRING, length, expiresAt);
        return entry;
    }

    /** As {@link #addString}, for the value of a key in another detached database, which loses that key. */
    public Entry take(Bytes key, Entry source, long expiresAt) {
        append(key, source.type(), source.length(), expiresAt);
        source.moveValueTo(entry);
        source.remove();
        return entry;
    }

    /** To be called once, after the last key. */
    public Indexer indexer() {
        return new Indexer(database.table, database.expiringKeys == 0 ? null : this::expiresAt);
    }

    private long expiresAt(long reference) {
        entry.point(reference);
        return entry.expiresAt();
    }

    private void append(Bytes key, ValueType type, int length, long expiresAt) {
        if (Entry.goesExternal(type, length)) {
            int number = database.strings.allocate(length, false);
            append(key, type, Entry.STUB_BYTES, expiresAt);
            entry.setExternal(number, length);
            return;
        }
        int tag = Entry.tag(type, expiresAt);
        entry.point(database.table.append(key, tag, Entry.metadataBytes(tag) + length));
        entry.initializeUnindexed(expiresAt);
    }
}
