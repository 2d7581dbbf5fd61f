package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.bytes.Bytes;

/**
 * A huge string that a snapshot has not copied yet. The snapshot's thread copies it, unless a write comes first, so the
 * engine waits only for a value that changes at that very time.
 */
final class Loan {
    private Bytes text;
    private boolean copied;

    Loan(Bytes view) {
        text = view;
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
