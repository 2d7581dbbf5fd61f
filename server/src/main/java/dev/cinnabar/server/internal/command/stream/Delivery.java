package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.command.core.FullMemoryWrites;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import java.util.List;

/**
 * Delivers entries to one consumer, for one command. The outcome depends on the time, so each entry is journalled as an
 * XCLAIM that states it.
 */
final class Delivery {
    static final KeyEvent NEW_CONSUMER = KeyEvent.Kind.STREAM.event("xgroup-createconsumer");

    /** An XCLAIM without its three names, at most. */
    private static final int CLAIM_BYTES = 320;

    private static final Bytes ZERO = Bytes.of(0);
    private static final Bytes TIME = Bytes.of("TIME");
    private static final Bytes RETRY_COUNT = Bytes.of("RETRYCOUNT");
    private static final Bytes FORCE = Bytes.of("FORCE");
    private static final Bytes JUST_ID = Bytes.of("JUSTID");
    private static final Bytes LAST_ID = Bytes.of("LASTID");

    final StreamValue stream;
    final Group group;
    final Consumer consumer;

    private final Session client;
    private final Entry entry;
    private final long claimBytes;

    /** The size at which the group would take the data past its {@link FullMemoryWrites}. */
    private final long maxGroupBytes;

    private boolean consumerUnrecorded;
    private boolean changed;

    /** Finds or creates the consumer, if that is {@link #isPossible possible}. The caller must {@link #finish}. */
    Delivery(Session client, Entry entry, Group group, Bytes consumerName, int claims, boolean adds) {
        if (!isPossible(client, entry, group, consumerName, claims, adds)) {
            throw Errors.OUT_OF_MEMORY;
        }
        claimBytes = claimBytes(client, entry, group, consumerName);
        maxGroupBytes = group.bytes() + Math.min(FullMemoryWrites.bytesLeft(client), Long.MAX_VALUE / 2);
        this.client = client;
        this.entry = entry;
        this.group = group;
        stream = StreamValue.edit(entry);
        Consumer known = group.consumer(consumerName);
        consumer = known == null ? group.addConsumer(consumerName, client.now()) : known;
        consumer.seenAt = client.now();
        if (known == null) {
            consumerUnrecorded = true;
            entry.changedQuietly(NEW_CONSUMER, 1);
        }
    }

    /**
     * Whether there is room for the consumer and that many {@code claims}. Unless it {@code adds} pending entries, a known
     * consumer needs none in the heap, and so can always work off those that there are.
     */
    static boolean isPossible(Session client, Entry entry, Group group, Bytes consumerName, int claims, boolean adds) {
        long growth = consumerName.length() + (long) claims * Group.PENDING_BYTES;
        return (growth <= FullMemoryWrites.bytesLeft(client) || (!adds && group.consumer(consumerName) != null))
                && client.engine().journal().tryReserve((claims + 1L) * claimBytes(client, entry, group, consumerName));
    }

    private static long claimBytes(Session client, Entry entry, Group group, Bytes consumerName) {
        return CLAIM_BYTES
                + (client.isJournalled()
                        ? (long) entry.key().length() + group.name.length() + consumerName.length()
                        : 0);
    }

    /** The arguments of the XCLAIM that recreates a pending entry. */
    static List<Bytes> claim(Bytes key, Group group, IdTable.Row row) {
        return List.of(
                key,
                group.name,
                group.ownerName(row),
                ZERO,
                row.id().text(),
                TIME,
                Bytes.of(row.get(Group.DELIVERED_AT)),
                RETRY_COUNT,
                Bytes.of(row.get(Group.DELIVERIES)),
                FORCE,
                JUST_ID,
                LAST_ID,
                group.lastDelivered.text());
    }

    /** Whether the journal has room for that many more {@code claims}, and for the group's position after them. */
    boolean hasRoomFor(int claims) {
        return client.engine().journal().tryReserve((claims + 1L) * claimBytes);
    }

    /** Whether the heap has room for another pending entry. */
    boolean mayAdd() {
        return group.bytes() < maxGroupBytes;
    }

    /** See {@link Group#assign}. */
    void assign(IdTable.Row row, StreamId id, long deliveredAt, long deliveries) {
        group.assign(row, id, consumer, deliveredAt, deliveries);
        consumerUnrecorded = false;
        record(row);
    }

    /** Drops a pending entry that is no longer in the stream, as claiming it does when the journal is replayed. */
    void dropDeleted(IdTable.Row row) {
        if (group.owner(row) == null) {
            changed = true;
            client.journalAs("XACK", entry.key(), group.name, row.id().text());
        } else {
            record(row);
        }
        group.release(row);
    }

    /** Records how far the group has read. */
    void recordPosition() {
        changed = true;
        if (client.isJournalled()) {
            client.journalAs(
                    "XGROUP",
                    Bytes.of("SETID"),
                    entry.key(),
                    group.name,
                    group.lastDelivered.text(),
                    Bytes.of("ENTRIESREAD"),
                    Bytes.of(group.entriesRead));
        }
    }

    void finish() {
        if (consumerUnrecorded) {
            client.journalAs("XGROUP", Bytes.of("CREATECONSUMER"), entry.key(), group.name, consumer.name);
        }
        entry.changedQuietly(null, changed ? 1 : 0);
        if (changed && group.isIndexedByDelivery()) {
            client.engine().waits().modified(client.databaseIndex(), entry.key()); // there is a new time to wait for
        }
    }

    private void record(IdTable.Row row) {
        changed = true;
        if (client.isJournalled()) {
            client.journalAs("XCLAIM", claim(entry.key(), group, row));
        }
    }
}
