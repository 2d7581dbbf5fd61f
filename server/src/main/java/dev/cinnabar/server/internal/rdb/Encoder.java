package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The last stage of a snapshot, which needs nothing from the engine: it compresses long strings and keeps the checksum. */
final class Encoder {
    private static final int PIECE_BYTES = 128 * 1024;

    private final Consumer<Bytes> sink;
    private final @Nullable Lzf lzf;
    private long checksum;

    Encoder(boolean compresses, Consumer<Bytes> sink) {
        this.sink = sink;
        this.lzf = compresses ? new Lzf() : null;
    }

    void raw(Bytes bytes) {
        checksum = Crc64.update(checksum, bytes.array(), bytes.offset(), bytes.offset() + bytes.length());
        sink.accept(bytes);
    }

    void longString(Bytes text) {
        if (hasRoomToEncode(text.length())) {
            encodeWhole(text);
        } else {
            encodeInPieces(new BorrowedString(text));
        }
    }

    void longString(BorrowedString borrowed) {
        if (hasRoomToEncode(borrowed.length())) {
            encodeWhole(borrowed.take());
        } else {
            encodeInPieces(borrowed);
        }
        borrowed.cancel();
    }

    /** Room for a copy and its compressed form, and as much again, since each needs its room in one stretch. */
    private static boolean hasRoomToEncode(int length) {
        return length < Pipe.FULL_BYTES || Heap.freeBytes() > 4L * length;
    }

    /** Pieces of LZF can simply follow each other. Their length comes first, so each is compressed twice. */
    private void encodeInPieces(BorrowedString text) {
        byte[] piece = new byte[PIECE_BYTES];
        byte[] packed = new byte[2 * PIECE_BYTES];
        long packedLength = 0;
        for (long at = 0; lzf != null && at < text.length(); at += PIECE_BYTES) {
            packedLength += lzf.compress(text.read((int) at, piece), packed, 0, packed.length);
        }
        Lzf compressor = packedLength < text.length() ? lzf : null;
        RdbOutput head = new RdbOutput(null, null);
        if (compressor != null) {
            head.writeByte(RdbCode.STRING_LZF);
            head.writeLength(packedLength);
        }
        head.writeLength(text.length());
        raw(head.contents());
        for (long at = 0; at < text.length(); at += PIECE_BYTES) {
            Bytes plain = text.read((int) at, piece);
            raw(
                    compressor == null
                            ? plain
                            : new Bytes(packed, 0, compressor.compress(plain, packed, 0, packed.length)));
        }
    }

    private void encodeWhole(Bytes text) {
        RdbOutput out = new RdbOutput(lzf, null);
        if (lzf == null) {
            out.writeLength(text.length());
            raw(out.contents());
            raw(text);
        } else {
            out.writeString(text);
            raw(out.contents());
        }
    }

    void finish(Layout layout) {
        sink.accept(layout.tail(checksum));
    }
}
