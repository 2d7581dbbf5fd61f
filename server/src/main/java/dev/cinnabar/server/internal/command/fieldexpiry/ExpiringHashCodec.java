package dev.cinnabar.server.internal.command.fieldexpiry;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.ListpackReader;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbException;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import dev.cinnabar.server.internal.rdb.ValueReader;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.Frozen;
import dev.cinnabar.server.internal.storage.value.HashValue;
import dev.cinnabar.server.internal.storage.value.LargeCollection;

/**
 * Saves and reads a hash with expiring fields, in Valkey's form and in Redis's. Fields whose time has passed are read
 * like any other: they expire afterwards, so that replicas and the journal hear of it.
 */
final class ExpiringHashCodec implements ValueReader, ValueWriter {
    /** Redis 7.4's release candidates wrote this and {@link RdbCode#HASH_EXPIRING}, without the earliest deadline. */
    static final int EARLY_REDIS_LISTPACK = 23;

    private static final long VALKEY_NONE = -1;
    private static final long REDIS_NONE = 0;

    /** Redis refuses a file with a later deadline. It lies after the year 10000. */
    private static final long LAST_REDIS_DEADLINE = (1L << 48) - 1;

    private final boolean writesForRedis;

    ExpiringHashCodec(boolean writesForRedis) {
        this.writesForRedis = writesForRedis;
    }

    @Override
    public ValueWriter forRedis() {
        return new ExpiringHashCodec(true);
    }

    @Override
    public int type(Entry entry) {
        return writesForRedis ? RdbCode.REDIS_HASH_EXPIRING : RdbCode.HASH_EXPIRING;
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        writeHead(entry, out);
        for (Cursor cursor = new HashValue(entry).storedFields(); cursor.next(); ) {
            writeField(cursor, out);
        }
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        writeHead(entry, out);
        return fields(entry).freeze(cursor -> writeField(cursor, out));
    }

    @Override
    public Frozen asCommands(Entry entry, boolean freezes, Commands out) {
        Bytes key = entry.key().copy();
        if (freezes) {
            return fields(entry).freeze(field -> spell(key, field, out));
        }
        for (Cursor cursor = new HashValue(entry).storedFields(); cursor.next(); ) {
            spell(key, cursor, out);
        }
        return count -> true;
    }

    private static void spell(Bytes key, Cursor field, Commands out) {
        if (field.deadline() == Table.NEVER) {
            out.add("HSET", key, field.member(), field.value());
        } else {
            Bytes at = Bytes.of(field.deadline());
            out.add(
                    "HSETEX",
                    key,
                    Bytes.of("PXAT"),
                    at,
                    FieldExpiryUpdate.FIELDS,
                    Bytes.of(1),
                    field.member(),
                    field.value());
        }
    }

    private static LargeCollection fields(Entry entry) {
        return (LargeCollection) requireNonNull(entry.large());
    }

    /** Redis stores deadlines relative to a base. With a base of 1, the stored numbers equal the deadlines. */
    private void writeHead(Entry entry, RdbOutput out) {
        if (writesForRedis) {
            out.writeLong(1);
        }
        out.writeLength(entry.size());
    }

    private void writeField(Cursor cursor, RdbOutput out) {
        boolean expires = cursor.deadline() != Table.NEVER;
        if (writesForRedis) {
            out.writeLength(expires ? Math.max(1, Math.min(cursor.deadline(), LAST_REDIS_DEADLINE)) : REDIS_NONE);
        }
        out.writeString(cursor.member());
        out.writeString(cursor.value());
        if (!writesForRedis) {
            out.writeLong(expires ? cursor.deadline() : VALKEY_NONE);
        }
    }

    @Override
    public Entry read(RdbInput in, int type, Database database, Bytes key) {
        HashValue hash = HashValue.open(database, key);
        boolean hasEarliest = type == RdbCode.REDIS_HASH_EXPIRING || type == RdbCode.REDIS_HASH_EXPIRING_LISTPACK;
        long earliest = hasEarliest ? in.readLong() : 1;
        if (type == RdbCode.REDIS_HASH_EXPIRING_LISTPACK || type == EARLY_REDIS_LISTPACK) {
            for (ListpackReader pack = new ListpackReader(in.readString()); pack.hasNext(); ) {
                add(hash, pack.next(), pack.next(), deadline(pack.nextLong(), REDIS_NONE));
            }
        } else if (type == RdbCode.HASH_EXPIRING && in.version() >= RdbCode.VALKEY_VERSION) {
            for (int left = in.readCount(); left > 0; left--) {
                add(hash, in.readString().copy(), in.readString().copy(), deadline(in.readLong(), VALKEY_NONE));
            }
        } else {
            for (int left = in.readCount(); left > 0; left--) {
                long rank = in.readLength(); // 1 stands for the earliest deadline
                long deadline = deadline(rank == REDIS_NONE ? REDIS_NONE : earliest + rank - 1, REDIS_NONE);
                add(hash, in.readString().copy(), in.readString(), deadline);
            }
        }
        return hash.entry();
    }

    private static long deadline(long saved, long none) {
        RdbException.check(saved >= 0 || saved == none, "a field expires before 1970");
        return saved == none ? Table.NEVER : Math.min(saved, Table.NEVER - 1);
    }

    private static void add(HashValue hash, Bytes field, Bytes value, long deadline) {
        RdbException.check(hash.restore(field, value, deadline), "a field comes twice");
    }
}
