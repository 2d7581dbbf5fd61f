package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/**
 * A huge string that a snapshot has not copied yet. The snapshot's thread copies it, unless a write comes first, so the
 * engine waits only for a value that changes at that very time. If the heap has no room for a copy, the thread reads it
 * piece by piece instead.
 */
final class BorrowedString {
    private Bytes text;
    private boolean copied;
    private final int length;

    BorrowedString(Bytes view) {
        text = view;
        length = view.length();
    }

    int length() {
        return length;
    }

    /** Copies the bytes from {@code start} on into {@code target}, as many as it takes, and returns a view of them. */
    synchronized Bytes read(int start, byte[] target) {
        if (text.length() != length) {
            throw new IllegalStateException("the snapshot is no longer wanted");
        }
        return new Bytes(
                target,
                0,
                text.slice(start, start + Math.min(length - start, target.length))
                        .copyTo(target, 0));
    }

    /** Returns the copy. From then on the original may change. */
    synchronized Bytes take() {
        if (!copied) {
            text = text.copy();
            copied = true;
        }
        return text;
    }

    /** Lets the original change, once nobody needs what it was. */
    synchronized void cancel() {
        text = new Bytes();
        copied = true;
    }
}
