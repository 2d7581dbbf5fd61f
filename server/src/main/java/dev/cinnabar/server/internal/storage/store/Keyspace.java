package dev.cinnabar.server.internal.storage.store;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Hooks;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Setting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The databases of one server, and what they share: the time, the listeners and the counts. */
public final class Keyspace {
    /** What a lookup does with a key whose time has passed. */
    public enum Expiry {
        /** Deletes it, as a primary does. */
        DELETE,
        /** Reads do not see it, but deleting it is left to the primary, or to later. */
        HIDE,
        /** Treats it as alive: for commands from the primary or the log, which bring their own deletions. */
        IGNORE
    }

    /** Told of keys that the server removes by itself, which the journal must record. */
    public interface RemovalListener {
        void removed(int database, Bytes key);
    }

    /** Told of a hash's fields that the server removes by itself, which the journal must record. */
    public interface FieldRemovalListener {
        void removed(int database, Bytes key, List<Bytes> fields);
    }

    /** Tells the types of {@link ValueType#EXTENSION} apart, by the names that TYPE gives. */
    public interface ExtensionTypes {
        String labelOf(Entry entry);

        List<String> labels();
    }

    private static final int FULL_WASTE_PARTS = 10;
    private static final int SOME_STEPS = 64;
    private static final long EMPTY_DATABASE_BYTES = new Table().usedBytes();

    final AccessClock accessClock = new AccessClock();
    final RemovalListener removalListener;
    final KeyspaceStats stats = new KeyspaceStats();
    KeyListener[] listeners = {};

    @Nullable
    FieldRemovalListener fieldRemovalListener;

    long changes;
    int handlesInUse;
    /** These two move only under {@code -ea}. See {@link HandleAudit}. */
    int firstHandle;

    long commandNumber;
    boolean touching = true;
    boolean activeExpiry = true;

    private final Config config;
    private final EncodingLimits limits;
    private final Setting<Integer> databaseCount;
    private Database[] databases = {};
    private final Map<Object, Expiry> restraints = new HashMap<>();
    private Expiry ownExpiry = Expiry.DELETE;
    private Expiry expiry = Expiry.DELETE;
    private Runnable onEmptied = () -> {};
    private @Nullable ExtensionTypes extensionTypes;
    private LongSupplier[] otherMemory = {};
    private long now;
    private boolean reportsSubkeys;

    public Keyspace(Config config, RemovalListener removalListener) {
        this.config = config;
        this.limits = new EncodingLimits(config);
        this.databaseCount = config.shared().databases;
        this.removalListener = removalListener;
    }

    /** Makes the databases, once the settings are loaded. */
    public void open() {
        databases = new Database[databaseCount.get()];
        for (int i = 0; i < databases.length; i++) {
            databases[i] = new Database(this, i);
        }
    }

    public void close() {
        databases = new Database[0];
    }

    /** Flushing and swapping replace the object, so look it up for each command. */
    public Database database(int index) {
        return databases[index];
    }

    public int databaseCount() {
        return databases.length;
    }

    public ExtensionTypes extensionTypes() {
        return requireNonNull(extensionTypes);
    }

    public void setExtensionTypes(ExtensionTypes types) {
        extensionTypes = types;
    }

    public EncodingLimits limits() {
        return limits;
    }

    public KeyspaceStats stats() {
        return stats;
    }

    public AccessClock accessClock() {
        return accessClock;
    }

    /** The time in Unix milliseconds. It stands still during a command, a transaction and a script. */
    public long now() {
        return now;
    }

    public void setNow(long millis) {
        if (now != millis) {
            now = millis;
            accessClock.tick(millis);
        }
    }

    /** Starts a command: the {@link Entry} handles of the previous one are reused. */
    public void beginCommand(boolean touchesKeys) {
        assert retireHandles();
        handlesInUse = 0;
        touching = touchesKeys;
    }

    /** The next command gets other handles, so that a stale one is noticed before it is reused. */
    private boolean retireHandles() {
        firstHandle += handlesInUse;
        commandNumber++;
        return true;
    }

    public Expiry expiry() {
        return expiry;
    }

    /** Whether commands come from the primary or the log. */
    public boolean isReplaying() {
        return ownExpiry == Expiry.IGNORE;
    }

    public void setExpiry(Expiry mode) {
        ownExpiry = mode;
        expiry = mode;
        for (Expiry restraint : restraints.values()) {
            expiry = restraint.compareTo(expiry) > 0 ? restraint : expiry;
        }
    }

    /** Deletes no more than {@code mode} allows, whatever {@link #setExpiry} says, until {@code owner} asks otherwise. */
    public void restrainExpiry(Object owner, Expiry mode) {
        restraints.put(owner, mode);
        setExpiry(ownExpiry);
    }

    /** Whether expired keys are deleted without being asked for. */
    public void setActiveExpiry(boolean on) {
        activeExpiry = on;
    }

    /** Whether a new deadline has already passed, so that the key should be deleted instead of given it. */
    public boolean isPast(long deadline) {
        return deadline <= now && expiry == Expiry.DELETE;
    }

    /** The number of changes that commands have made. A command that raises it is journalled. */
    public long changes() {
        return changes;
    }

    /** Counts a change that is to no single key. */
    public void countChange() {
        changes++;
    }

    public void onExpiredFields(FieldRemovalListener listener) {
        fieldRemovalListener = listener;
    }

    /** Turns a listener on or off. With none on, writes skip this step entirely. */
    public void listen(KeyListener listener, boolean on) {
        listeners = Hooks.with(listeners, listener, on);
    }

    public boolean hasListeners() {
        return listeners.length > 0;
    }

    /** Whether a listener wants to know which fields an event is about. Listing them costs memory. */
    public boolean reportsSubkeys() {
        return reportsSubkeys;
    }

    public void setReportsSubkeys(boolean on) {
        reportsSubkeys = on;
    }

    Dialect dialect() {
        return config.dialect();
    }

    /** Empties a database in constant time; a running snapshot keeps the old contents. */
    public void flush(int index) {
        Database before = databases[index];
        databases[index] = new Database(this, index);
        changes += before.size();
        for (KeyListener listener : listeners) {
            listener.flushed(index);
        }
        replaced(index, before);
    }

    /** Empties all databases. */
    public void flushAll() {
        for (int i = 0; i < databases.length; i++) {
            flush(i);
        }
        onEmptied.run();
    }

    /** Runs {@code listener} after {@link #flushAll}. */
    public void onEmptied(Runnable listener) {
        onEmptied = listener;
    }

    /** An empty database outside the keyspace, to be filled unnoticed and then installed or dropped. */
    public Database detachedDatabase() {
        return new Database(this, Database.DETACHED);
    }

    /** Puts a {@link #detachedDatabase} in the place of another. It does not count as a change. */
    public void install(int index, Database filled) {
        Database before = databases[index];
        filled.index = index;
        databases[index] = filled;
        replaced(index, before);
    }

    public void swap(int first, int second) {
        Database wasFirst = databases[first];
        Database wasSecond = databases[second];
        databases[first] = wasSecond;
        databases[second] = wasFirst;
        wasSecond.index = first;
        wasFirst.index = second;
        changes++;
        if (first != second) {
            replaced(first, wasFirst);
            replaced(second, wasSecond);
        }
    }

    /**
     * Compacts the databases that waste much, for work that keeps the {@link Housekeeper} from its turn: a load, a long
     * script. It moves entries, so call it only between commands.
     */
    public void compact() {
        compactEach(table -> table.compactAtOnce(Housekeeper.URGENT_WASTE_PARTS));
    }

    /** As {@link #compact()}, but leaves less waste: for when memory is short. */
    public void compactFully() {
        compactEach(table -> table.compactAtOnce(FULL_WASTE_PARTS));
    }

    /** As {@link #compact()}, but for only some thousands of keys in each database. */
    public void compactSome() {
        compactEach(table -> {
            int steps = SOME_STEPS;
            while (steps > 0 && table.compact(Housekeeper.URGENT_WASTE_PARTS)) {
                steps--;
            }
        });
    }

    private void compactEach(Consumer<Table> compaction) {
        for (Database database : databases) {
            compaction.accept(database.table);
        }
    }

    /** Counts data that lies outside the keys, such as an index, in {@link #usedBytes}. */
    public void countMemory(LongSupplier bytes) {
        otherMemory = Hooks.with(otherMemory, bytes, true);
    }

    private long otherBytes() {
        long total = 0;
        for (LongSupplier bytes : otherMemory) {
            total += bytes.getAsLong();
        }
        return total;
    }

    /** The memory that the data needs. */
    public long usedBytes() {
        long total = otherBytes();
        for (Database database : databases) {
            total += database.size() == 0 ? EMPTY_DATABASE_BYTES : database.usedBytes(); // most are empty
        }
        return total;
    }

    /** What {@link #usedBytes} is without any keys. */
    public long emptyBytes() {
        return databases.length * EMPTY_DATABASE_BYTES;
    }

    /** The part of {@link #usedBytes} that is the databases' tables and indexes. */
    public long overheadBytes() {
        long total = 0;
        for (Database database : databases) {
            total += database.size() == 0 ? EMPTY_DATABASE_BYTES : database.table.overheadBytes();
        }
        return total;
    }

    /** The memory that the data holds, with free space that compaction has not yet given back. */
    public long reservedBytes() {
        long total = otherBytes();
        for (Database database : databases) {
            total += database.reservedBytes();
        }
        return total;
    }

    private void replaced(int index, Database before) {
        for (KeyListener listener : listeners) {
            listener.replaced(index, before, databases[index]);
        }
    }
}
