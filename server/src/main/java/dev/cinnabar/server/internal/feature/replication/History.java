package dev.cinnabar.server.internal.feature.replication;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.engine.Info;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * The stream of changes that led to the data: its name, its length, and its most recent bytes, the backlog. Two servers
 * with the same id and offset hold the same data. After a promotion the stream goes on under a new id, and the former one
 * stays good up to the point where they part.
 *
 * <p>An offset here counts the bytes before a position; the protocol's PSYNC and INFO count from one. All replicas are
 * served from these blocks, so a byte is held once, however many still need it.
 */
final class History {
    static final int ID_LENGTH = 40;
    private static final String NO_ID = "0".repeat(ID_LENGTH);
    private static final int BLOCK_BYTES = 64 * 1024;
    private static final int MAX_SPARE_BLOCKS = 16;

    private final Map<Long, byte[]> blocks = new HashMap<>();
    private final ArrayDeque<byte[]> spare = new ArrayDeque<>();
    private byte[] newest = {};
    private int roomInNewest;
    private String id = Digests.randomId();
    private String formerId = NO_ID;
    private long partedAt = -1;
    private long start;
    private long offset;
    private boolean recording;

    String id() {
        return id;
    }

    long offset() {
        return offset;
    }

    /** Whether every change is in the stream. If not, the id and the offset say nothing about the data. */
    boolean isRecording() {
        return recording;
    }

    /** Starts anew with data that stands at {@code newOffset} of the stream {@code newId}. */
    void restart(String newId, long newOffset) {
        id = newId;
        formerId = NO_ID;
        partedAt = -1;
        start = newOffset;
        offset = newOffset;
        blocks.clear();
        spare.clear();
        newest = new byte[0];
        roomInNewest = 0;
        recording = true;
    }

    /** Discards the history, so that no replica can resume from it. */
    void forget() {
        restart(Digests.randomId(), offset);
        recording = false;
    }

    void continueAs(String newId) {
        formerId = id;
        partedAt = offset;
        id = newId;
    }

    /** Whether a server at {@code position} of the stream {@code otherId} lacks only bytes that are still here. */
    boolean canResume(String otherId, long position) {
        return recording
                && (otherId.equalsIgnoreCase(id) || (otherId.equalsIgnoreCase(formerId) && position <= partedAt))
                && position >= start
                && position <= offset;
    }

    /** Gives up the stream if the heap has no room for the bytes, so that nobody resumes inside a request. */
    void append(byte[] source, int from, int length) {
        long before = offset;
        try {
            copy(source, from, length);
        } catch (OutOfMemoryError e) {
            offset = before;
            blocks.clear(); // first, to make room
            forget();
            throw e;
        }
    }

    private void copy(byte[] source, int from, int length) {
        for (int done = 0; done < length; ) {
            if (roomInNewest == 0) {
                newest = spare.isEmpty() ? new byte[BLOCK_BYTES] : spare.pop();
                blocks.put(offset / BLOCK_BYTES, newest);
                roomInNewest = BLOCK_BYTES - (int) (offset % BLOCK_BYTES);
            }
            int part = Math.min(length - done, roomInNewest);
            System.arraycopy(source, from + done, newest, BLOCK_BYTES - roomInNewest, part);
            roomInNewest -= part;
            offset += part;
            done += part;
        }
    }

    /** A view of the bytes from {@code position} on, as far as they lie together. */
    Bytes from(long position) {
        int at = (int) (position % BLOCK_BYTES);
        byte[] block = requireNonNull(blocks.get(position / BLOCK_BYTES));
        return new Bytes(block, at, (int) Math.min(BLOCK_BYTES - at, offset - position));
    }

    /** Drops the blocks that lie wholly before {@code position}. */
    void dropBefore(long position) {
        for (long block = start / BLOCK_BYTES; block < position / BLOCK_BYTES; block++) {
            byte[] dropped = requireNonNull(blocks.remove(block));
            start = (block + 1) * BLOCK_BYTES;
            if (spare.size() < MAX_SPARE_BLOCKS) {
                spare.push(dropped);
            }
        }
    }

    long heldBytes() {
        return (long) (blocks.size() + spare.size()) * BLOCK_BYTES;
    }

    void describe(Info.Fields fields, long backlogBytes) {
        fields.add("master_replid", id);
        fields.add("master_replid2", formerId);
        fields.add("master_repl_offset", offset);
        fields.add("second_repl_offset", partedAt < 0 ? -1 : partedAt + 1);
        fields.add("repl_backlog_active", recording ? 1 : 0);
        fields.add("repl_backlog_size", backlogBytes);
        fields.add("repl_backlog_first_byte_offset", recording ? start + 1 : 0);
        fields.add("repl_backlog_histlen", offset - start);
    }
}
