package dev.cinnabar.server.internal.command.hyperloglog;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.LittleEndian;
import dev.cinnabar.server.internal.base.bytes.Murmur2;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;

/**
 * A HyperLogLog in a string. The header is "HYLL", a byte for the form, three spare bytes, and the last estimate in
 * eight bytes, whose top bit marks it as stale. Then come six bits for each register, or the {@link Sparse} runs.
 */
final class Counter {
    private static final int HEADER_BYTES = 16;
    private static final int FORM = 4;
    private static final int ESTIMATE = 8;
    private static final byte DENSE = 0;
    private static final byte SPARSE = 1;
    private static final Bytes MAGIC = Bytes.of("HYLL");
    private static final CommandException NOT_A_COUNTER =
            new CommandException("WRONGTYPE Key is not a valid HyperLogLog string value.");

    private final Entry entry;

    Counter(Entry entry) {
        this.entry = entry;
        if (entry.length() < HEADER_BYTES || !MAGIC.isAt(entry.array(), entry.offset())) {
            throw NOT_A_COUNTER;
        }
        if (isDense() ? entry.length() != HEADER_BYTES + Registers.DENSE_BYTES : form() != SPARSE) {
            throw NOT_A_COUNTER;
        }
    }

    static Entry create(Database db, Bytes key) {
        byte[] empty = new byte[HEADER_BYTES + 2];
        MAGIC.copyTo(empty, 0);
        empty[FORM] = SPARSE;
        Sparse.write(empty, HEADER_BYTES, 0, Registers.COUNT);
        return db.putString(null, key, new Bytes(empty), Table.NEVER);
    }

    boolean isDense() {
        return form() == DENSE;
    }

    private byte form() {
        return entry.array()[entry.offset() + FORM];
    }

    Bytes body() {
        return entry.value().slice(HEADER_BYTES, entry.length());
    }

    /** The last estimate, or a negative number if the counter has changed since. */
    long cachedEstimate() {
        return LittleEndian.getLong(entry.array(), entry.offset() + ESTIMATE);
    }

    void cacheEstimate(long estimate) {
        LittleEndian.putLong(entry.edit(), entry.offset() + ESTIMATE, estimate);
    }

    void forgetEstimate() {
        cacheEstimate(cachedEstimate() | Long.MIN_VALUE);
    }

    /** Says whether a register changed. */
    boolean add(Bytes element, long maxSparseBytes) {
        long hash = hash(element);
        int index = Registers.index(hash);
        int rank = Registers.rank(hash);
        return isDense() ? raiseDense(index, rank) : raiseSparse(index, rank, maxSparseBytes);
    }

    private boolean raiseDense(int index, int rank) {
        // Reads the two bytes that end with the register's last bit. Reading forwards could pass the string's end.
        int lastBit = index * 6 + 5;
        int at = entry.offset() + HEADER_BYTES + (lastBit >> 3) - 1;
        int shift = (lastBit & 7) + 3;
        int window = LittleEndian.getUnsignedShort(entry.array(), at);
        int rise = rank - ((window >> shift) & 63);
        if (rise > 0) {
            LittleEndian.putShort(entry.edit(), at, window + (rise << shift));
        }
        return rise > 0;
    }

    private boolean raiseSparse(int index, int rank, long maxSparseBytes) {
        byte[] array = entry.array();
        int end = entry.offset() + entry.length();
        int at = entry.offset() + HEADER_BYTES;
        int before = index;
        long longRuns = 0;
        for (; at <= end - Long.BYTES; at += Long.BYTES) {
            long word = LittleEndian.getLong(array, at);
            long next = Sparse.longRuns(word, longRuns);
            int registers = Sparse.registersIn(word, next, longRuns);
            if (registers > before) {
                break;
            }
            before -= registers;
            longRuns = next;
        }
        if (Sparse.straddles(longRuns)) {
            before += (array[--at] & 0x3F) << Byte.SIZE;
        }
        int previous = before == index ? at : at - Sparse.lastWholeCodeBytes(longRuns);
        int length = Sparse.runLength(array, at, end);
        while (before >= length) {
            before -= length;
            previous = at;
            at += Sparse.codeBytes(array[at]);
            length = Sparse.runLength(array, at, end);
        }
        int oldRank = Sparse.rank(array[at]);
        if (oldRank >= rank) {
            return false;
        }
        byte[] codes = new byte[5];
        int inserted = Sparse.write(codes, 0, oldRank, before);
        inserted = Sparse.write(codes, inserted, rank, 1);
        inserted = Sparse.write(codes, inserted, oldRank, length - before - 1);
        int removed = Sparse.codeBytes(array[at]);
        if (rank > Sparse.MAX_RANK || (inserted > removed && entry.length() + inserted - removed > maxSparseBytes)) {
            makeDense();
            return raiseDense(index, rank);
        }
        int neighbour = previous - entry.offset();
        int position = at - entry.offset();
        int room = entry.splice(position, removed, inserted);
        System.arraycopy(codes, 0, entry.array(), room, inserted);
        joinRuns(neighbour, position + inserted);
        return true;
    }

    /** Joins equal neighbours among the codes that start from {@code from} and before {@code to}. */
    private void joinRuns(int from, int to) {
        int end = to;
        for (int position = from; position < Math.min(end, entry.length() - 1); ) {
            byte code = entry.array()[entry.offset() + position];
            byte next = entry.array()[entry.offset() + position + 1];
            if (Sparse.joinable(code, next)) {
                int room = entry.splice(position, 2, 1);
                entry.array()[room] = Sparse.join(code, next);
                end = Math.max(end - 1, position + 1);
            } else {
                position += Sparse.codeBytes(code);
            }
        }
    }

    /** Raises {@code union} to this counter's registers, and returns it. */
    Registers addTo(Registers union) {
        if (isDense()) {
            union.raiseToDense(entry.array(), entry.offset() + HEADER_BYTES);
        } else {
            Sparse.read(body(), (first, length, rank, codeBytes) -> {
                for (int i = 0; rank > 0 && i < length; i++) {
                    union.raise(first + i, rank);
                }
            });
        }
        return union;
    }

    void makeDense() {
        store(addTo(new Registers()), 0);
    }

    /** Replaces the registers, in the sparse form if the string then has at most {@code maxSparseBytes}. */
    void store(Registers registers, long maxSparseBytes) {
        Bytes runs = maxSparseBytes == 0 ? null : Sparse.encode(registers);
        int oldLength = entry.length() - HEADER_BYTES;
        if (runs != null && HEADER_BYTES + runs.length() <= maxSparseBytes) {
            int room = entry.splice(HEADER_BYTES, oldLength, runs.length());
            runs.copyTo(entry.array(), room);
            entry.array()[entry.offset() + FORM] = SPARSE;
        } else {
            int room = entry.splice(HEADER_BYTES, oldLength, Registers.DENSE_BYTES);
            registers.writeDense(entry.array(), room);
            entry.array()[entry.offset() + FORM] = DENSE;
        }
    }

    /** The seed is part of the stored format. */
    static long hash(Bytes element) {
        return Murmur2.hash64(element, 0xadc83b19L);
    }
}
