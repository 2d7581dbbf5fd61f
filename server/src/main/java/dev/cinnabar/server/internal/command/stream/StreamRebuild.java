package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.rdb.ValueWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The commands that rebuild a stream, for a log that starts without a snapshot. */
final class StreamRebuild extends StreamWalk {
    private final Bytes key;
    private final ValueWriter.Commands out;

    StreamRebuild(StreamValue stream, long now, Bytes key, ValueWriter.Commands out) {
        super(stream, now);
        this.key = key;
        this.out = out;
    }

    /** No command makes an entry pending that has left the stream, so a stream that may have one cannot be rebuilt. */
    static boolean isPossible(StreamValue stream) {
        for (Group group : stream.groups.values()) {
            IdTable.Row oldest = group.pending.ceiling(StreamId.MIN);
            if (oldest.exists()
                    && (stream.size() == 0
                            || stream.entries.firstId().isAfter(oldest.id())
                            || !oldest.id().isAfter(stream.lastDeletedId))) {
                return false;
            }
        }
        return true;
    }

    @Override
    void node(Node node) {
        for (int slot = node.first; slot < node.slots; slot++) {
            if (node.isLive(slot)) {
                List<Bytes> words = new ArrayList<>(List.of(key, node.id(slot).text()));
                node.words(slot, (array, offset, length) -> words.add(new Bytes(array, offset, length)));
                out.add("XADD", words.toArray(new Bytes[0]));
            }
        }
    }

    @Override
    void afterEntries() {
        if (stream.size() == 0) {
            out.add("XADD", key, Bytes.of("MAXLEN"), Bytes.of(0), Bytes.of("0-1"), new Bytes(), new Bytes());
        }
        out.add(
                "XSETID",
                key,
                stream.lastId.text(),
                Bytes.of("ENTRIESADDED"),
                Bytes.of(stream.entriesAdded),
                Bytes.of("MAXDELETEDID"),
                stream.lastDeletedId.text());
    }

    @Override
    void group(Group group) {
        out.add(
                "XGROUP",
                Bytes.of("CREATE"),
                key,
                group.name,
                group.lastDelivered.text(),
                Bytes.of("ENTRIESREAD"),
                Bytes.of(group.entriesRead));
    }

    @Override
    void pending(Group group, IdTable.Row row) {
        if (group.owner(row) != null) {
            out.add("XCLAIM", Delivery.claim(key, group, row).toArray(new Bytes[0]));
        }
    }

    @Override
    void unowned(Group group, StreamId id) {
        Bytes deliveries = Bytes.of(group.pending.ceiling(id).get(Group.DELIVERIES));
        out.add(
                "XNACK",
                key,
                group.name,
                Bytes.of("FAIL"),
                Bytes.of("IDS"),
                Bytes.of(1),
                id.text(),
                Bytes.of("RETRYCOUNT"),
                deliveries,
                Bytes.of("FORCE"));
    }

    @Override
    void afterGroups(int producerCount) {
        if (stream.producers != null) {
            out.add("XCFGSET", ProducerCommands.configuration(key, stream.window));
        }
    }

    @Override
    void producer(Bytes name, List<Map.Entry<Bytes, StreamId>> messages) {
        messages.forEach(message -> out.add(
                "XIDMPRECORD", key, name, message.getKey(), message.getValue().text()));
    }

    @Override
    void consumer(Group group, Consumer consumer) {
        if (consumer.pending.size() == 0) {
            out.add("XGROUP", Bytes.of("CREATECONSUMER"), key, group.name, consumer.name);
        }
    }
}
