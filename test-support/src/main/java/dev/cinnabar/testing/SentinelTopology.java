package dev.cinnabar.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real Valkey primary and replica under one real Sentinel, whose timers are shortened. */
public final class SentinelTopology implements ReplicatedTopology {
    public static final String PRIMARY_NAME = "main";

    private final List<ServerProcess> processes = new ArrayList<>();
    private final int sentinel;
    private volatile int primary;
    private volatile int replica;

    public SentinelTopology() {
        this("noeviction");
    }

    public SentinelTopology(String evictionPolicy) {
        try {
            primary = started(
                    ServerProcess.valkey("--repl-diskless-sync-delay", "0", "--maxmemory-policy", evictionPolicy));
            replica = started(ServerProcess.valkey(
                    "--repl-diskless-sync-delay",
                    "0",
                    "--maxmemory-policy",
                    evictionPolicy,
                    "--replicaof",
                    "127.0.0.1",
                    "" + primary));
            awaitReplication();
            Path config = emptyFile(processes.get(0).folder().resolve("sentinel.conf"));
            sentinel = started(new ServerProcess(
                    List.of(Programs.require("valkey-sentinel").toString(), config.toString())));
            Polling.require(
                    sentinel,
                    "SENTINEL",
                    "DEBUG",
                    "INFO-PERIOD",
                    100,
                    "PING-PERIOD",
                    100,
                    "PUBLISH-PERIOD",
                    100,
                    "TILT-TRIGGER",
                    60_000);
            Polling.require(sentinel, "SENTINEL", "MONITOR", PRIMARY_NAME, "127.0.0.1", primary, 1);
        } catch (RuntimeException e) {
            processes.forEach(ServerProcess::close);
            throw e;
        }
    }

    private int started(ServerProcess process) {
        processes.add(process);
        return process.port();
    }

    private static Path emptyFile(Path file) {
        try {
            return Files.createFile(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitReplication() {
        Polling.untilReplicated(primary, replica);
    }

    /** Writes during the call may be lost. */
    @Override
    public synchronized void failover(int slot) {
        awaitReplication();
        int demoted = primary;
        int promoted = replica;
        Polling.until("Sentinel names the new primary", () -> {
            requestFailover(demoted);
            return Polling.says(sentinel, "\"" + promoted + "\"", "SENTINEL", "get-master-addr-by-name", PRIMARY_NAME);
        });
        primary = promoted;
        replica = demoted;
        awaitReplication();
    }

    /**
     * Asks unless one is running or done. Sentinel refuses, or accepts and then gives up, if its news of the replica is
     * older than three INFO periods.
     */
    private void requestFailover(int demoted) {
        String state =
                Polling.require(sentinel, "SENTINEL", "MASTER", PRIMARY_NAME).toString();
        if (state.contains("\"port\", \"" + demoted + "\"") && !state.contains("failover_in_progress")) {
            Polling.call(sentinel, "SENTINEL", "FAILOVER", PRIMARY_NAME);
        }
    }

    @Override
    public int replicaOf(int slot) {
        awaitReplication();
        return replica;
    }

    public int sentinelPort() {
        return sentinel;
    }

    @Override
    public String uri() {
        return "redis-sentinel://127.0.0.1:" + sentinel + "#" + PRIMARY_NAME;
    }

    @Override
    public List<Integer> primaryPorts() {
        return List.of(primary);
    }

    @Override
    public void close() {
        processes.forEach(ServerProcess::close);
    }
}
