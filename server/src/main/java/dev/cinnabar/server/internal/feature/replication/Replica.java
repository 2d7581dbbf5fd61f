package dev.cinnabar.server.internal.feature.replication;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Snapshots;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A client that is, or is about to become, a replica of this server. It is sent data as fast as its socket takes it.
 */
final class Replica {
    private enum State {
        INTRODUCING,
        AWAITING_SNAPSHOT,
        RECEIVING_SNAPSHOT,
        /**
         * The stream waits for the replica's first ACK, because the replica finds a snapshot's end mark only if nothing
         * follows it.
         */
        AWAITING_FIRST_ACK,
        STREAMING
    }

    /** Sent by a replica of this make, which names a version as Valkey does. Other primaries ignore it. */
    static final String REDIS_8_CAPABILITY = "cinnabar-redis-8";

    private static final Bytes KEEP_ALIVE = Bytes.of("\n");

    final Session session;
    String host;
    int port;
    boolean readsMarkedSnapshots;
    boolean learnsNewIds;
    boolean wantsOnlySnapshot;
    boolean hasNamedVersion;
    boolean knowsRedis8;
    /** False for the old SYNC, whose users are told no offsets and acknowledge none. */
    boolean usesOffsets;

    private final Replication replication;
    private final History history;
    private State state = State.INTRODUCING;
    private @Nullable SnapshotTransfer transfer;
    private boolean diskless;
    private long sentTo = Long.MAX_VALUE;
    private long appliedTo = -1;
    private long syncedTo = -1;
    private long progress;
    private int quietSeconds;
    private int waitedSeconds;

    Replica(Replication replication, Session session) {
        this.replication = replication;
        this.history = replication.history;
        this.session = session;
        String address = session.link().remoteAddress();
        host = address.substring(0, Math.max(0, address.lastIndexOf(':'))).replaceAll("[\\[\\]]", "");
    }

    Address address() {
        return new Address(host, port);
    }

    boolean isOnline() {
        return state == State.STREAMING || state == State.AWAITING_FIRST_ACK;
    }

    /** The offset up to which it has confirmed the stream; negative until it first does. */
    long appliedTo() {
        return appliedTo;
    }

    /** The offset up to which it has the stream in its log on disk; negative if it keeps no log. */
    long syncedTo() {
        return syncedTo;
    }

    /** The oldest offset that it may still be sent. */
    long needsFrom() {
        return sentTo;
    }

    int lagSeconds() {
        return quietSeconds;
    }

    /** For how long it has waited for a snapshot to be asked for; negative if it does not. */
    int waitedSeconds() {
        return state == State.AWAITING_SNAPSHOT && transfer == null ? waitedSeconds : -1;
    }

    boolean isDiskless() {
        return diskless;
    }

    /** Whether it lacks what Redis 8 has added. */
    boolean isValkey() {
        return hasNamedVersion && !knowsRedis8;
    }

    /**
     * The snapshot format for this replica. Every Valkey that supports field expiry reports its version, and no Redis
     * does.
     */
    Snapshots.Format format() {
        if (hasNamedVersion) {
            return Snapshots.Format.RDB_FOR_VALKEY;
        }
        return usesOffsets ? Snapshots.Format.RDB_FOR_REDIS : Snapshots.Format.RDB;
    }

    void resumeAt(long position) {
        attach(State.STREAMING);
        sentTo = position;
        session.push().simple(learnsNewIds ? "CONTINUE " + history.id() : "CONTINUE");
    }

    void awaitSnapshot() {
        attach(State.AWAITING_SNAPSHOT);
        diskless = readsMarkedSnapshots && replication.settings.disklessSync.get();
    }

    /** Returns what takes its snapshot, or null if it had to be dropped. */
    @Nullable
    SnapshotTransfer openTransfer() {
        try {
            transfer = diskless
                    ? SnapshotTransfer.direct(this, replication.engine.scheduler())
                    : SnapshotTransfer.through(Spool.onDisk(replication.persistence), this);
        } catch (IOException e) {
            drop("there is no file for its snapshot: " + e);
        }
        return transfer;
    }

    void snapshotBegins() {
        state = State.RECEIVING_SNAPSHOT;
        sentTo = wantsOnlySnapshot ? Long.MAX_VALUE : history.offset();
        replication.engine.journal().replicas().forgetSelection();
        if (usesOffsets) {
            session.push().simple("FULLRESYNC " + history.id() + " " + history.offset());
        }
    }

    void acknowledge(long applied, long synced) {
        if (state == State.AWAITING_FIRST_ACK) {
            state = State.STREAMING;
        }
        if (state == State.STREAMING) {
            appliedTo = Math.max(appliedTo, applied);
            syncedTo = synced;
            quietSeconds = 0;
        }
    }

    /** What the backlog would hold anyway does not count against the replica's output limit. */
    void streamHasGrown() {
        long unsent = history.offset() - sentTo;
        session.details().withheldBytes = unsent > replication.settings.backlogBytes.get() ? unsent : 0;
        session.link().needsFlush();
    }

    void everySecond() {
        waitedSeconds++;
        boolean waits = !isOnline() && (transfer == null || !transfer.isUnderWay);
        if (waits) {
            session.push().raw(KEEP_ALIVE);
        }
        long moved = isOnline() ? session.details().bytesIn : session.details().bytesOut;
        boolean owesNothing = waits || (!isOnline() && session.output().size() == 0);
        quietSeconds = moved != progress || owesNothing ? 0 : quietSeconds + 1;
        progress = moved;
        if (quietSeconds > replication.settings.timeoutSeconds.get() && (usesOffsets || state != State.STREAMING)) {
            drop("it has been silent for longer than repl-timeout");
        }
    }

    void drop(String reason) {
        replication.engine.log().warning("Disconnecting the replica " + address() + ", as " + reason);
        replication.engine.sessions().close(session);
    }

    void endTransfer() {
        SnapshotTransfer ended = transfer;
        transfer = null;
        if (ended != null) {
            replication.persistence.snapshots().cancel(ended);
            try {
                ended.close();
            } catch (IOException e) {
                replication.engine.log().warning("Can't close a replica's snapshot: " + e);
            }
        }
    }

    String describe() {
        String phase = isOnline() ? "online" : transfer != null && transfer.isUnderWay ? "send_bulk" : "wait_bgsave";
        return "ip=" + host + ",port=" + port + ",state=" + phase + ",offset=" + Math.max(0, appliedTo) + ",lag="
                + quietSeconds + ",type=replica";
    }

    private void attach(State first) {
        state = first;
        session.setRole(Session.Kind.REPLICA);
        session.setReplies(Session.Replies.OFF);
        session.link().feedFrom(this::refill);
    }

    private void refill() {
        RespWriter output = session.output();
        if (state == State.STREAMING && sentTo < history.offset()) {
            Bytes next = history.from(sentTo);
            output.raw(next);
            sentTo += next.length();
        } else if (state == State.RECEIVING_SNAPSHOT) {
            try {
                if (!requireNonNull(transfer).feed(output)) {
                    snapshotIsSent();
                }
            } catch (IOException e) {
                drop("its snapshot can't be read: " + e);
            }
        }
        replication.counts.bytesOut += output.size();
    }

    private void snapshotIsSent() {
        endTransfer();
        replication.engine.log().notice("Synchronization with replica " + address() + " succeeded");
        state = diskless ? State.AWAITING_FIRST_ACK : State.STREAMING;
        if (wantsOnlySnapshot) {
            session.closeAfterReply();
        }
        session.link().needsFlush();
    }
}
