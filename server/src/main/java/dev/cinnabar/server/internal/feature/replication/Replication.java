package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.bytes.Numbers;
import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Gate;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.ReplicationStatus;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.feature.admin.Pause;
import dev.cinnabar.server.internal.feature.persistence.Persistence;
import dev.cinnabar.server.internal.net.Dialer;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.rdb.RdbLoader;
import dev.cinnabar.server.internal.storage.journal.JournalBuffer;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds a server's role and connects the parts of replication. A primary's {@link History} grows by its journal, and a
 * replica's by the exact bytes that its primary sent. Either way, {@link Replicas} are served from it.
 */
public final class Replication {
    final Engine engine;
    final Persistence persistence;
    final Rdb rdb;
    final Pause pause;
    final Dialer dialer;
    final Settings settings;
    final History history = new History();
    final Replicas replicas;
    final ReplicaWaits confirmations;
    final Failover failover = new Failover(this);
    ReplicationStats counts = new ReplicationStats();
    /** The database that a replica's stream has selected at its end. */
    int streamDatabase;

    /** Whether the last snapshot failed to load beside the old data, and may fit without it. */
    boolean lacksRoomForTwo;

    private @Nullable PrimaryLink upstream;

    /** Whether the files keep an earlier state, because the data has been dropped or has half a transaction. */
    private boolean filesAreFrozen;

    private @Nullable String incompleteReason;

    public Replication(Engine engine, Dialer dialer, Rdb rdb, Persistence persistence, Pause pause) {
        this.engine = engine;
        this.dialer = dialer;
        this.rdb = rdb;
        this.persistence = persistence;
        this.pause = pause;
        settings = new Settings(engine.config());
        engine.log().showAsReplicaWhile(() -> !settings.primary.get().isEmpty());
        replicas = new Replicas(this);
        confirmations = new ReplicaWaits(this);
        Runnable apply = this::applyRole;
        settings.minReplicas.onChange(apply);
        settings.maxLagSeconds.onChange(apply);
        persistence.keepExpiredKeysIf(() -> !settings.primary.get().isEmpty());
        persistence.onSynced(() -> withUpstream(PrimaryLink::logHasSynced));
        rdb.addAuxFields(this::describePosition);
        engine.lifecycle().onStart(this::start);
        engine.lifecycle().beforeShutdown(confirmations::beforeShutdown);
        engine.lifecycle().onClose(this::close);
        engine.sessions().onClose(session -> withUpstream(link -> link.sessionHasClosed(session)));
        engine.scheduler().everyTick(this::everyTick);
        engine.scheduler().everySecond(this::everySecond);
        engine.stats().onReset(() -> counts = new ReplicationStats());
        engine.info().add(Info.Section.REPLICATION, this::describe);
        engine.info().add(Info.Section.STATS, fields -> counts.describe(fields));
        engine.info().add(Info.Section.MEMORY, this::describeMemory);
        engine.setReplicationStatus(this::status);
    }

    /** The link to this server's primary; null if it is one itself. */
    @Nullable
    PrimaryLink upstream() {
        return upstream;
    }

    /**
     * Why this replica's data matches no state of its primary, or null if it is consistent. Only a full sync repairs
     * that.
     */
    @Nullable
    String incompleteReason() {
        return incompleteReason;
    }

    /** Whether the data is too incomplete to be served, or for this server to be promoted. */
    boolean withholdsData() {
        return incompleteReason != null && !settings.allowsIncomplete.get();
    }

    /**
     * Marks the data as incomplete and discards the history, so that neither this server nor its replicas resume from
     * it.
     */
    void markIncomplete(String reason) {
        history.forget();
        incompleteReason = reason;
        replicas.disconnectAll();
    }

    /** Becomes a replica. The data and its history stay, so the primary may only have to send what is missing. */
    void follow(Address primary) {
        if (upstream == null) {
            replicas.record(false);
            streamDatabase = 0; // a new primary names the database before its first effect
            unblockClients();
        } else {
            upstream.close();
        }
        if (!history.isRecording()) {
            replicas.disconnectAll();
        }
        upstream = new PrimaryLink(this, primary);
        settings.primary.set(String.join(" ", primary.words()));
        applyRole();
        engine.log().notice("Now a replica of " + primary);
        upstream.connect();
    }

    /** Becomes a primary, whose stream goes on from the present offset under a new id. */
    void lead() {
        if (upstream == null) {
            return;
        }
        upstream.close();
        upstream = null;
        incompleteReason = null;
        if (filesAreFrozen) {
            filesAreFrozen = false;
            persistence.dataReplaced();
        }
        settings.primary.set("");
        replicas.disconnectAll();
        if (history.isRecording()) {
            history.continueAs(Digests.randomId());
            replicas.record(true);
        }
        persistence.holdReplies(); // just after a full sync, a restart would still find the data from before it
        applyRole();
        engine.log().notice("Now a primary");
    }

    /** Puts a primary's snapshot in the place of the data. */
    void replaceData(RdbLoader loaded, String id, long offset) {
        loaded.install();
        replicas.disconnectAll();
        filesAreFrozen = false;
        incompleteReason = null;
        lacksRoomForTwo = false;
        history.restart(id, offset);
        replicas.historyHasRestarted();
        engine.mixedReplication().fullSyncHasEnded();
        streamDatabase = streamDatabaseIn(loaded.auxFields());
        persistence.dataReplaced(); // until now the log has kept the old data
    }

    /** Takes the last request's effects out of the journal, so that a restart finds the state before it. */
    void keepHalfTransactionFromFiles() {
        engine.journal().abandonUnit();
        filesAreFrozen = true;
        persistence.freezeFiles();
    }

    /** Makes room for a primary's snapshot. */
    void dropData() {
        RdbLoader.clear(rdb);
        filesAreFrozen = true;
        markIncomplete(incompleteReason != null ? incompleteReason : "it has dropped its data to load the primary's");
        persistence.freezeFiles();
    }

    /** Makes the expiry of keys and the checks on requests those of the present role. */
    void applyRole() {
        boolean follows = !settings.primary.get().isEmpty();
        engine.setReplica(follows);
        engine.keyspace().setExpiry(follows ? Keyspace.Expiry.HIDE : Keyspace.Expiry.DELETE);
        engine.admission()
                .setGate(Gate.Stage.REPLICATION, follows || settings.needsReplicas() ? new RoleGate(this) : null);
    }

    private void start() {
        Address primary = Address.parse(settings.primary.get());
        if (primary == null) {
            applyRole();
            return;
        }
        Map<String, String> saved = persistence.loadedAuxFields();
        String id = saved.getOrDefault("repl-id", "");
        long offset = number(saved, "repl-offset");
        if (id.length() == History.ID_LENGTH && offset >= 0 && saved.containsKey("repl-stream-db")) {
            history.restart(id, offset);
            replicas.historyHasRestarted();
            engine.mixedReplication().fullSyncHasEnded();
        }
        follow(primary);
        streamDatabase = streamDatabaseIn(saved);
    }

    private void close() {
        withUpstream(PrimaryLink::close);
        replicas.all().forEach(Replica::endTransfer);
    }

    private void everyTick() {
        failover.everyTick();
        withUpstream(PrimaryLink::everyTick);
    }

    private void everySecond() {
        replicas.everySecond();
        confirmations.mayHaveChanged();
        withUpstream(PrimaryLink::everySecond);
    }

    private void withUpstream(Consumer<PrimaryLink> action) {
        if (upstream != null) {
            action.accept(upstream);
        }
    }

    /**
     * Ends blocked commands when this server becomes a replica: they would pop from its data, or wait for
     * acknowledgements that no longer come.
     */
    private void unblockClients() {
        for (Session session : engine.sessions().all()) {
            if (session.currentWait() != null) {
                String error =
                        "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)";
                engine.waits().answer(session, reply -> engine.dispatcher().error(reply, error));
                session.closeAfterReply();
            }
        }
    }

    /** Adds the replication id and offset to a snapshot. */
    private void describePosition(BiConsumer<String, Object> fields) {
        if (history.isRecording()) {
            JournalBuffer own = engine.journal().replicas();
            fields.accept("repl-stream-db", upstream == null ? Math.max(0, own.selected()) : streamDatabase);
            fields.accept("repl-id", history.id());
            fields.accept("repl-offset", upstream == null ? own.offset() : history.offset());
        }
    }

    private int streamDatabaseIn(Map<String, String> auxFields) {
        long index = number(auxFields, "repl-stream-db");
        return index >= 0 && index < engine.keyspace().databaseCount() ? (int) index : 0;
    }

    private static long number(Map<String, String> fields, String name) {
        Bytes text = Bytes.of(fields.getOrDefault(name, ""));
        return Numbers.parseOrSmallest(text.array(), text.offset(), text.length());
    }

    private ReplicationStatus status() {
        engine.journal().flush();
        return new ReplicationStatus(
                history.id(),
                history.offset(),
                upstream != null && upstream.isUp(),
                settings.priority.get(),
                settings.announced.get());
    }

    /** Replicas are fed from the backlog's blocks, so there are no other buffers to add. */
    private void describeMemory(Info.Fields fields) {
        fields.add("mem_replication_backlog", history.heldBytes());
        fields.add("mem_total_replication_buffers", history.heldBytes());
    }

    private void describe(Info.Fields fields) {
        engine.journal().flush();
        fields.add("role", settings.primary.get().isEmpty() ? "master" : "slave");
        withUpstream(link -> link.describe(fields));
        if (engine.mixedReplication().inexactWrites() > 0) {
            fields.add("replica_inexact_writes", engine.mixedReplication().inexactWrites());
        }
        fields.add("connected_slaves", replicas.all().size());
        if (settings.needsReplicas()) {
            fields.add("min_slaves_good_slaves", replicas.countGood());
        }
        for (int i = 0; i < replicas.all().size(); i++) {
            fields.add("slave" + i, replicas.all().get(i).describe());
        }
        fields.add("master_failover_state", failover.describe());
        history.describe(fields, settings.backlogBytes.get());
    }
}
