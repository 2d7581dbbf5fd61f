package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.rdb.ListpackWriter;
import dev.cinnabar.server.internal.rdb.RdbCode;
import dev.cinnabar.server.internal.rdb.RdbOutput;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes a stream as Redis 7.2 and Valkey do: a listpack for each node, then the counts, then the groups. A stream that needs
 * Redis 8.8's form also has, after each group, its entries without an owner, and at the end its idempotent producers.
 */
final class StreamWriter implements ValueWriter {
    /** The flags of an entry in a listpack. */
    static final int DELETED = 1;

    static final int SAME_FIELDS = 2;
    /** The elements that start each entry: its flags and the two parts of its ID. */
    static final int HEAD_ELEMENTS = 3;

    static final int ID_BYTES = 2 * Long.BYTES;

    @Override
    public int type(Entry entry) {
        return StreamValue.of(entry).isRedisOnly() ? RdbCode.STREAM_5 : RdbCode.STREAM_3;
    }

    @Override
    public void write(Entry entry, RdbOutput out) {
        new Steps(StreamValue.of(entry), now(entry), out).advance(Integer.MAX_VALUE);
    }

    @Override
    public Frozen freeze(Entry entry, RdbOutput out) {
        return new Steps(StreamValue.of(entry).copy(), now(entry), out);
    }

    @Override
    public @Nullable Frozen asCommands(Entry entry, boolean freezes, Commands out) {
        StreamValue stream = StreamValue.of(entry);
        return StreamRebuild.isPossible(stream)
                ? new StreamRebuild(stream.copy(), now(entry), entry.key().copy(), out)
                : null;
    }

    private static long now(Entry entry) {
        return entry.database().keyspace().now();
    }

    private static final class Steps extends StreamWalk {
        private final RdbOutput out;
        private final ListpackWriter pack = new ListpackWriter();
        private final Bytes view = new Bytes();
        private final ByteBuffer rawId = ByteBuffer.allocate(ID_BYTES);
        private final Args words = new Args();

        Steps(StreamValue stream, long now, RdbOutput out) {
            super(stream, now);
            this.out = out;
            out.writeLength(stream.entries.nodes.size());
        }

        @Override
        void node(Node node) {
            StreamId base = node.id(node.first);
            pack.add(node.live);
            pack.add(0);
            pack.add(node.fieldCount(0));
            words.clear();
            node.words(0, words::add);
            for (int i = 0; i < words.count(); i += 2) {
                pack.add(words.at(i));
            }
            pack.add(0);
            for (int slot = node.first; slot < node.slots; slot++) {
                if (node.isLive(slot)) {
                    entry(node, slot, base);
                }
            }
            out.writeString(raw(base));
            out.writeString(pack.finish());
        }

        private void entry(Node node, int slot, StreamId base) {
            boolean sameFields = node.sharesFields(slot);
            int fields = node.fieldCount(slot);
            pack.add(sameFields ? SAME_FIELDS : 0);
            pack.add(node.millis(slot) - base.millis());
            pack.add(node.sequence(slot) - base.sequence());
            if (!sameFields) {
                pack.add(fields);
            }
            words.clear();
            node.words(slot, words::add);
            for (int i = sameFields ? 1 : 0; i < words.count(); i += sameFields ? 2 : 1) {
                pack.add(words.at(i));
            }
            pack.add(HEAD_ELEMENTS + (sameFields ? fields : 1 + 2L * fields));
        }

        @Override
        void afterEntries() {
            out.writeLength(stream.size());
            writeId(stream.lastId);
            writeId(stream.entries.firstId());
            writeId(stream.lastDeletedId);
            out.writeLength(stream.entriesAdded);
            out.writeLength(stream.groups.size());
        }

        @Override
        void group(Group group) {
            out.writeString(group.name);
            writeId(group.lastDelivered);
            out.writeLength(group.entriesRead);
            out.writeLength(group.pending.size());
        }

        @Override
        void pending(Group group, IdTable.Row row) {
            out.writeRaw(raw(row.id()));
            out.writeLong(row.get(Group.DELIVERED_AT));
            out.writeLength(row.get(Group.DELIVERIES));
        }

        @Override
        void afterPending(Group group) {
            out.writeLength(group.consumers().size());
        }

        @Override
        void consumer(Group group, Consumer consumer) {
            out.writeString(consumer.name);
            out.writeLong(consumer.seenAt);
            out.writeLong(consumer.activeAt);
            out.writeLength(consumer.pending.size());
        }

        @Override
        void owned(IdTable.Row row) {
            out.writeRaw(raw(row.id()));
        }

        @Override
        void afterConsumers(Group group) {
            if (stream.isRedisOnly()) {
                out.writeLength(group.unowned());
            }
        }

        @Override
        void unowned(Group group, StreamId id) {
            out.writeRaw(raw(id));
        }

        @Override
        void afterGroups(int producerCount) {
            if (stream.isRedisOnly()) {
                out.writeLength(stream.window.seconds());
                out.writeLength(stream.window.messages());
                out.writeLength(producerCount);
            }
        }

        @Override
        void producer(Bytes name, List<Map.Entry<Bytes, StreamId>> messages) {
            out.writeString(name);
            out.writeLength(messages.size());
            for (Map.Entry<Bytes, StreamId> message : messages) {
                out.writeString(message.getKey());
                writeId(message.getValue());
            }
        }

        @Override
        void end() {
            if (stream.isRedisOnly()) {
                out.writeLength(stream.producers == null ? 0 : stream.producers.added);
                out.writeLength(stream.producers == null ? 0 : stream.producers.duplicates);
            }
        }

        private void writeId(StreamId id) {
            out.writeLength(id.millis());
            out.writeLength(id.sequence());
        }

        private Bytes raw(StreamId id) {
            view.wrap(
                    rawId.putLong(0, id.millis())
                            .putLong(Long.BYTES, id.sequence())
                            .array(),
                    0,
                    ID_BYTES);
            return view;
        }
    }
}
