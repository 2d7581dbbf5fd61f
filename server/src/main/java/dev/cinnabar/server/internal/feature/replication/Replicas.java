package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.rdb.Receiver;
import dev.cinnabar.server.internal.rdb.Snapshots;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.journal.JournalBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** The replicas of this server, which may itself be one. */
final class Replicas implements Journal.Sink {
    private final Replication replication;
    private final Engine engine;
    private final Settings settings;
    private final History history;
    private final Map<Session, Replica> introduced = new HashMap<>();
    /** Replaced, never changed, so that a replica can be dropped in the middle of a loop. */
    private List<Replica> attached = List.of();

    /** The offset before which Valkey cannot resume, as a write that it does not know comes after. */
    private long valkeyResumesFrom;

    private boolean hasRefusedValkey;
    private long announcedOffset;
    private long secondsAlone;
    private int secondsSincePing;

    Replicas(Replication replication) {
        this.replication = replication;
        engine = replication.engine;
        settings = replication.settings;
        history = replication.history;
        engine.sessions().onClose(this::remove);
        engine.scheduler().beforeReplies(this::announceGrowth);
        engine.mixedReplication().onUnknownToValkey(this::keepFromValkey);
    }

    List<Replica> all() {
        return attached;
    }

    /** What is known of a client that speaks as a replica. */
    Replica of(Session session) {
        return introduced.computeIfAbsent(session, unused -> new Replica(replication, session));
    }

    int count(Predicate<Replica> condition) {
        int count = 0;
        for (int i = 0; i < attached.size(); i++) {
            count += condition.test(attached.get(i)) ? 1 : 0;
        }
        return count;
    }

    /** The number that count for {@code min-replicas-to-write}. */
    int countGood() {
        return count(replica -> replica.isOnline() && replica.lagSeconds() <= settings.maxLagSeconds.get());
    }

    /** Refuses Valkey a snapshot that it could not load. It then keeps its data, and asks again. */
    void checkCanFollow(Replica replica) {
        if (!replica.isValkey()) {
            return;
        }
        boolean isRepeated = hasRefusedValkey;
        hasRefusedValkey = !replication.rdb.suitsValkey();
        if (hasRefusedValkey) {
            String reason = "the data has an array, or a stream with IDMP or XNACK, which Valkey cannot hold";
            if (!isRepeated) {
                engine.log().warning("Refusing the replica " + replica.address() + ", as " + reason);
            }
            throw new CommandException("NOMASTERLINK Can't SYNC, as " + reason);
        }
    }

    /** The write is not in the history yet, so no replica has been sent it. */
    private void keepFromValkey(String write) {
        valkeyResumesFrom = history.offset() + 1;
        for (Replica replica : attached) {
            if (replica.isValkey() && replica.needsFrom() != Long.MAX_VALUE) {
                replica.drop("Valkey does not know " + write + ". It needs a full sync");
            }
        }
    }

    /** The data has been replaced by a primary's, whose offsets are its own. */
    void historyHasRestarted() {
        valkeyResumesFrom = 0;
    }

    /** Serves PSYNC, from the backlog if it can. */
    void resume(Replica replica, String id, long position) {
        engine.journal().flush();
        replica.usesOffsets = true;
        boolean wouldMissWrite = replica.isValkey() && position < valkeyResumesFrom;
        if (history.canResume(id, position) && !replica.wantsOnlySnapshot && !wouldMissWrite) {
            add(replica);
            replica.resumeAt(position);
            replication.counts.partialSyncs++;
            engine.log().notice("Partial resynchronization request from " + replica.address() + " accepted");
        } else {
            replication.counts.refusedPartialSyncs += id.equals("?") ? 0 : 1;
            sendEverything(replica);
        }
    }

    void sendEverything(Replica replica) {
        if (!history.isRecording()) {
            history.restart(Digests.randomId(), history.offset());
            record(true);
        }
        add(replica);
        replica.awaitSnapshot();
        replication.counts.fullSyncs++;
        engine.log().notice("Full resync requested by replica " + replica.address());
        requestSnapshotIfDue();
    }

    /** Starts or stops adding this server's own effects to the stream. */
    void record(boolean on) {
        engine.journal().flush();
        JournalBuffer buffer = engine.journal().replicas();
        if (!on && buffer.isConnected() && buffer.offset() != history.offset()) {
            history.forget(); // the running transaction has made changes that the stream will never show
        }
        buffer.connect(this, on);
        buffer.restartAt(history.offset());
        engine.mixedReplication().setFeedsValkey(false);
        secondsAlone = 0;
    }

    @Override
    public void write(Bytes effects) {
        history.append(effects.array(), effects.offset(), effects.length());
    }

    @Override
    public void lost() {
        engine.log().warning("The replicas must sync again, as the heap had no room for the effects of a request");
        record(false);
        history.forget();
        disconnectAll();
    }

    /** Disconnects all replicas. They reconnect at once, and so learn of a new replication id. */
    void disconnectAll() {
        attached.forEach(replica -> engine.sessions().close(replica.session));
    }

    void everySecond() {
        attached.forEach(Replica::everySecond);
        requestSnapshotIfDue();
        secondsAlone = attached.isEmpty() && !engine.isReplica() ? secondsAlone + 1 : 0;
        long keptSeconds = settings.backlogSeconds.get();
        if (history.isRecording() && keptSeconds > 0 && secondsAlone > keptSeconds) {
            record(false);
            history.forget();
        }
        if (!attached.isEmpty() && ++secondsSincePing >= settings.pingSeconds.get()) {
            secondsSincePing = 0;
            tell("PING");
        }
    }

    /**
     * Adds a command that changes no data, such as PING, to a primary's stream, unless a failover needs the offset to
     * stay fixed.
     */
    void tell(String... words) {
        if (!replication.failover.isRunning()) {
            engine.journal().replicas().append(Journal.NO_DATABASE, Args.of(words));
        }
    }

    private void requestSnapshotIfDue() {
        List<Replica> waiting = attached.stream()
                .filter(replica -> replica.waitedSeconds() >= 0)
                .toList();
        int enough = settings.syncDelayReplicas.get();
        if ((enough > 0 && waiting.size() >= enough)
                || waiting.stream()
                        .anyMatch(replica ->
                                !replica.isDiskless() || replica.waitedSeconds() >= settings.syncDelaySeconds.get())) {
            for (Snapshots.Format format : Snapshots.Format.values()) {
                Receiver[] transfers = waiting.stream()
                        .filter(replica -> replica.format() == format)
                        .map(Replica::openTransfer)
                        .filter(Objects::nonNull)
                        .toArray(Receiver[]::new);
                replication.persistence.snapshots().request(format, transfers);
            }
        }
    }

    private void announceGrowth() {
        if (history.offset() == announcedOffset) {
            return;
        }
        announcedOffset = history.offset();
        // The backlog is limited to its share of the heap, whatever the setting says.
        long kept = Math.min(settings.backlogBytes.get(), engine.memory().limit(Share.BACKLOG));
        engine.memory().claim(Share.BACKLOG, Math.min(kept, history.offset()));
        long needed = history.offset() - kept;
        for (int i = 0; i < attached.size(); i++) {
            attached.get(i).streamHasGrown();
            needed = Math.min(needed, attached.get(i).needsFrom());
        }
        history.dropBefore(needed);
    }

    private void add(Replica replica) {
        List<Replica> more = new ArrayList<>(attached);
        more.add(replica);
        secondsSincePing = attached.isEmpty() ? 0 : secondsSincePing;
        attached = more;
        if (replica.isValkey() && !engine.isReplica()) {
            engine.mixedReplication().setFeedsValkey(true);
        }
    }

    private void remove(Session session) {
        Replica gone = introduced.remove(session);
        if (gone != null && attached.contains(gone)) {
            attached =
                    attached.stream().filter(replica -> !replica.equals(gone)).toList();
            gone.endTransfer();
            engine.log().notice("Connection with replica " + gone.address() + " lost");
        }
    }
}
