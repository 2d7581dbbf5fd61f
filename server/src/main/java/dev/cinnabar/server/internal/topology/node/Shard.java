package dev.cinnabar.server.internal.topology.node;

import dev.cinnabar.server.internal.base.bytes.Digests;
import dev.cinnabar.server.internal.base.resp.Args;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** A primary and its replicas at one moment. The id stays the same through all changes. */
public record Shard(String id, Node primary, List<Node> replicas) {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    /** Practically endless, so that the pause lasts until the failover ends it, however far a test moves its clock. */
    private static final String PAUSE_MILLIS = Long.toString(Long.MAX_VALUE / 2);

    public Shard(Node primary) {
        this(Digests.randomId(), primary, List.of());
    }

    /** The primary first. */
    public List<Node> nodes() {
        return Stream.concat(Stream.of(primary), replicas.stream()).toList();
    }

    public boolean has(Node node) {
        return primary.equals(node) || replicas.contains(node);
    }

    public Shard with(Node replica) {
        return new Shard(
                id,
                primary,
                Stream.concat(replicas.stream(), Stream.of(replica)).toList());
    }

    public Shard without(Node replica) {
        return new Shard(
                id,
                primary,
                replicas.stream().filter(node -> !node.equals(replica)).toList());
    }

    /** Waits until the replicas that are up have all that the primary, if it is up, has written so far. */
    public void awaitReplication() {
        replicas.forEach(this::awaitReplication);
    }

    private void awaitReplication(Node replica) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        long wanted = primary.refresh() ? primary.offset() : 0;
        while (primary.refresh() && replica.refresh()) {
            if (replica.isLinked() && replica.historyId().equals(primary.historyId()) && replica.offset() >= wanted) {
                return;
            } else if (System.nanoTime() - deadline > 0
                    || Thread.currentThread().isInterrupted()) {
                throw new IllegalStateException(replica.address() + " has not caught up with " + primary.address());
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    /**
     * The running replica with the lowest priority above zero. Among equals it is the first, or if the primary is down,
     * the one that had got furthest.
     */
    private Node successor(ToIntFunction<Node> priority) {
        Comparator<Node> order = Comparator.comparingInt(priority)
                .thenComparingLong(primary.isUp() ? node -> 0 : node -> -node.offset());
        return replicas.stream()
                .filter(node -> node.refresh() && priority.applyAsInt(node) > 0)
                .reduce((best, next) -> order.compare(next, best) < 0 ? next : best)
                .orElseThrow(() ->
                        new IllegalStateException(primary.address() + " has no running replica that may be promoted"));
    }

    /**
     * Promotes a replica, and returns the shard as it then is. A primary that is up holds writes back until the replica has
     * all of them. {@code announce} runs when the successor takes writes, and before the others follow it.
     */
    public Shard failOver(ToIntFunction<Node> priority, Consumer<Shard> announce) {
        Node promoted = successor(priority);
        Shard after = new Shard(id, promoted, without(promoted).with(primary).replicas);
        tellPrimary("client", "pause", PAUSE_MILLIS, "write");
        try {
            awaitReplication(promoted);
            promoted.follow(null);
            announce.accept(after);
            after.replicas.forEach(replica -> replica.follow(promoted));
        } finally {
            tellPrimary("client", "unpause");
        }
        after.awaitReplication();
        return after;
    }

    private void tellPrimary(String... words) {
        primary.runIfUp(engine -> new InternalClient(engine).callSubcommand(Args.of(words)));
    }
}
