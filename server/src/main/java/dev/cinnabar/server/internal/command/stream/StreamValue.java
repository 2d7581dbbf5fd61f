package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.LargeValue;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A stream: its entries, what it remembers of those that are gone, and its consumer groups. */
final class StreamValue extends LargeValue {
    /** A count of entries that deletions have made impossible to tell. */
    static final long UNKNOWN = -1;

    private static final int OBJECT_BYTES = 256;

    final Entries entries = new Entries();
    /** In order of name. */
    final Map<Bytes, Group> groups = new TreeMap<>();
    /** The highest ID so far. Its entry may be gone. */
    StreamId lastId = StreamId.MIN;
    /** The highest ID that XDEL has deleted. Trimming does not count. */
    StreamId lastDeletedId = StreamId.MIN;

    long entriesAdded;
    long groupBytes;

    /** The sum of the groups' {@link Group#unowned}. */
    long unownedEntries;

    Producers.Window window;

    /** Null until idempotent XADD is first used or configured. */
    @Nullable
    Producers producers;

    private StreamValue(Producers.Window window) {
        this.window = window;
    }

    /** A key that the command may change, and that must exist. */
    static Entry existing(Session client, Bytes key) {
        Entry entry = client.db().write(key, ValueType.STREAM);
        if (entry == null) {
            throw Errors.NO_SUCH_KEY;
        }
        return entry;
    }

    static StreamValue of(Entry entry) {
        return (StreamValue) requireNonNull(entry.large());
    }

    /** The stream of a key, ready to be changed. */
    static StreamValue edit(Entry entry) {
        entry.edit();
        return of(entry);
    }

    /** Makes an absent key hold an empty stream. */
    static Entry create(Database database, Bytes key, StreamSettings settings) {
        Entry entry = database.create(key, ValueType.STREAM, Integer.BYTES, Table.NEVER);
        entry.setLarge(new StreamValue(settings.window()));
        return entry;
    }

    @Override
    public long size() {
        return entries.size();
    }

    @Override
    public long bytes() {
        return OBJECT_BYTES + entries.bytes() + groupBytes + (producers == null ? 0 : producers.bytes());
    }

    @Override
    public boolean isRedisOnly() {
        return producers != null || unownedEntries > 0;
    }

    /** Shares the entries and the pending lists' pages, so it is also how a snapshot freezes a stream. */
    @Override
    public StreamValue copy() {
        StreamValue copy = new StreamValue(window);
        copy.producers = producers == null ? null : producers.copy();
        entries.copyTo(copy.entries);
        groups.forEach((name, group) -> copy.groups.put(name, group.copyFor(copy)));
        copy.lastId = lastId;
        copy.lastDeletedId = lastDeletedId;
        copy.entriesAdded = entriesAdded;
        return copy;
    }

    @Override
    public String encoding() {
        return "stream";
    }

    EntryCursor cursor() {
        return new EntryCursor(entries);
    }

    Producers useProducers() {
        if (producers == null) {
            producers = new Producers();
        }
        return producers;
    }

    /** Deletes an entry as XDEL does, and returns whether it was there. */
    boolean delete(EntryCursor cursor, StreamId id) {
        boolean found = cursor.find(id);
        if (found) {
            cursor.delete();
            lastDeletedId = id.isAfter(lastDeletedId) ? id : lastDeletedId;
        }
        return found;
    }

    /** Whether some group has yet to read an entry, or to acknowledge it. */
    boolean isReferenced(StreamId id) {
        for (Group group : groups.values()) {
            if (id.isAfter(group.lastDelivered) || group.isPending(id)) {
                return true;
            }
        }
        return false;
    }

    Group addGroup(Bytes name, StreamId lastDelivered, long entriesRead) {
        Group group = new Group(this, name, lastDelivered, entriesRead);
        groups.put(group.name, group);
        return group;
    }

    void removeGroup(Group group) {
        groups.remove(group.name);
        groupBytes -= group.bytes();
        unownedEntries -= group.unowned();
    }

    /** Moves a group on to {@code id}, the first entry that it has not read. */
    void advance(Group group, StreamId id) {
        boolean countable = keepsCount(group) && !entries.firstId().isAfter(group.lastDelivered);
        group.entriesRead = countable ? group.entriesRead + 1 : addedUpTo(id);
        group.lastDelivered = id;
    }

    /** The number of entries that a group has yet to read, or null if that cannot be told. */
    @Nullable
    Long lag(Group group, Dialect dialect) {
        StreamId firstId = entries.firstId();
        if (dialect.lagIgnoresTrimmedEntries()
                && (size() == 0 || (firstId.isAfter(group.lastDelivered) && firstId.isAfter(lastDeletedId)))) {
            return size();
        }
        long read = entriesAdded > 0 && keepsCount(group) ? group.entriesRead : addedUpTo(group.lastDelivered);
        return read == UNKNOWN ? null : entriesAdded - read;
    }

    /** How many of all the entries ever added lie up to {@code id}. Only the stream's two ends can tell. */
    long addedUpTo(StreamId id) {
        if (entriesAdded == 0) {
            return 0;
        }
        boolean behindDeletion = size() > 0 && !id.equals(StreamId.MIN) && lastDeletedId.isAfter(id);
        if (id.isAfter(lastId) || behindDeletion) {
            return UNKNOWN;
        }
        if (size() == 0 || id.equals(lastId)) {
            return entriesAdded;
        }
        StreamId firstId = entries.firstId();
        if (id.isAfter(firstId) || hasDeletionFrom(firstId)) {
            return UNKNOWN;
        }
        return entriesAdded - size() + (id.equals(firstId) ? 1 : 0);
    }

    private boolean keepsCount(Group group) {
        return group.entriesRead != UNKNOWN && !hasDeletionFrom(group.lastDelivered);
    }

    private boolean hasDeletionFrom(StreamId id) {
        return size() > 0 && !lastDeletedId.equals(StreamId.MIN) && !id.isAfter(lastDeletedId);
    }
}
