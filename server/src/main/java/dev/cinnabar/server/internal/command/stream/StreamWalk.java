package dev.cinnabar.server.internal.command.stream;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.value.Frozen;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Visits all of a stream that does not change, in the order of its saved form, a few parts at a time. */
abstract class StreamWalk implements Frozen {
    /** What {@link #row} goes through. */
    private enum Part {
        PENDING,
        OWNED,
        UNOWNED
    }

    final StreamValue stream;
    private final long now;
    private final Iterator<Group> groups;
    private int nextNode;
    private @Nullable Group group;
    private Part part = Part.PENDING;
    private Iterator<Consumer> consumers = Collections.emptyIterator();
    private IdTable.@Nullable Row row;
    private long unownedLeft;
    private @Nullable Iterator<Bytes> producers;

    StreamWalk(StreamValue stream, long now) {
        this.stream = stream;
        this.now = now;
        groups = stream.groups.values().iterator();
    }

    abstract void node(Node node);

    abstract void afterEntries();

    abstract void group(Group group);

    abstract void pending(Group group, IdTable.Row row);

    void afterPending(Group finished) {}

    abstract void consumer(Group group, Consumer consumer);

    /** A pending entry of the latest {@link #consumer}. */
    void owned(IdTable.Row ownedRow) {}

    void afterConsumers(Group finished) {}

    /** A pending entry without an owner. They come in the order in which they are to be claimed. */
    abstract void unowned(Group group, StreamId id);

    abstract void afterGroups(int producerCount);

    abstract void producer(Bytes name, List<Map.Entry<Bytes, StreamId>> messages);

    void end() {}

    @Override
    public final boolean advance(int count) {
        Ring<Node> nodes = stream.entries.nodes;
        for (long done = 0; done < count || count == Integer.MAX_VALUE; done++) {
            if (nextNode < nodes.size()) {
                done += nodes.get(nextNode).live;
                node(nodes.get(nextNode++));
            } else if (nextNode == nodes.size()) {
                nextNode++;
                afterEntries();
            } else if (group != null) {
                stepWithin(group);
            } else if (groups.hasNext()) {
                group = groups.next();
                part = Part.PENDING;
                row = group.pending.ceiling(StreamId.MIN);
                group(group);
            } else if (producers == null) {
                List<Bytes> names = stream.producers == null ? List.of() : stream.producers.names(stream.window, now);
                producers = names.iterator();
                afterGroups(names.size());
            } else if (producers.hasNext()) {
                Bytes name = producers.next();
                List<Map.Entry<Bytes, StreamId>> messages =
                        requireNonNull(stream.producers).messages(name, stream.window, now);
                done += messages.size();
                producer(name, messages);
            } else {
                end();
                return true;
            }
        }
        return false;
    }

    private void stepWithin(Group current) {
        if (part == Part.UNOWNED) {
            if (unownedLeft-- == 0) {
                group = null;
            } else {
                unowned(current, Group.indexedId(requireNonNull(row)));
                row.next();
            }
        } else if (row != null && row.exists()) {
            if (part == Part.PENDING) {
                pending(current, row);
            } else {
                owned(row);
            }
            row.next();
        } else if (part == Part.PENDING) {
            part = Part.OWNED;
            consumers = current.consumers().iterator();
            afterPending(current);
        } else if (consumers.hasNext()) {
            Consumer consumer = consumers.next();
            row = consumer.pending.ceiling(StreamId.MIN);
            consumer(current, consumer);
        } else {
            part = Part.UNOWNED;
            unownedLeft = current.unowned();
            row = unownedLeft == 0 ? null : current.byDelivery().ceiling(StreamId.MIN);
            afterConsumers(current);
        }
    }
}
