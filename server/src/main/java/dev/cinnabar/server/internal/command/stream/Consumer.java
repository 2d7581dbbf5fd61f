package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.bytes.Bytes;

/** A consumer in a group. */
final class Consumer {
    /** The {@link #activeAt} of a consumer that has never been given an entry. */
    static final long NEVER_ACTIVE = -1;

    final Bytes name;
    /** How the group's pending entries name their owner. */
    final int number;
    /** The IDs of the pending entries that it owns. */
    final IdTable pending;
    /** When it last asked for entries. */
    long seenAt;
    /** When it last got any. */
    long activeAt = NEVER_ACTIVE;

    Consumer(Bytes name, int number, IdTable pending, long seenAt) {
        this.name = name;
        this.number = number;
        this.pending = pending;
        this.seenAt = seenAt;
    }

    Consumer copy() {
        Consumer copy = new Consumer(name, number, pending.copy(), seenAt);
        copy.activeAt = activeAt;
        return copy;
    }
}
