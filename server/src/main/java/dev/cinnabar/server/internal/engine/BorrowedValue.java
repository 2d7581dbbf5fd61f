package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueLoan;
import org.jspecify.annotations.Nullable;

/** A stored string in one reply. It counts as clients' memory, because a write to its key would make it a copy. */
final class BorrowedValue implements SharedBytes {
    private final Sessions sessions;
    private final Entry entry;
    private final int length;
    private @Nullable ValueLoan loan;

    /** It must be held during the command that found {@code entry}. */
    BorrowedValue(Sessions sessions, Entry entry) {
        this.sessions = sessions;
        this.entry = entry;
        length = entry.length();
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public @Nullable Bytes bytes() {
        return requireNonNull(loan).bytes();
    }

    @Override
    public void hold() {
        assert loan == null;
        loan = entry.lend();
        sessions.sharedBytes += length;
    }

    @Override
    public void release() {
        requireNonNull(loan).giveBack();
        sessions.sharedBytes -= length;
    }
}
