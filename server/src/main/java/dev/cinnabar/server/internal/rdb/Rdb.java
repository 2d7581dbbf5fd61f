package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One server's readers and writers of the RDB format. The five basic types are built in; features add those for their
 * own types, and the function libraries. Only the engine thread uses it.
 */
public final class Rdb {
    private static final int FOOTER_BYTES = Short.BYTES + Long.BYTES;
    /** A large collection may compress well, so no more than this is set aside for it in advance. */
    private static final int MAX_GUESSED_DUMP_BYTES = 8 << 20;

    /** The function libraries, which a snapshot carries beside the keys. */
    public interface Libraries {
        /** The source of each library. */
        List<Bytes> sources();

        /** Replaces all libraries, or throws {@link CommandException} and changes nothing. */
        void replace(List<Bytes> sources);
    }

    private enum VersionCheck {
        STRICT,
        RELAXED
    }

    private record WriterRule(Predicate<Entry> applies, ValueWriter writer) {}

    private final Config config;
    private final Keyspace keyspace;
    private final Setting<Boolean> compression;
    private final Setting<Boolean> checksums;
    private final Setting<VersionCheck> versionCheck;
    private final Map<Integer, ValueReader> readers = new HashMap<>();
    private final Map<String, ValueReader> moduleReaders = new HashMap<>();
    private final Map<String, ModuleState> moduleStates = new LinkedHashMap<>();
    private final List<WriterRule> writerRules = new ArrayList<>();
    private final List<Consumer<BiConsumer<String, Object>>> auxSources = new ArrayList<>();
    private final BasicWriter basicWriter = new BasicWriter();

    private Runnable moduleDeclarer = () -> {};
    private @Nullable Libraries libraries;
    private @Nullable BasicReader basicReader;
    private @Nullable Lzf lzf;
    private WeakReference<byte[]> lastDump = new WeakReference<>(null);

    public Rdb(Config config, Keyspace keyspace) {
        this.config = config;
        this.keyspace = keyspace;
        compression = config.flag("rdbcompression", true);
        checksums = config.flag("rdbchecksum", true).with(Setting.Trait.IMMUTABLE);
        versionCheck = config.choice("rdb-version-check", VersionCheck.STRICT);
    }

    public void addReader(ValueReader reader, int... types) {
        for (int type : types) {
            readers.put(type, reader);
        }
    }

    /** Adds the reader of a module's type. It starts after the module's id, and reads the closing tag too. */
    public void addModuleReader(String typeName, ValueReader reader) {
        if (moduleReaders.putIfAbsent(typeName, reader) != null) {
            throw new IllegalArgumentException("the type '" + typeName + "' exists already");
        }
    }

    /** Gives {@code declarer} a last chance to add the reader of a module's type. */
    public void beforeUnknownModuleType(Runnable declarer) {
        moduleDeclarer = declarer;
    }

    public void addModuleState(ModuleState state) {
        if (moduleStates.putIfAbsent(state.name(), state) != null) {
            throw new IllegalArgumentException("the state '" + state.name() + "' exists already");
        }
    }

    /** By name. */
    Map<String, ModuleState> moduleStates() {
        return moduleStates;
    }

    /** The commands that rebuild all data outside keys: the function libraries, and the state of modules. */
    public List<List<Bytes>> stateAsCommands() {
        List<List<Bytes>> commands = new ArrayList<>();
        librarySources().forEach(source -> commands.add(List.of(Bytes.of("FUNCTION"), Bytes.of("LOAD"), source)));
        moduleStates.values().forEach(state -> commands.addAll(state.asCommands()));
        return commands;
    }

    /** Makes {@code writer} write the entries that {@code applies} picks. It is never asked about a string. */
    public void addWriter(Predicate<Entry> applies, ValueWriter writer) {
        writerRules.add(new WriterRule(applies, writer));
    }

    public void setLibraries(Libraries functions) {
        libraries = functions;
    }

    /** Adds a source of the named values at the head of a file. It is asked at the instant that the file shows. */
    public void addAuxFields(Consumer<BiConsumer<String, Object>> source) {
        auxSources.add(source);
    }

    /** An output that gathers in memory, to be {@linkplain #seal sealed}. */
    public RdbOutput newOutput() {
        return new RdbOutput(compressor(), null);
    }

    /** Ends a payload, as DUMP and FUNCTION DUMP give it, with its version and checksum. */
    public static Bytes seal(RdbOutput out, int version) {
        out.writeByte(version);
        out.writeByte(version >>> 8);
        Bytes body = out.contents();
        out.writeLong(Crc64.update(0, body.array(), 0, body.length()));
        return out.contents();
    }

    /** Opens the body of a payload, or returns null if its version or checksum is wrong. */
    public @Nullable RdbInput unseal(Bytes payload) {
        int bodyLength = payload.length() - FOOTER_BYTES;
        if (bodyLength < 0) {
            return null;
        }
        int footer = payload.offset() + bodyLength;
        int version = LittleEndian.getUnsignedShort(payload.array(), footer);
        long checksum = Crc64.update(0, payload.array(), payload.offset(), footer + Short.BYTES);
        long stored = LittleEndian.getLong(payload.array(), footer + Short.BYTES);
        boolean unchecked = stored == 0 && (keyspace.isReplaying() || dialect().acceptsPayloadWithoutChecksum());
        if (!accepts(version) || (checksum != stored && !unchecked)) {
            return null;
        }
        RdbInput in = new RdbInput(payload.slice(0, bodyLength));
        in.setVersion(version);
        return in;
    }

    /** The payload that DUMP gives. */
    public Bytes dump(Entry entry) {
        return dump(entry, dialect());
    }

    /** A payload in the oldest version that holds the value. See {@link #fileVersion}. */
    Bytes dump(Entry entry, Dialect reader) {
        return dump(entry, reader, newOutput());
    }

    /** As {@link #dump}, but good only until the next call, as it reuses an array. A new one costs as much as filling it. */
    Bytes dumpBriefly(Entry entry) {
        byte[] spare = lastDump.get();
        Bytes payload = dump(entry, dialect(), spare == null ? newOutput() : new RdbOutput(compressor(), null, spare));
        if (payload.array() != spare && payload.array().length <= MAX_GUESSED_DUMP_BYTES) {
            lastDump = new WeakReference<>(payload.array());
        }
        return payload;
    }

    private Bytes dump(Entry entry, Dialect reader, RdbOutput out) {
        out.reserve(Math.max(entry.length() + 32L, Math.min(entry.footprint(), MAX_GUESSED_DUMP_BYTES)));
        ValueWriter writer = writerOf(entry, reader);
        int type = writer.type(entry);
        out.writeByte(type);
        writer.write(entry, out);
        return seal(out, RdbCode.versionOf(type));
    }

    ValueWriter writerOf(Entry entry, Dialect reader) {
        return reader == Dialect.REDIS ? writerOf(entry).forRedis() : writerOf(entry);
    }

    ValueWriter writerOf(Entry entry) {
        for (int i = 0; i < writerRules.size() && !entry.is(ValueType.STRING); i++) {
            if (writerRules.get(i).applies.test(entry)) {
                return writerRules.get(i).writer;
            }
        }
        return basicWriter;
    }

    /** Reads a value as {@link ValueReader#read} does, and settles it with its expiry. */
    @Nullable
    Entry read(RdbInput in, int type, Database database, Bytes key, long expiresAt) {
        if (type == RdbCode.STRING) {
            return database.putString(null, key, in.readString(), expiresAt);
        }
        Entry entry = type == RdbCode.MODULE
                ? readModule(in, database, key)
                : readerOf(type).read(in, type, database, key);
        if (entry == null) {
            return null;
        }
        if (expiresAt != Table.NEVER) {
            entry.setExpiry(expiresAt);
        }
        int keys = database.size();
        entry.changed(null, 0);
        return database.size() == keys ? entry : null;
    }

    private ValueReader readerOf(int type) {
        if (BasicReader.holds(type) != null) {
            if (basicReader == null) {
                basicReader = new BasicReader();
            }
            return basicReader;
        }
        ValueReader reader = readers.get(type);
        if (reader == null) {
            throw RdbException.unsupported("data of RDB type " + type);
        }
        return reader;
    }

    private @Nullable Entry readModule(RdbInput in, Database database, Bytes key) {
        long id = in.readLength();
        if (!moduleReaders.containsKey(RdbCode.moduleName(id))) {
            moduleDeclarer.run();
        }
        ValueReader reader = moduleReaders.get(RdbCode.moduleName(id));
        if (reader == null) {
            throw RdbException.unknownModuleType(RdbCode.moduleName(id));
        }
        return reader.read(in, RdbCode.moduleVersion(id), database, key);
    }

    boolean accepts(int version) {
        return version >= 1
                && (version <= RdbCode.LAST_REDIS_VERSION
                        || version == RdbCode.VALKEY_VERSION
                        || versionCheck.get() == VersionCheck.RELAXED);
    }

    /** Whether Valkey could load a snapshot of the data, as far as the built-in types go. */
    public boolean suitsValkey() {
        return fileVersion(Dialect.VALKEY) != RdbCode.LAST_REDIS_VERSION;
    }

    /**
     * The oldest version that holds the data as it is now, so that as many servers as possible can load the file. Redis and
     * Valkey cannot read each other's expiring fields, so for those {@code reader} decides.
     */
    int fileVersion(Dialect reader) {
        int version = RdbCode.COMMON_VERSION;
        for (int i = 0; i < keyspace.databaseCount(); i++) {
            if (keyspace.database(i).hasRedisOnlyValues()) {
                return RdbCode.LAST_REDIS_VERSION;
            } else if (keyspace.database(i).keysWithExpiringFields() > 0) {
                version = reader.pick(RdbCode.REDIS_FIELD_EXPIRY_VERSION, RdbCode.VALKEY_VERSION);
            }
        }
        return version;
    }

    Dialect dialect() {
        return config.dialect();
    }

    void auxFields(BiConsumer<String, Object> fields) {
        auxSources.forEach(source -> source.accept(fields));
    }

    List<Bytes> librarySources() {
        return libraries == null ? List.of() : libraries.sources();
    }

    void replaceLibraries(List<Bytes> sources) {
        if (libraries != null) {
            libraries.replace(sources);
        } else if (!sources.isEmpty()) {
            throw RdbException.unsupported("a function library");
        }
    }

    Keyspace keyspace() {
        return keyspace;
    }

    boolean writesChecksums() {
        return checksums.get();
    }

    @Nullable
    Lzf compressor() {
        if (lzf == null && compression.get()) {
            lzf = new Lzf();
        }
        return compression.get() ? lzf : null;
    }
}
