package dev.cinnabar.testing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A real Valkey Cluster of three primaries. A primary gets a replica when a test asks for one. */
public final class ClusterTopology implements ShardedTopology {
    private static final int SLOTS = 16_384;
    private static final int PRIMARIES = 3;

    private final List<ServerProcess> processes = new CopyOnWriteArrayList<>();
    private final List<Integer> primaries = new CopyOnWriteArrayList<>();
    private final Map<Integer, Integer> replicas = new HashMap<>();

    public ClusterTopology() {
        try {
            for (int index = 0; index < PRIMARIES; index++) {
                int port = startNode();
                Polling.require(port, "CLUSTER", "SET-CONFIG-EPOCH", index + 1);
                Polling.require(
                        port,
                        "CLUSTER",
                        "ADDSLOTSRANGE",
                        index * SLOTS / PRIMARIES,
                        (index + 1) * SLOTS / PRIMARIES - 1);
                introduce(port);
                primaries.add(port);
            }
            primaries.forEach(ClusterTopology::awaitReady);
        } catch (RuntimeException e) {
            processes.forEach(ServerProcess::close);
            throw e;
        }
    }

    private int startNode() {
        ServerProcess node = ServerProcess.valkey(
                "--cluster-enabled",
                "yes",
                "--cluster-port",
                "" + ServerProcess.freePort(),
                "--repl-diskless-sync-delay",
                "0",
                "--cluster-allow-replica-migration",
                "no",
                "--cluster-ping-interval",
                "200");
        processes.add(node);
        return node.port();
    }

    private void introduce(int port) {
        for (ServerProcess other : processes) {
            if (other.port() != port) {
                String busPort = Polling.require(other.port(), "CONFIG", "GET", "cluster-port")
                        .texts()
                        .get(1);
                Polling.require(port, "CLUSTER", "MEET", "127.0.0.1", other.port(), busPort);
            }
        }
    }

    private static void awaitReady(int port) {
        Polling.until("the cluster is ready", () -> Polling.says(port, "cluster_state:ok", "CLUSTER", "INFO"));
    }

    private static String id(int port) {
        return Polling.require(port, "CLUSTER", "MYID").text();
    }

    /** The port of the primary that owns the slot. */
    public int ownerOf(int slot) {
        return ownerSeenBy(primaries.get(0), slot);
    }

    private static int ownerSeenBy(int port, int slot) {
        return Polling.require(port, "CLUSTER", "SLOTS").items().stream()
                .map(RespClient.Reply::items)
                .filter(range ->
                        range.get(0).number() <= slot && slot <= range.get(1).number())
                .map(range -> (int) range.get(2).items().get(1).number())
                .findFirst()
                .orElse(-1);
    }

    private void awaitOwner(int slot, int port) {
        Polling.until(
                "all nodes agree on the slot",
                () -> processes.stream().allMatch(node -> ownerSeenBy(node.port(), slot) == port));
    }

    @Override
    public Runnable markAsMigrating(int slot) {
        int source = ownerOf(slot);
        setSlot(source, slot, "MIGRATING", primaries.get((primaries.indexOf(source) + 1) % PRIMARIES));
        return () -> Polling.require(source, "CLUSTER", "SETSLOT", slot, "STABLE", "TIMEOUT", 60_000);
    }

    @Override
    public Runnable beginMigration(int slot) {
        int source = ownerOf(slot);
        int target = primaries.get((primaries.indexOf(source) + 1) % PRIMARIES);
        setSlot(target, slot, "IMPORTING", source);
        setSlot(source, slot, "MIGRATING", target);
        moveKeys(slot, source, target);
        return () -> {
            moveKeys(slot, source, target);
            setSlot(target, slot, "NODE", target);
            setSlot(source, slot, "NODE", target);
            awaitOwner(slot, target);
        };
    }

    /** By default a node gives its replicas only two seconds to confirm. */
    private static void setSlot(int port, int slot, String state, int other) {
        Polling.require(port, "CLUSTER", "SETSLOT", slot, state, id(other), "TIMEOUT", 60_000);
    }

    private static void moveKeys(int slot, int source, int target) {
        while (true) {
            List<String> keys = Polling.require(source, "CLUSTER", "GETKEYSINSLOT", slot, 1000)
                    .texts();
            if (keys.isEmpty()) {
                return;
            }
            List<Object> words = new ArrayList<>(List.of("MIGRATE", "127.0.0.1", target, "", 0, 60_000, "KEYS"));
            words.addAll(keys);
            Polling.require(source, words.toArray());
        }
    }

    @Override
    public synchronized int replicaOf(int slot) {
        int primary = ownerOf(slot);
        int replica = replicas.computeIfAbsent(primary, unused -> {
            int port = startNode();
            introduce(port);
            Polling.until(
                    "the replica knows its primary",
                    () -> Polling.says(port, "+OK", "CLUSTER", "REPLICATE", id(primary)));
            awaitReady(port);
            primaries.forEach(other -> Polling.until(
                    "the replica is known", () -> Polling.says(other, id(port), "CLUSTER", "REPLICAS", id(primary))));
            return port;
        });
        Polling.untilReplicated(primary, replica);
        return replica;
    }

    @Override
    public synchronized void failover(int slot) {
        int demoted = ownerOf(slot);
        int promoted = replicaOf(slot);
        Polling.require(promoted, "CLUSTER", "FAILOVER");
        awaitOwner(slot, promoted);
        primaries.set(primaries.indexOf(demoted), promoted);
        replicas.remove(demoted);
        replicas.put(promoted, demoted);
    }

    @Override
    public String uri() {
        return "redis://127.0.0.1:" + primaries.get(0);
    }

    @Override
    public List<Integer> primaryPorts() {
        return List.copyOf(primaries);
    }

    @Override
    public void close() {
        processes.forEach(ServerProcess::close);
    }
}
