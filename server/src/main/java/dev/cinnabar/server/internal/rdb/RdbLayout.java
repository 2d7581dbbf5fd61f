package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.storage.store.AccessClock;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** An RDB file. A database can be selected many times, as its keys come in no order. */
final class RdbLayout extends Layout {
    /** For each database its numbers of keys and of expiring keys, until they have been written. */
    private final Map<Integer, int[]> sizes = new HashMap<>();

    private final boolean checksummed;
    private final int version;
    private final Dialect spelling;
    private final AccessClock accessClock;
    private final boolean evictsByAge;

    /** Make it at the instant that the file shows. */
    RdbLayout(Rdb rdb, Dialect reader) {
        super(rdb);
        version = rdb.fileVersion(reader);
        spelling = version == RdbCode.VALKEY_VERSION ? Dialect.VALKEY : Dialect.REDIS;
        checksummed = rdb.writesChecksums();
        accessClock = rdb.keyspace().accessClock();
        evictsByAge = accessClock.evictsByAge();
    }

    @Override
    void head(RdbOutput out) {
        Keyspace keyspace = rdb.keyspace();

        out.writeRaw(Bytes.of(RdbCode.signature(version)));
        BiConsumer<String, Object> aux = (name, value) -> {
            out.writeByte(RdbCode.AUX);
            out.writeString(Bytes.of(name));
            out.writeString(Bytes.of(value.toString()));
        };
        aux.accept("redis-ver", rdb.dialect().redisVersion());
        aux.accept("redis-bits", Long.SIZE);
        aux.accept("ctime", keyspace.now() / 1000);
        aux.accept("used-mem", keyspace.usedBytes());
        rdb.auxFields(aux);
        for (Bytes source : rdb.librarySources()) {
            out.writeByte(RdbCode.FUNCTION);
            out.writeString(source);
        }
        for (ModuleState state : rdb.moduleStates().values()) {
            if (!state.asCommands().isEmpty()) {
                out.writeByte(RdbCode.MODULE_AUX);
                state.write(out);
            }
        }
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            Database database = keyspace.database(i);
            if (database.size() > 0) {
                sizes.put(i, new int[] {database.size(), database.expiringKeys()});
            }
        }
    }

    @Override
    void select(int database, RdbOutput out) {
        out.writeByte(RdbCode.SELECT);
        out.writeLength(database);
        int[] counts = sizes.remove(database);
        if (counts != null) {
            out.writeByte(RdbCode.RESIZE);
            out.writeLength(counts[0]);
            out.writeLength(counts[1]);
        }
    }

    @Override
    void write(Entry entry, RdbOutput out) {
        introduce(entry, out).write(entry, out);
    }

    @Override
    boolean introduceString(Entry entry, RdbOutput out) {
        introduce(entry, out);
        return true;
    }

    @Override
    Frozen freeze(Entry entry, RdbOutput out) {
        return introduce(entry, out).freeze(entry, out);
    }

    /** Writes what comes before the value, and returns the value's writer. */
    private ValueWriter introduce(Entry entry, RdbOutput out) {
        if (entry.expires()) {
            out.writeByte(RdbCode.EXPIRY_MILLIS);
            out.writeLong(entry.expiresAt());
        }
        if (accessClock.countsUses()) {
            out.writeByte(RdbCode.FREQUENCY);
            out.writeByte(accessClock.frequency(entry.access()));
        } else if (evictsByAge) {
            out.writeByte(RdbCode.IDLE);
            out.writeLength(accessClock.idleSeconds(entry.access()));
        }
        ValueWriter writer = rdb.writerOf(entry, spelling);
        int type = writer.type(entry);
        assert RdbCode.versionOf(type) <= version : "the file's version cannot hold type " + type;
        out.writeByte(type);
        out.writeString(entry.key(key));
        return writer;
    }

    @Override
    Bytes tail(long checksum) {
        byte[] tail = new byte[1 + Long.BYTES];
        tail[0] = (byte) RdbCode.END;
        LittleEndian.putLong(tail, 1, checksummed ? Crc64.update(checksum, tail, 0, 1) : 0);
        return new Bytes(tail);
    }
}
