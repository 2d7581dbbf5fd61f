package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Args;
import org.jspecify.annotations.Nullable;

/** A stream's entries, in order of ID. No node is without a live entry. */
final class Entries {
    /** The most that one entry's fields and values, or one node, may hold. */
    static final int MAX_BYTES = 1 << 30;

    /** When a node is full. Zero means no limit. */
    record NodeLimits(Setting<Long> entries, Setting<Long> bytes) {
        int maxBytes() {
            return (int) (bytes.get() == 0 ? MAX_BYTES : Math.min(bytes.get(), MAX_BYTES));
        }

        boolean isFull(Node node, long addedBytes) {
            return node.usedBytes() + addedBytes >= maxBytes() || (entries.get() > 0 && node.slots >= entries.get());
        }
    }

    /** The most that an entry's ID and number of fields take, and the most that the length of a word takes. */
    private static final int ENTRY_HEADER_BYTES = 25;

    private static final int WORD_HEADER_BYTES = 5;

    final Ring<Node> nodes = new Ring<>();
    private long size;
    private long bytes;

    /** Made on first use. */
    private Node.@Nullable Spares spares;

    long size() {
        return size;
    }

    long bytes() {
        return bytes + (spares == null ? 0 : spares.bytes());
    }

    /** A copy that shares the entries' bytes. */
    void copyTo(Entries empty) {
        for (int i = 0; i < nodes.size(); i++) {
            empty.nodes.add(nodes.get(i).copy());
        }
        empty.size = size;
        empty.bytes = bytes;
    }

    /** The ID of the first entry, or 0-0 if there is none. */
    StreamId firstId() {
        return size == 0 ? StreamId.MIN : nodes.get(0).id(nodes.get(0).first);
    }

    /** The ID of the last entry, or 0-0 if there is none. */
    StreamId lastId() {
        if (size == 0) {
            return StreamId.MIN;
        }
        Node node = nodes.last();
        int slot = node.slots - 1;
        while (!node.isLive(slot)) {
            slot--;
        }
        return node.id(slot);
    }

    /** Appends the fields and values that stand in {@code words} from {@code from} on. The ID is the highest so far. */
    void append(StreamId id, Args words, int from, NodeLimits limits) {
        Node tail = nodes.isEmpty() ? null : nodes.last();
        // A deleted slot can have a higher ID if XSETID went back, and a node's slots must stay in order.
        if (tail != null
                && !limits.isFull(tail, payloadBytes(words, from))
                && (tail.isLive(tail.slots - 1) || tail.compare(tail.slots - 1, id) < 0)) {
            extendTail(id, words, from, tail.hasFieldsOfFirstSlot(words, from));
        } else {
            startNode(id, words, from);
        }
    }

    void extendTail(StreamId id, Args words, int from, boolean fieldsOfFirstSlot) {
        Node tail = nodes.last();
        long before = tail.bytes();
        tail.append(id, words, from, fieldsOfFirstSlot);
        bytes += tail.bytes() - before;
        size++;
    }

    void startNode(StreamId id, Args words, int from) {
        Node tail = nodes.isEmpty() ? null : nodes.last();
        long entryBytes =
                ENTRY_HEADER_BYTES + (long) WORD_HEADER_BYTES * (words.count() - from) + payloadBytes(words, from);
        Node node = tail == null
                ? new Node(id.millis())
                : tail.successor(id.millis(), (int) Math.min(entryBytes, MAX_BYTES), spares);
        node.append(id, words, from, false);
        if (tail != null) {
            long before = tail.bytes();
            tail.seal();
            bytes += tail.bytes() - before;
        }
        nodes.add(node);
        bytes += node.bytes();
        size++;
    }

    static long payloadBytes(Args words, int from) {
        long total = 0;
        for (int i = from; i < words.count(); i++) {
            total += words.at(i).length();
        }
        return total;
    }

    /** The index of the last node that does not start after {@code id}, or 0 if all do. */
    int nodeFor(StreamId id) {
        int high = nodes.size() - 1;
        if (high <= 0 || !nodes.get(high).startsAfter(id)) {
            return Math.max(high, 0); // most readers follow the tail
        }
        int low = 0;
        while (high - low > 1) {
            int middle = (low + high) >>> 1;
            if (nodes.get(middle).startsAfter(id)) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return low;
    }

    /** Deletes a live entry. */
    void delete(int nodeIndex, int slot) {
        Node node = nodes.get(nodeIndex);
        if (node.live == 1) {
            dropNode(nodeIndex);
        } else {
            node.delete(slot);
            size--;
        }
    }

    void dropNode(int index) {
        if (spares == null) {
            spares = new Node.Spares();
        }
        Node node = nodes.get(index);
        size -= node.live;
        bytes -= node.bytes();
        nodes.remove(index);
        node.recycle(spares, bytes);
    }
}
