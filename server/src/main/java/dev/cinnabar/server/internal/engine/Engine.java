package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.bytes.MemoryBudget;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Log;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.Housekeeper;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The parts that every server has. Features are handed this, and attach to its parts. */
public final class Engine {
    private final Config config = new Config();
    private final Lifecycle lifecycle = new Lifecycle();
    private final MemoryBudget.Account memory = MemoryBudget.JVM.open();
    private final Journal journal = new Journal(memory.requestBytes());
    private final Stats stats = new Stats();
    private final Admission admission = new Admission();
    private final CallerThread callerThread = new CallerThread();
    private final Info info = new Info();
    private final Keyspace keyspace = new Keyspace(config, this::journalRemoval);
    private final CommandTable commands = new CommandTable(config);
    private final Authentication authentication = new Authentication();
    private final Sessions sessions = new Sessions(this, config);
    private final PubSub pubSub = new PubSub(sessions);
    private final Watches watches = new Watches(keyspace);
    private final Waits waits = new Waits(this);
    private final String runId = Digests.randomId();
    private final Setting<Boolean> lazyDeletion = config.flag("lazyfree-lazy-server-del", Dialect::freesLazily);
    private final Setting<Boolean> lazyExpiry = config.flag("lazyfree-lazy-expire", Dialect::freesLazily);
    private final InstantSource clock;
    private final boolean embedded;
    private final Log log;
    private final MixedReplication mixedReplication;
    private final Stopwatch stopwatch;
    private final Scheduler scheduler;
    private final Dispatcher dispatcher;
    private Supplier<ReplicationStatus> replicationStatus = () -> ReplicationStatus.NONE;
    private BooleanSupplier commitWaitsForDisk = () -> false;
    private boolean replica;
    private Mode mode = Mode.STANDALONE;

    public Engine(InstantSource clock, boolean embedded) {
        this.clock = clock;
        this.embedded = embedded;
        if (!embedded) {
            Heap.takeOver();
        }
        log = new Log(config, embedded);
        mixedReplication = new MixedReplication(log);
        stopwatch = new Stopwatch(clock, keyspace);
        scheduler = new Scheduler(stopwatch, log);
        dispatcher = new Dispatcher(this, stopwatch);

        KeyspaceNotifications notifications = new KeyspaceNotifications(config, keyspace, pubSub);
        lifecycle.onStart(() -> {
            config.finishLoading();
            followDialect();
            log.open();
            keyspace.open();
            stopwatch.refresh();
            notifications.apply();
        });
        config.onDialectChange(this::followDialect);
        lifecycle.onClose(keyspace::close);
        lifecycle.onClose(memory::close);
        lifecycle.onClose(callerThread::close);
        Housekeeper housekeeper = new Housekeeper(keyspace);
        Scheduler.IncrementalTask housekeeping = housekeeper::work;
        scheduler.everyTick(() -> scheduler.start(housekeeping));
        scheduler.everySecond(() -> {
            sessions.everySecond();
            journal.trim();
            pubSub.trim();
        });
    }

    private void followDialect() {
        commands.defined().forEach(command -> command.follow(dialect()));
    }

    private void journalRemoval(int database, Bytes key) {
        if (journal.recordsRemovals()) {
            journal.appendRemoval(database, List.of(Bytes.of(expiryCommand()), key));
        }
    }

    /** The command that the journal gets for a key that has expired or was evicted. */
    public String expiryCommand() {
        return lazyExpiry.get() ? "UNLINK" : "DEL";
    }

    /** Does the server's own work that is due, and returns the nanoseconds for which the loop may then sleep. */
    public long runDue(long nanoTime) {
        stopwatch.refresh(nanoTime);
        waits.expire();
        long idleNanos = scheduler.runDue(nanoTime);
        waits.serveReadyKeys();
        return Math.min(idleNanos, TimeUnit.MILLISECONDS.toNanos(waits.nextDeadline() - keyspace.now()));
    }

    /** The keyspace's time, which stands still while commands run. */
    public long nowMillis() {
        return keyspace.now();
    }

    /** Whether a turn has left work for {@link #runDue} that cannot wait until that time of the keyspace. */
    public boolean hasWorkBefore(long millis) {
        return scheduler.hasIncrementalTasks()
                || waits.hasReadyKeys()
                || waits.nextDeadline() < millis
                || hasUncommittedWrites()
                || lifecycle.isStopping();
    }

    /** Makes the effects of the requests so far as durable as promised. Replies may be sent only after this. */
    public void commit() {
        journal.flush();
        scheduler.runBeforeReplies();
    }

    /** Whether a {@link #commit} would now sync a file. */
    public boolean commitWaitsForDisk() {
        return commitWaitsForDisk.getAsBoolean();
    }

    public void setCommitWaitsForDisk(BooleanSupplier condition) {
        commitWaitsForDisk = condition;
    }

    public boolean hasUncommittedWrites() {
        return journal.offset() != journal.flushedOffset();
    }

    public Config config() {
        return config;
    }

    public Dialect dialect() {
        return config.dialect();
    }

    public Lifecycle lifecycle() {
        return lifecycle;
    }

    /** This server's part of the JVM's memory budget. */
    public MemoryBudget.Account memory() {
        return memory;
    }

    public Journal journal() {
        return journal;
    }

    public Stats stats() {
        return stats;
    }

    public Info info() {
        return info;
    }

    public Keyspace keyspace() {
        return keyspace;
    }

    public CommandTable commands() {
        return commands;
    }

    public Authentication authentication() {
        return authentication;
    }

    public Sessions sessions() {
        return sessions;
    }

    public PubSub pubSub() {
        return pubSub;
    }

    public Watches watches() {
        return watches;
    }

    public Waits waits() {
        return waits;
    }

    /** The injected clock. Commands use {@link Keyspace#now}, which stands still while they run. */
    public InstantSource clock() {
        return clock;
    }

    /** Whether the server runs inside another application. */
    public boolean isEmbedded() {
        return embedded;
    }

    /** Whether the server follows a primary. */
    public boolean isReplica() {
        return replica;
    }

    public void setReplica(boolean value) {
        replica = value;
    }

    public MixedReplication mixedReplication() {
        return mixedReplication;
    }

    public ReplicationStatus replicationStatus() {
        return replicationStatus.get();
    }

    public void setReplicationStatus(Supplier<ReplicationStatus> source) {
        replicationStatus = source;
    }

    /** Names this run of the server: it changes at a restart. */
    public String runId() {
        return runId;
    }

    /** The command that replicas get for a key that another command deleted. Valkey frees an UNLINKed key lazily. */
    String deletionCommand() {
        return lazyDeletion.get() ? "UNLINK" : "DEL";
    }

    public Mode mode() {
        return mode;
    }

    public void setMode(Mode value) {
        mode = value;
    }

    public Log log() {
        return log;
    }

    public Stopwatch stopwatch() {
        return stopwatch;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public Admission admission() {
        return admission;
    }

    public CallerThread callerThread() {
        return callerThread;
    }

    public Dispatcher dispatcher() {
        return dispatcher;
    }
}
