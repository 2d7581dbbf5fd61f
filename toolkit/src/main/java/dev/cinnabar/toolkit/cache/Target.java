package dev.cinnabar.toolkit.cache;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What an invalidation removes. As a notice it is the sender (8 bytes), the kind's letter and the text in UTF-16. */
record Target(Kind kind, String text) {
    static final Target EVERYTHING = new Target(Kind.EVERYTHING, "");

    enum Kind {
        KEY,
        TAG,
        /** One bucket, by number, whose primary has changed. */
        BUCKET,
        EVERYTHING
    }

    static Target key(String id) {
        return new Target(Kind.KEY, id);
    }

    byte[] notice(long sender) {
        ByteBuffer notice = ByteBuffer.allocate(9 + 2 * text.length());
        notice.putLong(sender).put((byte) kind.name().charAt(0)).asCharBuffer().put(text);
        return notice.array();
    }

    /** Null for the receiver's own notice. One that it does not understand removes everything. */
    static @Nullable Target ofNotice(byte[] bytes, long receiver) {
        if (bytes.length < 9) {
            return EVERYTHING;
        }
        ByteBuffer notice = ByteBuffer.wrap(bytes);
        if (notice.getLong() == receiver) {
            return null;
        }
        return switch (notice.get()) {
            case 'K' -> key(notice.asCharBuffer().toString());
            case 'T' -> new Target(Kind.TAG, notice.asCharBuffer().toString());
            default -> EVERYTHING;
        };
    }
}
