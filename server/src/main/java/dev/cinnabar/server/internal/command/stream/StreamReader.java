package dev.cinnabar.server.internal.command.stream;

import static dev.cinnabar.server.internal.rdb.RdbException.check;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.rdb.ListpackReader;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbInput;
import dev.cinnabar.server.internal.storage.store.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one saved stream. The second version of the format (Redis 7.0) added the counts behind a group's lag, the
 * third (7.2) the time at which a consumer was last active, the fourth (8.6) idempotent producers, and the fifth (8.8) pending
 * entries without an owner.
 */
final class StreamReader {
    private final RdbInput in;
    private final StreamValue stream;
    private final boolean hasCounts;
    private final boolean hasActiveTimes;
    private final boolean hasUnowned;
    private final Args words = new Args();
    private StreamId previous = StreamId.MIN;

    private StreamReader(RdbInput in, int type, StreamValue stream) {
        this.in = in;
        this.stream = stream;
        hasCounts = type >= RdbCode.STREAM_2;
        hasActiveTimes = type >= RdbCode.STREAM_3;
        hasUnowned = type >= RdbCode.STREAM_5;
    }

    /** Fills the empty stream of {@code entry}, and returns that. */
    static Entry read(RdbInput in, int type, Entry entry) {
        StreamReader reader = new StreamReader(in, type, StreamValue.of(entry));
        reader.readStream();
        if (type >= RdbCode.STREAM_4) {
            reader.readProducers(entry.database().keyspace().now());
        }
        return entry;
    }

    private void readStream() {
        for (int left = in.readCount(); left > 0; left--) {
            readNode(rawId(in.readString()), new ListpackReader(in.readString()));
        }
        check(in.readLength() == stream.size(), "a stream's length is not that of its entries");
        stream.lastId = readId();
        check(!previous.isAfter(stream.lastId), "a stream has an entry after its last ID");
        stream.entriesAdded = stream.size();
        if (hasCounts) {
            readId(); // the first ID, which the entries tell
            stream.lastDeletedId = readId();
            stream.entriesAdded = Math.max(stream.size(), in.readLength());
            check(!stream.lastDeletedId.isAfter(stream.lastId), "a stream has a deletion after its last ID");
        }
        for (int left = in.readCount(); left > 0; left--) {
            readGroup();
        }
    }

    /** The listpack's nodes are kept, so that names which it stores once are stored once here too. */
    private void readNode(StreamId base, ListpackReader pack) {
        long live = pack.nextLong();
        long deleted = pack.nextLong();
        List<Bytes> commonFields = new ArrayList<>();
        for (long left = pack.nextLong(); left > 0; left--) {
            commonFields.add(pack.next());
        }
        check(pack.nextLong() == 0, "damaged header of a stream's node");
        boolean started = false;
        boolean startedWithCommonFields = false;
        while (pack.hasNext()) {
            long flags = pack.nextLong();
            StreamId id = new StreamId(base.millis() + pack.nextLong(), base.sequence() + pack.nextLong());
            boolean common = (flags & StreamWriter.SAME_FIELDS) != 0;
            readWords(pack, common ? commonFields : null);
            if ((flags & StreamWriter.DELETED) != 0) {
                deleted--;
                continue;
            }
            check(id.isAfter(previous), "a stream's IDs are out of order");
            if (!started || (common && !startedWithCommonFields)) {
                stream.entries.startNode(id, words, 0);
                started = true;
                startedWithCommonFields = common;
            } else {
                stream.entries.extendTail(id, words, 0, common);
            }
            previous = id;
            live--;
        }
        check(live == 0 && deleted == 0, "a stream's node miscounts its entries");
    }

    private void readWords(ListpackReader pack, @Nullable List<Bytes> commonFields) {
        long fields = commonFields == null ? pack.nextLong() : commonFields.size();
        check(fields > 0, "a stream's entry has no fields");
        words.clear();
        for (int i = 0; i < fields; i++) {
            words.add(commonFields == null ? pack.next() : commonFields.get(i));
            words.add(pack.next());
        }
        check(
                pack.nextLong() == StreamWriter.HEAD_ELEMENTS + (commonFields == null ? 1 + 2 * fields : fields),
                "a stream's entry miscounts its elements");
    }

    private void readGroup() {
        Bytes name = in.readString().copy();
        check(!stream.groups.containsKey(name), "a consumer group comes twice");
        StreamId lastDelivered = readId();
        Group group = stream.addGroup(
                name,
                lastDelivered,
                hasCounts ? Math.max(StreamValue.UNKNOWN, in.readLength()) : stream.addedUpTo(lastDelivered));
        IdTable unowned = new IdTable(2);
        for (int left = in.readCount(); left > 0; left--) {
            StreamId id = readRawId();
            IdTable.Row row = unowned.ceiling(id);
            check(!row.is(id), "a pending entry comes twice");
            row.insert(id);
            row.set(Group.DELIVERED_AT, in.readLong());
            row.set(Group.DELIVERIES, in.readLength());
        }
        for (int left = in.readCount(); left > 0; left--) {
            readConsumer(group, unowned);
        }
        for (int left = hasUnowned ? in.readCount() : 0; left > 0; left--) {
            StreamId id = readRawId();
            IdTable.Row saved = unowned.ceiling(id);
            check(saved.is(id), "an entry that was handed back is not pending");
            group.disown(group.pending.ceiling(id), id, saved.get(Group.DELIVERIES));
            saved.remove();
        }
        check(unowned.size() == 0, "a pending entry has no consumer");
    }

    /** Redis writes this part for every stream. One that has never used it stays a stream that Valkey can load too. */
    private void readProducers(long now) {
        Producers.Window window = new Producers.Window(in.readCount(), in.readCount());
        check(
                window.seconds() >= 1
                        && window.seconds() <= Producers.Window.MAX_SECONDS
                        && window.messages() >= 1
                        && window.messages() <= Producers.Window.MAX_MESSAGES,
                "a stream's limits for idempotent IDs are out of range");
        Producers producers = new Producers();
        for (int left = in.readCount(); left > 0; left--) {
            Bytes name = in.readString().copy();
            for (int messages = in.readCount(); messages > 0; messages--) {
                Bytes message = in.readString().copy();
                check(name.length() > 0 && message.length() > 0, "an idempotent ID is empty");
                producers.remember(name, message, readId(), window, now);
            }
        }
        producers.added = in.readLength();
        producers.duplicates = in.readLength();
        if (producers.added != 0 || producers.bytes() > 0 || !window.isSameAs(stream.window)) {
            stream.window = window;
            stream.producers = producers;
        }
    }

    private void readConsumer(Group group, IdTable unowned) {
        Bytes name = in.readString().copy();
        check(group.consumer(name) == null, "a consumer comes twice");
        Consumer consumer = group.addConsumer(name, in.readLong());
        consumer.activeAt = hasActiveTimes ? in.readLong() : consumer.seenAt;
        for (int left = in.readCount(); left > 0; left--) {
            StreamId id = readRawId();
            IdTable.Row saved = unowned.ceiling(id);
            check(saved.is(id), "a consumer's pending entry is not the group's");
            group.assign(
                    group.pending.ceiling(id),
                    id,
                    consumer,
                    saved.get(Group.DELIVERED_AT),
                    saved.get(Group.DELIVERIES));
            saved.remove();
        }
    }

    private StreamId readId() {
        return new StreamId(in.readLength(), in.readLength());
    }

    private StreamId readRawId() {
        return rawId(in.readRaw(StreamWriter.ID_BYTES));
    }

    private static StreamId rawId(Bytes raw) {
        check(raw.length() == StreamWriter.ID_BYTES, "damaged ID of a stream's node");
        ByteBuffer bigEndian = ByteBuffer.wrap(raw.array(), raw.offset(), raw.length());
        return new StreamId(bigEndian.getLong(), bigEndian.getLong());
    }
}
