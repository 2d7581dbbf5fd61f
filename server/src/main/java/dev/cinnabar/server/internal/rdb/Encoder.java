package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.Bytes;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The last stage of a snapshot, which needs nothing from the engine: it compresses long strings and keeps the checksum. */
final class Encoder {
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
