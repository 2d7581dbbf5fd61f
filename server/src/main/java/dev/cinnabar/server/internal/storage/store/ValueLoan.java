package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import org.jspecify.annotations.Nullable;

/**
 * A string as it was when it was lent, for replies that are sent straight from the store. If its entry is about to change or move
 * before all borrowers are done, the loan makes a copy for them.
 */
public final class ValueLoan {
    private final long entry;
    private @Nullable Bytes bytes;

    /** Null once the bytes are no longer the table's. */
    private @Nullable Table lender;

    private int borrowers;

    ValueLoan(Table lender, long entry, Bytes bytes) {
        this.lender = lender;
        this.entry = entry;
        this.bytes = bytes;
    }

    /** A view that is good until the next command, or null if the heap had no room for the copy. */
    public @Nullable Bytes bytes() {
        return bytes;
    }

    /** Each borrower calls this once. */
    public void giveBack() {
        assert borrowers > 0;
        if (--borrowers == 0 && lender != null) {
            lender.endLoan(entry);
        }
    }

    void addBorrower() {
        borrowers++;
    }

    /** This must not fail, as the change may be an expiry or an eviction that has been journalled already. */
    void recall() {
        Bytes view = bytes;
        lender = null;
        bytes = null;
        try {
            if (view != null) {
                Bytes copy = new Bytes(Heap.allocate(view.length()));
                view.copyTo(copy.array(), 0);
                bytes = copy;
            }
        } catch (OutOfMemoryError noRoom) {
            // The borrowers lose their connections, as if their replies had outgrown the heap.
        }
    }
}
