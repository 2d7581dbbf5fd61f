package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.resp.Reply;

/** Steps through a stream's entries in either direction. Any change to the entries invalidates it. */
final class EntryCursor {
    private final Entries entries;
    private final byte[] idText = new byte[StreamId.MAX_TEXT_LENGTH];
    private int sequenceTextAt;
    private long millisInText;
    private int nodeIndex;
    private int slot;

    EntryCursor(Entries entries) {
        this.entries = entries;
    }

    /** Moves to the first entry from {@code id} on, and returns whether there is one. */
    boolean ceiling(StreamId id) {
        if (entries.size() == 0) {
            return false;
        }
        nodeIndex = entries.nodeFor(id);
        slot = node().ceiling(id) - 1;
        return next();
    }

    /** Moves to the last entry up to {@code id}, and returns whether there is one. */
    boolean floor(StreamId id) {
        if (entries.size() == 0) {
            return false;
        }
        nodeIndex = entries.nodeFor(id);
        slot = id.equals(StreamId.MAX) ? node().slots : node().ceiling(id.next());
        return previous();
    }

    boolean find(StreamId id) {
        return ceiling(id) && compareTo(id) == 0;
    }

    boolean next() {
        Node node = node();
        for (slot = Math.max(slot + 1, node.first); slot < node.slots; slot++) {
            if (node.isLive(slot)) {
                return true;
            }
        }
        if (nodeIndex + 1 == entries.nodes.size()) {
            return false;
        }
        nodeIndex++;
        slot = node().first;
        return true;
    }

    boolean previous() {
        while (true) {
            Node node = node();
            while (--slot >= node.first) {
                if (node.isLive(slot)) {
                    return true;
                }
            }
            if (nodeIndex == 0) {
                return false;
            }
            nodeIndex--;
            slot = node().slots;
        }
    }

    StreamId id() {
        return node().id(slot);
    }

    int compareTo(StreamId id) {
        return node().compare(slot, id);
    }

    void delete() {
        entries.delete(nodeIndex, slot);
    }

    /** Writes an array of at most {@code limit} entries of the range. */
    void writeRange(StreamId.Range range, boolean backwards, long limit, Reply reply) {
        int array = reply.defer();
        long count = 0;
        boolean more = backwards ? floor(range.last()) : ceiling(range.first());
        while (more && (backwards ? compareTo(range.first()) >= 0 : compareTo(range.last()) <= 0)) {
            write(reply);
            more = ++count < limit && (backwards ? previous() : next());
        }
        reply.finishArray(array, count);
    }

    /** Writes the entry: its ID, and an array of its fields and values. */
    void write(Reply reply) {
        write(reply, 0);
    }

    /** As {@link #write(Reply)}, in an array to which the caller adds {@code more} items. */
    void write(Reply reply, int more) {
        Node node = node();
        long millis = node.millis(slot);
        if (sequenceTextAt == 0 || millis != millisInText) {
            millisInText = millis;
            sequenceTextAt = StreamId.writeUnsigned(millis, idText, 0);
            idText[sequenceTextAt++] = '-';
        }
        reply.array(2L + more);
        reply.bulk(idText, 0, StreamId.writeUnsigned(node.sequence(slot), idText, sequenceTextAt));
        reply.array(2L * node.fieldCount(slot));
        node.words(slot, reply::bulk);
    }

    /** The most that {@link #write(Reply)} takes. */
    long replyBytes() {
        long[] bytes = {4L * Reply.FRAMING_BYTES};
        node().words(slot, (array, offset, length) -> bytes[0] += Reply.FRAMING_BYTES + (long) length);
        return bytes[0];
    }

    Node node() {
        return entries.nodes.get(nodeIndex);
    }
}
