package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.bytes.Words;
import dev.cinnabar.server.internal.base.config.Log;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.DatabaseBuilder;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Indexer;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads an RDB file from any source into databases of its own, so that a file that turns out bad changes nothing. Use it
 * on the engine thread: {@link #read}, or {@link #step} until it is done, and then {@link #install}. Its methods throw
 * as {@link RdbInput} does, which also tells the offset of a fault and what followed the file.
 */
public final class RdbLoader {
    private static final int SIGNATURE_BYTES = 9;
    private static final int SLOT_INFO_FIELDS = 3;
    private static final int BYTES_PER_STEP = 16 * 1024;

    /** The key of a value in the staging database. Its real one may be megabytes long, and would be copied for nothing. */
    private static final Bytes UNNAMED = Bytes.of("");

    private final Rdb rdb;
    private final Keyspace keyspace;
    private final Log log;
    private final RdbInput in;
    private final boolean dropsExpired;
    private final long sourceBytes;
    private final LoadLimit limit;
    private final Map<Integer, DatabaseBuilder> databases = new HashMap<>();
    private final Map<String, String> auxFields = new HashMap<>();
    private final List<Bytes> libraries = new ArrayList<>();
    private final Map<String, Runnable> moduleStates = new HashMap<>();
    private final Scratch key = new Scratch();
    /** Holds one key at a time, while its value is put together. */
    private Database staging;

    private DatabaseBuilder database;
    private @Nullable Iterator<DatabaseBuilder> unindexed;
    private @Nullable Indexer indexer;
    private long expiresAt = Table.NEVER;
    private long idleSeconds = -1;
    private int frequency = -1;
    private final IntFunction<Bytes> placeString = this::placeString;
    private Bytes name = new Bytes();
    private @Nullable Entry placed;
    private long placedBytes;
    private long keysLoaded;
    private long keysExpired;

    /** A primary drops the keys whose time has passed; a replica, or a log whose commands follow, keeps them. */
    public RdbLoader(Rdb rdb, Log log, RdbInput in, long sourceBytes, LoadLimit limit, boolean dropsExpired) {
        this.sourceBytes = sourceBytes;
        this.limit = limit;
        this.rdb = rdb;
        this.keyspace = rdb.keyspace();
        this.log = log;
        this.in = in;
        this.dropsExpired = dropsExpired;
        staging = keyspace.detachedDatabase();
        database = new DatabaseBuilder(keyspace);
        databases.put(0, database);
    }

    /** Drops all of the server's keys and function libraries, as installing an empty file would. */
    public static void clear(Rdb rdb) {
        rdb.replaceLibraries(List.of());
        Keyspace keyspace = rdb.keyspace();
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            if (keyspace.database(i).size() > 0) {
                keyspace.install(i, keyspace.detachedDatabase());
            }
        }
        rdb.moduleStates().values().forEach(ModuleState::clear);
    }

    /** Whether a file with these {@link #auxFields} is Cinnabar's. Redis 7 and Valkey always write {@code aof-base}. */
    public static boolean isByCinnabar(Map<String, String> auxFields) {
        return auxFields.getOrDefault("redis-ver", "").matches("([7-9]|\\d\\d)\\..*")
                && !auxFields.containsKey("aof-base");
    }

    /** Whether a file that starts with these bytes is meant to be an RDB file. */
    public static boolean hasSignature(Bytes start) {
        String text = start.toString();
        return text.startsWith("REDIS") || text.startsWith("VALKE");
    }

    /** Reads no further than the {@link #auxFields}. Calling it first is optional. */
    public void readHead() {
        readSignature();
        while (in.peekByte() == RdbCode.AUX) {
            readOther(in.readByte());
        }
    }

    /** The memory that Cinnabar needed for the data when it wrote the file; 0 for another server's file. */
    public long statedBytes() {
        String stated = auxFields.getOrDefault("used-mem", "");
        return isByCinnabar(auxFields) && stated.matches("\\d{1,18}") ? Long.parseLong(stated) : 0;
    }

    /** Drops what has been read, after an {@link OutOfMemoryError}, and returns about how much all of it needs. */
    public long abandon() {
        long loaded = loadedBytes();
        if (placedBytes == 0 && limit.allows(loaded)) {
            // The heap ran out although the loaded keys fit, so a half-built collection must hold the rest.
            loaded = Math.max(loaded, MemoryBudget.JVM.heapBytes() - keyspace.usedBytes());
        }
        databases.clear();
        placed = null;
        staging = keyspace.detachedDatabase();
        database = new DatabaseBuilder(keyspace);
        unindexed = null;
        indexer = null;
        if (statedBytes() > 0) {
            return statedBytes();
        }
        // A string that could not be allocated was never read, so it is added apart from the extrapolation.
        return placedBytes + LoadLimit.extrapolate(loaded, Math.max(BYTES_PER_STEP, in.offset()), sourceBytes);
    }

    private long loadedBytes() {
        long total = 0;
        for (DatabaseBuilder builder : databases.values()) {
            total += builder.database().usedBytes();
        }
        return total;
    }

    public void read() {
        boolean more = true;
        while (more) {
            more = step();
        }
    }

    /** Does about a millisecond's work, or reads one larger key. Returns whether more is left. */
    public boolean step() {
        if (unindexed != null) {
            return index(unindexed);
        }
        if (in.offset() == 0) {
            readSignature();
        }
        long until = in.offset() + BYTES_PER_STEP;
        while (unindexed == null && in.offset() < until) {
            int code = in.readByte();
            if (code < RdbCode.KEY_METADATA) {
                readKey(code);
            } else {
                readOther(code);
            }
        }
        limit.require(loadedBytes());
        return true;
    }

    private boolean index(Iterator<DatabaseBuilder> rest) {
        if (indexer != null && indexer.step()) {
            return true;
        }
        RdbException.check(indexer == null || indexer.finish(), "a key comes twice");
        indexer = rest.hasNext() ? rest.next().indexer() : null;
        return indexer != null;
    }

    private void readOther(int code) {
        switch (code) {
            case RdbCode.EXPIRY_MILLIS -> expiresAt = in.readLong();
            case RdbCode.EXPIRY_SECONDS -> expiresAt = in.readInt() * 1000L;
            case RdbCode.IDLE -> idleSeconds = in.readLength();
            case RdbCode.FREQUENCY -> frequency = in.readByte();
            case RdbCode.SELECT -> select(in.readLength());
            case RdbCode.RESIZE -> skipLengths(2);
            case RdbCode.SLOT_INFO -> skipLengths(SLOT_INFO_FIELDS);
            case RdbCode.AUX ->
                auxFields.put(in.readString().toString(), in.readString().toString());
            case RdbCode.FUNCTION -> libraries.add(in.readString().copy());
            case RdbCode.KEY_METADATA -> ModuleData.skipKeyMetadata(in);
            case RdbCode.MODULE_AUX -> readModuleState();
            case RdbCode.END -> {
                verifyChecksum();
                unindexed = databases.values().iterator();
            }
            default -> throw RdbException.unsupported("data of RDB type " + code);
        }
    }

    /** Replaces all of the server's keys and function libraries. It is neither journalled nor counted as a change. */
    public void install() {
        try {
            rdb.replaceLibraries(libraries);
        } catch (CommandException e) {
            throw new RdbException("a function library does not load: " + e.reply());
        }
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            DatabaseBuilder filled = databases.get(i);
            if (filled != null || keyspace.database(i).size() > 0) {
                keyspace.install(i, filled == null ? keyspace.detachedDatabase() : filled.database());
            }
        }
        rdb.moduleStates()
                .forEach((module, state) ->
                        moduleStates.getOrDefault(module, state::clear).run());
    }

    /** The named values at the head of the file, such as {@code repl-id}. */
    public Map<String, String> auxFields() {
        return auxFields;
    }

    public long keysLoaded() {
        return keysLoaded;
    }

    public long keysExpired() {
        return keysExpired;
    }

    private void readSignature() {
        String signature = in.readRaw(SIGNATURE_BYTES).toString();
        RdbException.check(signature.matches("REDIS\\d{4}|VALKEY\\d{3}"), "not an RDB file");
        boolean valkey = signature.startsWith("VALKEY");
        int version = Integer.parseInt(signature.substring(valkey ? 6 : 5));
        if (!rdb.accepts(version) || valkey != (version >= RdbCode.VALKEY_VERSION)) {
            throw RdbException.unsupported("RDB version " + version);
        }
        in.setVersion(version);
    }

    private void select(long index) {
        if (index < 0 || index >= keyspace.databaseCount()) {
            throw new RdbException("it has database " + Long.toUnsignedString(index) + ", but 'databases' is "
                    + keyspace.databaseCount());
        }
        database = databases.computeIfAbsent((int) index, unused -> new DatabaseBuilder(keyspace));
    }

    private void readKey(int type) {
        name = in.readString(key, sourceBytes);
        long deadline = deadline();
        try {
            Entry entry = type == RdbCode.STRING ? readString(deadline) : readValue(type, deadline);
            if (entry != null) {
                keyspace.accessClock().restore(entry, idleSeconds, frequency);
                keysLoaded++;
            }
        } catch (RdbException e) {
            throw new RdbException(
                    e.getMessage() + " (key " + Words.quote(name.slice(0, Math.min(name.length(), 100))) + ")");
        }
        expiresAt = Table.NEVER;
        idleSeconds = -1;
        frequency = -1;
    }

    private @Nullable Entry readString(long deadline) {
        if (drops(deadline)) {
            in.readString();
            return null;
        }
        return in.readLongString(sourceBytes, placeString)
                ? placed
                : database.addString(name, in.readString(), deadline);
    }

    private Bytes placeString(int length) {
        placedBytes = length;
        placed = database.addUnfilledString(name, length, deadline());
        placedBytes = 0;
        return placed.value();
    }

    private long deadline() {
        return expiresAt == -1 ? Table.NEVER : expiresAt;
    }

    private @Nullable Entry readValue(int type, long deadline) {
        keyspace.beginCommand(false);
        Entry built = rdb.read(in, type, staging, UNNAMED, Table.NEVER);
        if (built != null && drops(deadline)) {
            built.remove();
            return null;
        }
        return built == null ? null : database.take(name, built, deadline);
    }

    private boolean drops(long deadline) {
        boolean expired = dropsExpired && deadline < keyspace.now();
        keysExpired += expired ? 1 : 0;
        return expired;
    }

    private void skipLengths(int count) {
        for (int i = 0; i < count; i++) {
            in.readLength();
        }
    }

    private void readModuleState() {
        long id = in.readLength();
        ModuleState state = rdb.moduleStates().get(RdbCode.moduleName(id));
        if (state == null && isByCinnabar(auxFields)) {
            throw RdbException.unknownModuleType(RdbCode.moduleName(id)); // the next save would lose it
        } else if (state == null) {
            skipModuleState(RdbCode.moduleName(id));
        } else {
            moduleStates.put(state.name(), state.read(in, RdbCode.moduleVersion(id)));
        }
    }

    /** What a Redis module keeps beside the keys is of no use without that module. */
    private void skipModuleState(String name) {
        ModuleData.skip(in, name);
        log.warning("Ignoring the settings that the module '" + name + "' stored in the RDB file");
    }

    private void verifyChecksum() {
        if (in.version() >= RdbCode.FIRST_VERSION_WITH_CHECKSUM) {
            long computed = in.checksum();
            long stored = in.readLong();
            RdbException.check(stored == computed || stored == 0, "wrong checksum"); // zero: written without one
        }
    }
}
