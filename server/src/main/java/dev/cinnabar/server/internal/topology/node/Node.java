package dev.cinnabar.server.internal.topology.node;

import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.DisklessLoad;
import dev.cinnabar.server.internal.base.config.SharedSettings;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.ReplicationStatus;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's place in a topology, which outlasts its restarts. Any thread may use it. */
public final class Node {
    /** Runs a task on the server's thread and waits for it; false if the server has stopped. */
    public interface Runner {
        boolean run(Consumer<Engine> task);
    }

    private final String id = Digests.randomId();
    private volatile String host = "";
    private volatile int port;
    private volatile Runner runner = task -> false;
    private volatile @Nullable Engine engine;
    private volatile @Nullable Node primary;
    private volatile String runId = "";
    private volatile ReplicationStatus replication = ReplicationStatus.NONE;

    /** A node that starts as a replica of {@code primary}, or with null as a primary. */
    public Node(@Nullable Node primary) {
        this.primary = primary;
    }

    /** Called for each start of the server, before its features are installed. */
    public void attach(Engine started) {
        started.lifecycle().onStart(() -> {
            runId = started.runId();
            engine = started;
        });
        started.lifecycle().onClose(() -> engine = null);
        started.scheduler().everyTick(() -> observe(started));
    }

    /** Called for each start, after the user's settings: the server comes back in the role that it has by then. */
    public void configure(Config config) {
        SharedSettings shared = config.shared();
        if (shared.primaryPassword.isDefault()) {
            config.give(shared.primaryPassword, shared.password.get());
        }
        if (!shared.primary.isDefault()) {
            throw new ConfigException("option 'replicaof' is refused: a test topology chooses each server's primary");
        }
        config.defaultUnlessGiven(shared.disklessLoad, DisklessLoad.SWAPDB);
        if (shared.disklessLoad.get() != DisklessLoad.SWAPDB
                && shared.disklessLoad.get() != DisklessLoad.FLUSH_BEFORE_LOAD) {
            throw new ConfigException("option 'repl-diskless-load' must be 'swapdb' or 'flush-before-load': the servers"
                    + " of a test topology have no folders");
        }
        Node followed = primary;
        if (followed != null) {
            config.give(shared.primary, followed.host + " " + followed.port);
        }
    }

    /** Called once, when the server listens. */
    public void bind(String boundHost, int boundPort, Runner serverThread) {
        host = boundHost;
        port = boundPort;
        runner = serverThread;
    }

    public String id() {
        return id;
    }

    /** Unlike {@link #id}, it changes at a restart. */
    public String runId() {
        return runId;
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    public String address() {
        return host + ":" + port;
    }

    public boolean isPrimary() {
        return primary == null;
    }

    public boolean isUp() {
        return engine != null;
    }

    /** The replication offset, as it was up to a tick ago. */
    public long offset() {
        return replication.offset();
    }

    /** Whether a replica's link was up a tick ago. */
    public boolean isLinked() {
        return isUp() && replication.linked();
    }

    /** The server's {@code replica-priority}, as it was up to a tick ago. */
    public int priority() {
        return replication.priority();
    }

    /** The server's {@code replica-announced}, as it was up to a tick ago. */
    public boolean isAnnounced() {
        return replication.announced();
    }

    String historyId() {
        return replication.historyId();
    }

    /** Brings what the node reports of its replication up to date, and returns whether it is up. */
    boolean refresh() {
        return runIfUp(this::observe);
    }

    private void observe(Engine running) {
        replication = running.replicationStatus();
    }

    /** Makes this a replica of {@code leader}, or with null a primary: now, or at its next start. */
    void follow(@Nullable Node leader) {
        primary = leader;
        runIfUp(running -> new InternalClient(running)
                .call(
                        leader == null
                                ? Args.of("replicaof", "no", "one")
                                : Args.of("replicaof", leader.host, Integer.toString(leader.port))));
    }

    /** Runs a task on the server's thread and waits for it; false if the server is down. */
    public boolean runIfUp(Consumer<Engine> task) {
        return runner.run(task);
    }

    public void run(Consumer<Engine> task) {
        if (!runIfUp(task)) {
            throw new IllegalStateException("The server at " + address() + " is closed");
        }
    }

    /** Hands a task to the server's thread without waiting. A server that is down misses it. */
    public void post(Consumer<Engine> task) {
        Engine running = engine;
        if (running != null) {
            running.scheduler().post(() -> task.accept(running));
        }
    }
}
