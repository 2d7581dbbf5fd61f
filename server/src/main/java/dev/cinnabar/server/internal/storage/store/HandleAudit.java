package dev.cinnabar.server.internal.storage.store;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/**
 * Checks the rules of a command's {@link Entry} handle, and exists only under {@code -ea}. Breaking one goes unseen in ordinary
 * use: it corrupts a snapshot that happens to run, or touches whichever key has the handle next. Each method returns true or
 * throws, to stand in an {@code assert}.
 */
final class HandleAudit {
    /** So that the check does not make a command's time depend on the size of its value. */
    private static final int MAX_HASHED_BYTES = 256;

    private final Keyspace keyspace;
    private long command;
    private long fingerprint;
    private boolean edited;

    HandleAudit(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    boolean issued(Entry entry) {
        command = keyspace.commandNumber;
        edited = false;
        fingerprint = fingerprint(entry);
        return true;
    }

    /** Notes a new entry. Its bytes are not initialized yet, and may not match its tag. */
    boolean created() {
        command = keyspace.commandNumber;
        edited = true;
        return true;
    }

    boolean used() {
        if (command != keyspace.commandNumber) {
            throw new AssertionError("a handle was used after its command");
        }
        return true;
    }

    boolean editing(Entry entry) {
        changed(entry);
        edited = true;
        return true;
    }

    /** A command may report a change that proved to be none, such as a trim that removed nothing. */
    boolean changed(Entry entry) {
        if (used() && !edited && fingerprint(entry) != fingerprint) {
            throw new AssertionError("a value was changed before edit()");
        }
        return true;
    }

    private static long fingerprint(Entry entry) {
        LargeValue large = entry.large();
        return large == null
                ? Bytes.hash64(entry.array(), entry.offset(), Math.min(entry.length(), MAX_HASHED_BYTES))
                : large.size();
    }
}
