package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Gives every command in the table random and boundary arguments, on keys of every type, and then has a second server
 * replay the log. The properties {@code fuzz.seed} and {@code fuzz.rounds} make other and longer runs.
 */
class CommandFuzzTest {
    /** These end, stall or reconfigure the server, connect elsewhere, or have no reply to wait for. */
    private static final Pattern LEFT_OUT = Pattern.compile(
            "shutdown|migrate|replicaof|slaveof|failover|debug|cluster.*"
                    + "|module.*|p?sync|replconf|config.(set|rewrite)|acl.(setuser|deluser|load|save)|client.(kill|pause|reply)");

    /** These change the connection, so each call gets its own. */
    private static final Pattern SOLITARY =
            Pattern.compile(".*subscribe|monitor|quit|reset|hello|multi|watch|select|client.(tracking|import-source)");

    private static final Map<String, String> COUNTERS =
            Map.of("list", "LLEN", "set", "SCARD", "zset", "ZCARD", "hash", "HLEN");

    private final long seed = Long.getLong("fuzz.seed", 1);
    private final Random random = new Random(seed);
    private final ManualClock clock = new ManualClock(Instant.ofEpochSecond(1_800_000_000));

    private Map<String, List<Reply>> documentation;

    @Test
    void noRequestBreaksTheServerAndTheLogRebuildsItsData(@TempDir Path folder) {
        for (int round = 0; round < Integer.getInteger("fuzz.rounds", 1); round++) {
            Map<String, String> written;
            long emptyMemory;
            try (var server = start(folder);
                    var client = new RespClient(server.port())) {
                client.call("FLUSHALL");
                emptyMemory = usedMemory(client);
                documentation = RandomRequests.documentation(client.call("COMMAND", "DOCS"));
                commands(client).forEach(command -> exercise(server, client, command));
                written = contents(server);
            }
            try (var server = start(folder);
                    var client = new RespClient(server.port())) {
                Contents.assertSame(contents(server), written, "seed " + seed + ", round " + round);
                client.call("FLUSHALL");
                assertThat(usedMemory(client)).isEqualTo(emptyMemory);
            }
        }
    }

    private CinnabarServer start(Path folder) {
        return CinnabarServer.builder()
                .dir(folder)
                .clock(clock)
                .option("appendonly", "yes")
                .option("appendfsync", "no")
                .option("rdbcompression", "no")
                .option("auto-aof-rewrite-percentage", "0")
                .option("databases", String.valueOf(Writes.DATABASES))
                .option("proto-max-bulk-len", "1mb")
                .option("hash-max-listpack-entries", "6")
                .option("set-max-listpack-entries", "6")
                .option("set-max-intset-entries", "6")
                .option("zset-max-listpack-entries", "6")
                .start();
    }

    /** Those that wipe or rewrite everything come first, so that they hide no other's effects. */
    private List<Reply> commands(RespClient client) {
        List<Reply> commands = new ArrayList<>(client.call("COMMAND").items().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.items().get(9).items().stream()))
                .filter(command -> !LEFT_OUT.matcher(name(command)).matches())
                .sorted(Comparator.comparing(CommandFuzzTest::name))
                .toList());
        assertThat(commands).hasSizeGreaterThan(300);
        Collections.shuffle(commands, random);
        commands.sort(Comparator.comparing(command -> !name(command).matches("flush.*|swapdb|bgrewriteaof")));
        return commands;
    }

    private void exercise(CinnabarServer server, RespClient client, Reply command) {
        String name = name(command);
        List<String> flags = command.items().get(2).texts();
        boolean writes = flags.contains("write");
        var requests = new RandomRequests(random, command, documentation, writes ? name + ":" : "shared:");
        if (SOLITARY.matcher(name).matches()) {
            for (int i = 0; i < 3; i++) {
                try (var own = new RespClient(server.port())) {
                    run(own, List.of(requests.next()));
                }
            }
            return;
        }
        List<List<String>> batch = new ArrayList<>();
        if (writes || flags.contains("readonly")) {
            batch.addAll(requests.keysOfEveryType());
        }
        int calls = writes || flags.contains("readonly") ? 150 : flags.contains("admin") ? 3 : 20;
        for (int i = 0; i < calls; i++) {
            // In a transaction nothing blocks.
            boolean wrapped = flags.contains("blocking") || name.startsWith("wait") || (writes && i % 8 == 0);
            batch.addAll(
                    wrapped ? List.of(List.of("MULTI"), requests.next(), List.of("EXEC")) : List.of(requests.next()));
        }
        run(client, batch.subList(0, batch.size() * 2 / 3));
        clock.advance(Duration.ofMillis(random.nextInt(3000)));
        run(client, batch.subList(batch.size() * 2 / 3, batch.size()));
        if (writes) {
            assertNoEmptyCollection(client, name);
        }
    }

    private void run(RespClient client, List<List<String>> batch) {
        batch.forEach(words -> client.send(words.toArray()));
        for (List<String> words : batch) {
            try {
                assertThat(client.read().toString())
                        .as("seed %d: %.400s", seed, words)
                        .doesNotContain("internal error");
            } catch (UncheckedIOException e) {
                throw new AssertionError("seed " + seed + ": no reply at or after " + words, e);
            }
        }
    }

    private void assertNoEmptyCollection(RespClient client, String command) {
        COUNTERS.forEach((type, counter) -> {
            Reply page = client.call("SCAN", 0, "MATCH", command + ":*", "TYPE", type, "COUNT", 1_000_000);
            List<String> keys = page.items().get(1).texts();
            for (String key : keys) {
                client.send(counter, key);
                client.send("EXISTS", key);
            }
            for (String key : keys) {
                assertThat(Math.min(1, client.read().number()))
                        .as("seed %d: %s", seed, key)
                        .isEqualTo(client.read().number());
            }
        });
    }

    /** A hash whose fields have all expired is still listed until something looks at it. */
    private static Map<String, String> contents(CinnabarServer server) {
        Map<String, String> all = Contents.of(server.port());
        all.values().removeIf(value -> value.startsWith(":-2 "));
        return all;
    }

    private static String name(Reply command) {
        return command.items().get(0).text();
    }

    private static long usedMemory(RespClient client) {
        return Long.parseLong(client.run("INFO memory").replaceFirst("(?s).*\nused_memory:(\\d+).*", "$1"));
    }
}
