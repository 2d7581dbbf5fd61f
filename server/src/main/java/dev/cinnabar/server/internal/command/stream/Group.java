package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.LongList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A consumer group: how far it has read, its consumers, and the entries that they have not acknowledged.
 *
 * <p>XNACK and XREADGROUP's CLAIM need the pending entries in order of delivery too. That index is built when one of them is first
 * used, so other groups do not pay for it.
 */
final class Group {
    /** The columns of {@link #pending}. */
    static final int DELIVERED_AT = IdTable.FIRST_COLUMN;

    static final int DELIVERIES = DELIVERED_AT + 1;
    static final int PENDING_BYTES = 64;

    /** The owner's number in the low half. The high half counts assignments, to order those of one millisecond. */
    private static final int OWNER = DELIVERIES + 1;

    private static final int NO_OWNER = -1;
    private static final int INDEX_ROW_BYTES = 40;

    private static final int GROUP_BYTES = 320;
    private static final int CONSUMER_BYTES = 240;

    final Bytes name;
    final IdTable pending;
    StreamId lastDelivered;
    /** How many of all the entries ever added lie up to {@link #lastDelivered}, or {@link StreamValue#UNKNOWN}. */
    long entriesRead;

    private final StreamValue stream;
    private final Map<Bytes, Consumer> consumers = new TreeMap<>();
    private final List<@Nullable Consumer> byNumber = new ArrayList<>();
    private final LongList freeNumbers = new LongList();
    private long bytes;
    private long unowned;
    private int assignments;

    /** The IDs of the pending entries, by their {@link #place}. */
    private @Nullable IdTable byDelivery;

    Group(StreamValue stream, Bytes name, StreamId lastDelivered, long entriesRead) {
        this(stream, name.copy(), lastDelivered, entriesRead, new IdTable(3));
        account(GROUP_BYTES + name.length());
    }

    private Group(StreamValue stream, Bytes name, StreamId lastDelivered, long entriesRead, IdTable pending) {
        this.stream = stream;
        this.name = name;
        this.lastDelivered = lastDelivered;
        this.entriesRead = entriesRead;
        this.pending = pending;
    }

    Group copyFor(StreamValue target) {
        Group copy = new Group(target, name, lastDelivered, entriesRead, pending.copy());
        for (Consumer consumer : byNumber) {
            Consumer twin = consumer == null ? null : consumer.copy();
            if (twin == null) {
                copy.freeNumbers.add(copy.byNumber.size());
            } else {
                copy.consumers.put(twin.name, twin);
            }
            copy.byNumber.add(twin);
        }
        copy.account(bytes);
        copy.byDelivery = byDelivery == null ? null : byDelivery.copy();
        copy.assignments = assignments;
        copy.countUnowned(unowned);
        return copy;
    }

    long bytes() {
        return bytes;
    }

    /** In order of name. */
    Collection<Consumer> consumers() {
        return consumers.values();
    }

    @Nullable
    Consumer consumer(Bytes consumerName) {
        return consumers.get(consumerName);
    }

    Consumer addConsumer(Bytes consumerName, long now) {
        if (freeNumbers.size() == 0) {
            freeNumbers.add(byNumber.size());
            byNumber.add(null);
        }
        Consumer consumer = new Consumer(consumerName.copy(), (int) freeNumbers.removeLast(), new IdTable(0), now);
        byNumber.set(consumer.number, consumer);
        consumers.put(consumer.name, consumer);
        account(CONSUMER_BYTES + consumerName.length());
        return consumer;
    }

    /** Removes a consumer together with its pending entries. */
    void removeConsumer(Consumer consumer) {
        while (consumer.pending.size() > 0) {
            release(pending.ceiling(consumer.pending.ceiling(StreamId.MIN).id()));
        }
        consumers.remove(consumer.name);
        byNumber.set(consumer.number, null);
        freeNumbers.add(consumer.number);
        account(-CONSUMER_BYTES - consumer.name.length());
    }

    /** Null for an entry that XNACK has handed back. */
    @Nullable
    Consumer owner(IdTable.Row row) {
        int number = (int) row.get(OWNER);
        return number == NO_OWNER ? null : byNumber.get(number);
    }

    /** Empty if there is no {@link #owner}. */
    Bytes ownerName(IdTable.Row row) {
        Consumer owner = owner(row);
        return owner == null ? new Bytes() : owner.name;
    }

    /** The number of pending entries without an {@link #owner}. They come first in {@link #byDelivery}. */
    long unowned() {
        return unowned;
    }

    boolean isPending(StreamId id) {
        return pending.ceiling(id).is(id);
    }

    /** An entry without an owner has been idle for longer than any limit. */
    long idleMillis(IdTable.Row row, long now) {
        return owner(row) == null ? Long.MAX_VALUE : Math.max(0, now - row.get(DELIVERED_AT));
    }

    /** The count of deliveries after one more. XNACK's mark for a fatal failure stays. */
    static long oneMore(long deliveries) {
        return deliveries == Long.MAX_VALUE ? deliveries : deliveries + 1;
    }

    /** Makes {@code id} pending for {@code consumer}. {@code row} is its {@link IdTable#ceiling}, and then its row. */
    void assign(IdTable.Row row, StreamId id, @Nullable Consumer consumer, long deliveredAt, long deliveries) {
        int number = consumer == null ? NO_OWNER : consumer.number;
        if (!row.is(id)) {
            row.insert(id);
            account(PENDING_BYTES);
            attach(consumer, id);
        } else {
            unindex(row);
            if ((int) row.get(OWNER) != number) {
                detach(row, id);
                attach(consumer, id);
            }
        }
        row.set(OWNER, (long) ++assignments << Integer.SIZE | Integer.toUnsignedLong(number));
        row.set(DELIVERED_AT, deliveredAt);
        row.set(DELIVERIES, deliveries);
        if (byDelivery != null) {
            index(row, byDelivery);
            account(INDEX_ROW_BYTES);
        }
    }

    /** As {@link #assign}, to no consumer. */
    void disown(IdTable.Row row, StreamId id, long deliveries) {
        byDelivery();
        assign(row, id, null, 0, deliveries);
    }

    /** Ends an entry's being pending. The row moves on to the next. */
    void release(IdTable.Row row) {
        unindex(row);
        detach(row, row.id());
        row.remove();
        account(-PENDING_BYTES);
    }

    /** Returns whether the entry was pending. */
    boolean release(StreamId id) {
        IdTable.Row row = pending.ceiling(id);
        boolean wasPending = row.is(id);
        if (wasPending) {
            release(row);
        }
        return wasPending;
    }

    /** Whether a consumer may be waiting for entries to become idle. */
    boolean isIndexedByDelivery() {
        return byDelivery != null;
    }

    /** The memory that the next call of {@link #byDelivery} adds. */
    long bytesToIndex() {
        return byDelivery == null ? INDEX_ROW_BYTES * pending.size() : 0;
    }

    /** The pending entries, those without an owner first and then the longest idle. See {@link #indexedId}. */
    IdTable byDelivery() {
        if (byDelivery == null) {
            IdTable built = new IdTable(2);
            for (IdTable.Row row = pending.ceiling(StreamId.MIN); row.exists(); row.next()) {
                index(row, built);
            }
            account(bytesToIndex());
            byDelivery = built;
        }
        return byDelivery;
    }

    /** The ID of the entry that a row of {@link #byDelivery} stands for. */
    static StreamId indexedId(IdTable.Row indexed) {
        return new StreamId(indexed.get(IdTable.FIRST_COLUMN), indexed.get(IdTable.FIRST_COLUMN + 1));
    }

    /** The last place in {@link #byDelivery} of the entries that have been idle for that long. Later deliveries come after it. */
    StreamId lastIdlePlace(long minIdleMillis, long now) {
        return new StreamId(
                Math.max(0, now - minIdleMillis + 1),
                minIdleMillis == 0 ? Integer.toUnsignedLong(assignments) : StreamId.HIGHEST);
    }

    private static StreamId place(IdTable.Row row) {
        long owner = row.get(OWNER);
        return new StreamId(
                (int) owner == NO_OWNER ? 0 : Math.max(0, row.get(DELIVERED_AT)) + 1, owner >>> Integer.SIZE);
    }

    private static void index(IdTable.Row row, IdTable index) {
        IdTable.Row indexed = index.ceiling(place(row));
        while (indexed.is(place(row))) { // the count of assignments has gone round
            row.set(OWNER, row.get(OWNER) + (1L << Integer.SIZE));
            indexed = index.ceiling(place(row));
        }
        indexed.insert(place(row));
        indexed.set(IdTable.FIRST_COLUMN, row.id().millis());
        indexed.set(IdTable.FIRST_COLUMN + 1, row.id().sequence());
    }

    private void unindex(IdTable.Row row) {
        if (byDelivery != null) {
            byDelivery.ceiling(place(row)).remove();
            account(-INDEX_ROW_BYTES);
        }
    }

    private void attach(@Nullable Consumer consumer, StreamId id) {
        if (consumer == null) {
            countUnowned(1);
        } else {
            consumer.pending.ceiling(id).insert(id);
        }
    }

    private void detach(IdTable.Row row, StreamId id) {
        Consumer owner = owner(row);
        if (owner == null) {
            countUnowned(-1);
        } else {
            owner.pending.ceiling(id).remove();
        }
    }

    private void countUnowned(long change) {
        unowned += change;
        stream.unownedEntries += change;
    }

    private void account(long change) {
        bytes += change;
        stream.groupBytes += change;
    }
}
