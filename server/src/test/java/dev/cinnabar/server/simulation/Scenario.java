package dev.cinnabar.server.simulation;

import dev.cinnabar.testing.RespClient.Reply;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One seed: a primary and a replica, a random series of loads and faults, and the checks between them. */
final class Scenario {
    private static final int STEPS = 4;
    private static final int WRITES_IN_FLIGHT = 50;
    private static final Duration STALL_PATIENCE = Duration.ofSeconds(2);
    private static final Pattern SHORT_OF_MEMORY = Pattern.compile("memory|heap|-Xmx|OOM");
    /** A stack trace, other than that of a request that did not fit. */
    private static final Pattern BUG = Pattern.compile("(?m)^(?!\\tat |.*OutOfMemoryError).*\\R\\tat .*");

    private static final Pattern CONFIRMED = Pattern.compile("state=online,offset=(\\d+)");

    private final Random random;
    private final List<String> history = new ArrayList<>();
    private final Simulation.Counts counts;
    private final Random requests;
    /** A real kill costs a JVM its compiled code, so most seeds only imitate one. */
    private final boolean mayKill;

    private Node primary;
    private Node replica;
    private long now = 1_800_000_000_000L;
    /** How much of the replica's log was written before it last proved whole. */
    private int oldLogLength;

    Scenario(long seed, Host large, Host small, Path folder, Simulation.Counts counts) {
        // Neighbouring seeds would give a Random nearly the same first numbers. Requests have a source of their own, as
        // how many are drawn depends on the server's answers.
        var seeds = new SplittableRandom(seed);
        random = new Random(seeds.nextLong());
        requests = new Random(seeds.nextLong());
        this.counts = counts;
        mayKill = seed % 10 == 0;
        String compression = any(List.of("yes", "no")); // shared, because it changes the digest of an extension's value
        primary = new Node("large", large, folder, options(compression));
        replica = new Node("small", small, folder, options(compression));
    }

    List<String> history() {
        return history;
    }

    void run() {
        primary.start(now, List.of());
        var workload = new Workload(primary.call("COMMAND"), primary.call("COMMAND", "DOCS"), requests);
        List<Supplier<String>> loads = List.of(
                () -> workload.mix(primary),
                () -> workload.pairs(primary),
                () -> workload.grow(primary),
                () -> workload.grow(primary),
                () -> workload.repeat(primary),
                () -> workload.oversize(primary),
                () -> workload.thin(primary));
        List<Runnable> events = List.of(
                this::snapshot,
                this::passTime,
                this::restartPrimary,
                this::restartReplica,
                this::breakLink,
                this::promote,
                this::promote);
        history.add(workload.mix(primary));
        int replicaJoins = random.nextInt(STEPS - 1);
        for (int step = 0; step < STEPS; step++) {
            if (step == replicaJoins) {
                restartReplica();
            }
            history.add(any(loads).get());
            any(events).run();
        }
        checkReplica();
        endAndRestartPrimary();
        for (Node node : List.of(replica, primary)) {
            node.discard();
            Matcher trace = BUG.matcher(node.log());
            if (node.log().contains("\tat ") && trace.find()) {
                throw new AssertionError(node + " logged a stack trace: " + trace.group());
            }
        }
    }

    private List<String> options(String compression) {
        List<String> options = new ArrayList<>();
        String packed = any(List.of("6", "128"));
        for (String line : List.of(
                "enable-debug-command yes",
                "databases " + State.DATABASES,
                "shutdown-timeout 0",
                "proto-max-bulk-len 32mb",
                "save " + any(List.of("", "", "3600 1")),
                "appendfsync " + any(List.of("no", "everysec", "everysec")),
                "aof-use-rdb-preamble " + any(List.of("yes", "yes", "no")),
                "auto-aof-rewrite-min-size " + any(List.of("1mb", "64mb", "64mb")),
                "rdbcompression " + compression,
                "repl-diskless-sync " + any(List.of("yes", "yes", "no")),
                "repl-diskless-load " + any(List.of("disabled", "disabled", "swapdb", "flush-before-load")),
                "repl-backlog-size " + any(List.of("16kb", "10mb")),
                "hash-max-listpack-entries " + packed,
                "set-max-listpack-entries " + packed,
                "zset-max-listpack-entries " + packed)) {
            options.addAll(List.of(("--" + line).split(" ", 2)));
        }
        history.add("options " + String.join(" ", options));
        return options;
    }

    private void snapshot() {
        Node node = replica.isRunning() && random.nextInt(3) == 0 ? replica : primary;
        maybeStall(node);
        String command = any(List.of("BGSAVE", "BGREWRITEAOF", "BGREWRITEAOF"));
        history.add(command + " on " + node + ": " + node.call(command));
    }

    private void maybeStall(Node node) {
        if (random.nextBoolean()) {
            history.add("stall the snapshots of " + node);
            node.stallSnapshots();
        }
    }

    private void passTime() {
        int millis = any(List.of(1, 1000, 2000, 2_000_000));
        history.add("let " + millis + " ms pass");
        now += millis;
        primary.setTime(now);
        replica.setTime(now);
    }

    private void restartPrimary() {
        endAndRestartPrimary();
        if (replica.isRunning()) {
            follow();
        }
    }

    /** The primary shows what it has acknowledged, and is ended with more writes under way. */
    private void endAndRestartPrimary() {
        State acknowledged = State.of(primary);
        List<Reply> replies = primary.leaveInFlight(
                List.of("INCR", State.IN_FLIGHT_KEY), WRITES_IN_FLIGHT, 1 + random.nextInt(WRITES_IN_FLIGHT));
        end(primary);
        primary.start(now, List.of());
        State.of(primary).assertEquals(acknowledged, primary + " came back with other data");
        Reply counter = primary.call("GET", State.IN_FLIGHT_KEY);
        long found = counter.type() == '$' ? counter.number() : 0;
        for (Reply reply : replies) {
            if (!reply.isError() && (found < reply.number() || found >= reply.number() + WRITES_IN_FLIGHT)) {
                throw new AssertionError(
                        primary + " acknowledged a count of " + reply + " and came back with " + found);
            }
        }
        counts.restarts++;
    }

    private void end(Node node) {
        int way = random.nextInt(40);
        boolean kills = way == 0 && mayKill;
        history.add((kills ? "kill " : way < 10 ? "stop " : "crash ") + node);
        if (kills) {
            node.kill();
        } else if (way < 10) {
            node.stop();
        } else {
            node.crash();
        }
    }

    private void restartReplica() {
        if (replica.isRunning()) {
            end(replica);
        }
        replica.start(now, random.nextBoolean() ? List.of() : List.of("--replicaof", "127.0.0.1", "" + primary.port()));
        follow();
    }

    private void follow() {
        maybeStall(replica);
        history.add(
                replica + " follows " + primary + ": " + replica.call("REPLICAOF", "127.0.0.1", "" + primary.port()));
    }

    private void breakLink() {
        if (checkReplica()) {
            history.add("break the link");
            primary.call("CLIENT", "KILL", "TYPE", "replica");
        }
    }

    private void promote() {
        if (!checkReplica()) {
            return;
        }
        history.add("promote " + replica);
        Reply reply = replica.call("REPLICAOF", "NO", "ONE");
        if (reply.isError()) {
            throw new AssertionError("a whole replica refused its promotion: " + reply);
        }
        Node promoted = replica;
        replica = primary;
        primary = promoted;
        oldLogLength = replica.log().length();
        counts.promotions++;
        if (random.nextInt(3) == 0) {
            restartPrimary();
        } else {
            follow();
        }
    }

    /** Waits until the replica claims to have everything, and then compares; false if it says that it has not. */
    private boolean checkReplica() {
        if (!replica.isRunning()) {
            return false;
        }
        history.add("check " + replica);
        primary.resumeSnapshots();
        long start = System.nanoTime();
        for (int pause = 1; !claimsEverything(); pause = Math.min(50, pause * 2)) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            if (admitsShortage()) {
                history.add("it says that it is short of memory");
                counts.replicasShort++;
                return false;
            } else if (waited.compareTo(Simulation.PATIENCE) > 0) {
                throw new AssertionError(replica + " neither catches up nor says why: " + replica.info("replication"));
            } else if (waited.compareTo(STALL_PATIENCE) > 0) {
                replica.resumeSnapshots();
            }
            LockSupport.parkNanos(Duration.ofMillis(pause).toNanos());
        }
        State copy = State.of(replica);
        copy.assertEquals(State.of(primary), replica + " confirmed what it does not have");
        oldLogLength = replica.log().length();
        counts.replicasEqual++;
        return true;
    }

    private boolean admitsShortage() {
        Map<String, String> info = replica.info("replication");
        String said = info.getOrDefault("replica_incomplete_reason", "")
                + replica.log().substring(oldLogLength);
        return "down".equals(info.get("master_link_status"))
                && SHORT_OF_MEMORY.matcher(said).find();
    }

    /** Either by its own INFO, or by what it has confirmed to the primary, which is what WAIT counts. */
    private boolean claimsEverything() {
        Map<String, String> ofPrimary = primary.info("replication");
        Map<String, String> own = replica.info("replication");
        long written = Long.parseLong(ofPrimary.get("master_repl_offset"));
        Matcher confirmed = CONFIRMED.matcher(ofPrimary.getOrDefault("slave0", ""));
        return (written > 0 && confirmed.find() && Long.parseLong(confirmed.group(1)) >= written)
                || ("up".equals(own.get("master_link_status"))
                        && ofPrimary.get("master_replid").equals(own.get("master_replid"))
                        && Long.parseLong(own.get("slave_repl_offset")) >= written);
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
