package dev.cinnabar.server.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Trades files, payloads and replication with Redis 8.8, and with Valkey whatever of that it can hold. */
class Redis8InterchangeTest {
    private static final String SAMPLES = "redis-8.8/";

    /** Deletes the keys of which something may expire while the two servers are being read. */
    private static final String DROP_SHORT_LIVED = """
            for _, key in ipairs(redis.call('KEYS', '*')) do
              local left = {redis.call('PTTL', key)}
              for _, field in ipairs(redis.call('TYPE', key).ok == 'hash' and redis.call('HKEYS', key) or {}) do
                left[#left + 1] = redis.call('HPTTL', key, 'FIELDS', 1, field)[1]
              end
              for _, millis in ipairs(left) do
                if millis ~= -1 and millis < 600000 then redis.call('DEL', key) end
              end
            end""";

    @TempDir
    Path folder;

    private CinnabarServer start(String... options) {
        var builder = CinnabarServer.builder().dir(folder).option("extended-redis-compatibility", "yes");
        for (int i = 0; i < options.length; i += 2) {
            builder.option(options[i], options[i + 1]);
        }
        return builder.start();
    }

    private static Path sample(String name) throws Exception {
        return Path.of(Redis8InterchangeTest.class.getResource(SAMPLES + name).toURI());
    }

    /** Runs the commands from which Redis made the samples. The log's base was written at their BGREWRITEAOF. */
    private static void fill(RespClient client) throws Exception {
        for (String line : Files.readAllLines(sample("commands.txt"))) {
            assertThat(client.run(line)).as(line).doesNotStartWith("-");
            if (line.equals("BGREWRITEAOF")) {
                Contents.awaitIdle(client);
            }
        }
    }

    /** Also shows what {@link Contents} cannot: which messages are remembered, and the order of those handed back. */
    private static Map<String, String> probe(int port) {
        var all = Contents.of(port);
        try (var client = new RespClient(port)) {
            all.put(
                    "retries",
                    client.run("XADD orders IDMP ann m1 * f v") + client.run("XADD orders IDMPAUTO bob * b 2 a 1"));
            var info = client.call("XINFO", "STREAM", "orders").texts();
            all.put(
                    "window",
                    info.subList(info.indexOf("idmp-duration"), info.indexOf("iids-added"))
                            .toString());
            all.put(
                    "claims",
                    client.run("XREADGROUP GROUP g cy COUNT 2 CLAIM 999999999999 STREAMS jobs >")
                            .replaceAll(":\\d{13}", ""));
        }
        return all;
    }

    private static void copy(Path from, Path to, String name) throws IOException {
        try (Stream<Path> files = Files.walk(from.resolve(name))) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file).toString()));
            }
        }
    }

    private String signature(RespClient client) throws IOException {
        assertThat(client.run("SAVE")).isEqualTo("+OK");
        return Files.readString(folder.resolve("dump.rdb"), ISO_8859_1).substring(0, 9);
    }

    @ParameterizedTest
    @ValueSource(strings = {"dump.rdb", "appendonlydir"})
    void whatRedisSavedLoadsWhole(String name) throws Exception {
        copy(sample("commands.txt").getParent(), folder, name);
        try (var loaded = start();
                var fresh = CinnabarServer.builder()
                        .option("extended-redis-compatibility", "yes")
                        .start();
                var client = new RespClient(fresh.port())) {
            for (String line : Files.readAllLines(sample("commands.txt"))) {
                assertThat(line.equals("BGREWRITEAOF") ? "" : client.run(line)).doesNotStartWith("-");
            }
            Contents.assertSame(probe(loaded.port()), probe(fresh.port()), name);
        }
    }

    @ParameterizedTest
    @CsvSource({"dump.rdb, yes", "appendonlydir, yes", "appendonlydir, no"})
    void redisLoadsWhatWeSaved(String name, String preamble, @TempDir Path saved) throws Exception {
        try (var server = start("aof-use-rdb-preamble", preamble);
                var client = new RespClient(server.port())) {
            fill(client);
            client.run("SAVE");
            copy(folder, saved, name);
            try (var redis = Peer.REDIS_8_8.start(
                    "--dir", saved.toString(), "--appendonly", name.endsWith("dir") ? "yes" : "no")) {
                Contents.await("Redis has loaded", () -> redis.output().contains("Ready to accept"));
                Contents.assertSame(probe(redis.port()), probe(server.port()), name);
            }
        }
    }

    @Test
    void aFileHasTheOldestVersionThatHoldsItsData() throws Exception {
        try (var server = start();
                var client = new RespClient(server.port())) {
            for (String step : """
                    XGROUP CREATE s g 0 MKSTREAM -> REDIS0011
                    XADD s ACKED 1 f v -> REDIS0011
                    XNACK s g FAIL IDS 1 1 FORCE -> REDIS0014
                    XREADGROUP GROUP g c CLAIM 0 STREAMS s > -> REDIS0011
                    HSETEX h EX 1000 FIELDS 1 f v -> REDIS0012
                    CONFIG SET extended-redis-compatibility no -> VALKEY080
                    ARSET a 0 x -> REDIS0014
                    MOVE a 1 -> REDIS0014
                    SWAPDB 0 1 -> REDIS0014
                    RENAME a b -> REDIS0014
                    SET b text -> VALKEY080
                    XADD t IDMPAUTO p * f v -> REDIS0014
                    FLUSHALL -> REDIS0011
                    """.lines().toList()) {
                assertThat(client.run(step.substring(0, step.lastIndexOf(" -> "))))
                        .doesNotStartWith("-");
                assertThat(step).endsWith(signature(client));
            }
        }
    }

    @Test
    void keysMigrateToRedisAndBackAndExpiringFieldsToEitherMake() throws Exception {
        try (var server = start();
                var client = new RespClient(server.port());
                var redis = Peer.REDIS_8_8.start("--sanitize-dump-payload", "yes");
                var theirs = redis.connect();
                var valkey = Peer.VALKEY.start()) {
            fill(client);
            client.run("FUNCTION FLUSH");
            var expected = Contents.of(server.port());
            assertThat(client.run("MIGRATE 127.0.0.1 " + valkey.port() + " session 0 60000 COPY"))
                    .isEqualTo("+OK");
            assertThat(Contents.of(valkey.port())).containsEntry("0 session", expected.get("0 session"));
            client.run("CONFIG SET extended-redis-compatibility no");
            migrate(client, redis.port());
            Contents.assertSame(Contents.of(redis.port()), expected, "in Redis");
            migrate(theirs, server.port());
            Contents.assertSame(Contents.of(server.port()), expected, "back");
        }
    }

    private static void migrate(RespClient from, int port) {
        List<Object> request = new ArrayList<>(List.of("MIGRATE", "127.0.0.1", port, "", 0, 60_000, "KEYS"));
        request.addAll(from.call("KEYS", "*").texts());
        assertThat(from.call(request.toArray())).hasToString("+OK");
    }

    private static void follow(RespClient replica, int primaryPort) {
        replica.call("REPLICAOF", "127.0.0.1", primaryPort);
        Contents.await("the link is up", () -> replica.run("INFO replication").contains("master_link_status:up"));
    }

    private static void catchUp(RespClient primary, RespClient replica) {
        String mark = primary.call("INCR", "mark").text();
        Contents.await(
                "the replica has caught up",
                () -> replica.call("GET", "mark").text().equals(mark));
    }

    /** Every write that both have, so that whatever one propagates, the other must apply. SORT's ties are Redis's own. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyWriteReachesAReplicaOfTheOtherMake(boolean oursLeads) throws Exception {
        try (var server = start("proto-max-bulk-len", "1mb");
                var ours = new RespClient(server.port());
                var redis = Peer.REDIS_8_8.start("--repl-diskless-sync-delay", "0", "--proto-max-bulk-len", "1mb");
                var theirs = redis.connect()) {
            var primary = oursLeads ? ours : theirs;
            var replica = oursLeads ? theirs : ours;
            fill(primary);
            follow(replica, oursLeads ? server.port() : redis.port());
            var random = new Random(Long.getLong("seed", 1));
            var known = theirs.call("COMMAND", "LIST").texts();
            for (var command : ours.call("COMMAND").items()) {
                String name = command.texts().get(0);
                var flags = command.items().get(2).texts();
                if (flags.contains("write")
                        && !flags.contains("blocking")
                        && !flags.contains("admin")
                        && known.contains(name)
                        && !name.matches("migrate|flush.*|swapdb|move|pfdebug" + (oursLeads ? "" : "|sort"))) {
                    write(primary, new RandomRequests(random, command, Map.of(), name + ":"));
                }
            }
            for (int database = Writes.DATABASES - 1; database >= 0; database--) {
                primary.call("SELECT", database);
                primary.call("EVAL", DROP_SHORT_LIVED, 0);
            }
            catchUp(primary, replica);
            Contents.assertSame(byMeaning(server.port(), oursLeads), byMeaning(redis.port(), oursLeads), "ours");
            assertThat(primary.run("INFO stats")).contains("sync_full:1\r");
            assertThat(replica.run("INFO stats")).contains("unexpected_error_replies:0");
        }
    }

    /** Redis drops the sign of a zero score in a small sorted set, and our last deadline is a millisecond before its own. */
    private static Map<String, String> byMeaning(int port, boolean oursLeads) {
        var all = Contents.of(port);
        if (!oursLeads) { // Redis does not propagate the consumer of a claim that took nothing
            all.replaceAll((key, value) -> value.replaceAll("consumers, \\d+", ""));
        }
        all.replaceAll((key, value) -> value.replace("4.9e-324", "5e-324"));
        all.replaceAll((key, value) ->
                value.replace("\"-0\"", "\"0\"").replace(":" + Long.MAX_VALUE, ":" + (Long.MAX_VALUE - 1)));
        return all;
    }

    /** Keeps only the keys that a request has worked on, since reading the others back would take most of the time. */
    private static void write(RespClient primary, RandomRequests requests) {
        var samples = requests.keysOfEveryType().stream()
                .filter(words -> !words.get(0).contains("."))
                .toList();
        var writes = Stream.generate(requests::next)
                // Redis cuts LSET's index to 32 bits. Our replica refuses that write, and syncs again.
                .filter(words -> !words.get(0).equals("lset") || words.get(2).length() < 10)
                .limit(25)
                .toList();
        var named = writes.stream().flatMap(List::stream).toList();
        var all = Stream.concat(
                        samples.stream()
                                .filter(words ->
                                        words.stream().anyMatch(word -> word.contains(":") && named.contains(word))),
                        writes.stream())
                .toList();
        all.forEach(words -> primary.send(words.toArray()));
        var replies = all.stream().map(words -> primary.read()).toList();
        var unused = new ArrayList<>(named);
        for (int i = all.size() - writes.size(); i < all.size(); i++) {
            if (!replies.get(i).isError()) {
                unused.removeAll(all.get(i));
            }
        }
        primary.call(Stream.concat(Stream.of("DEL", "none"), unused.stream()).toArray());
    }

    @Test
    void valkeyFollowsNewCommandsAndRedisPayloadsThatLeaveDataItCanHold() throws Exception {
        try (var server = start();
                var client = new RespClient(server.port());
                var valkey = Peer.VALKEY.start();
                var replica = valkey.connect();
                var redis = Peer.REDIS_8_8.start();
                var theirs = redis.connect()) {
            client.run("HSETEX early EX 1000 FIELDS 1 f v");
            follow(replica, server.port());
            fill(theirs);
            for (String key : List.of("text", "session", "plain")) {
                assertThat(client.call(
                                "RESTORE",
                                key,
                                100_000,
                                theirs.call("DUMP", key).text()))
                        .hasToString("+OK");
            }
            for (String line : List.of(
                    "XACKDEL plain g DELREF IDS 1 2",
                    "XDELEX plain DELREF IDS 1 3",
                    "XTRIM plain ACKED MAXLEN 0",
                    "XADD plain KEEPREF MAXLEN 9 9 f v",
                    "XREADGROUP GROUP g bob CLAIM 0 STREAMS plain >")) {
                assertThat(client.run(line)).doesNotStartWith("-");
            }
            catchUp(client, replica);
            Contents.assertSame(Contents.of(valkey.port()), Contents.of(server.port()), "in Valkey");
        }
    }

    @Test
    void aTrimThatRedisMisstatesCostsAFullSyncOrIsReported() {
        try (var server = start();
                var replica = new RespClient(server.port());
                var redis = Peer.REDIS_8_8.start("--repl-diskless-sync-delay", "0");
                var primary = redis.connect()) {
            follow(replica, redis.port());
            IntStream.rangeClosed(1, 5).forEach(id -> primary.call("XADD", "s", id, "f", "v"));
            assertThat(primary.run("XTRIM s MINID ~ 3 DELREF")).isEqualTo(":2");
            catchUp(primary, replica);
            assertThat(replica.run("XLEN s")).isEqualTo(":3");

            // Here a replica cannot tell whether the primary removed anything.
            primary.run("XADD s DELREF MINID 4 6 f v");
            catchUp(primary, replica);
            assertThat(replica.run("INFO replication")).doesNotContain("replica_inexact_writes");
            primary.run("XADD s DELREF MINID ~ 6 7 f v");
            catchUp(primary, replica);
            assertThat(replica.run("INFO replication")).contains("replica_inexact_writes:1");
        }
    }

    @Test
    void aDamagedPayloadIsRefusedOrGivesAValueThatSurvivesAReload() throws Exception {
        var random = new Random(7);
        try (var server = start("rdbcompression", "no", "appendonly", "no");
                var client = new RespClient(server.port())) {
            Files.readAllLines(sample("commands.txt")).stream()
                    .filter(line -> line.matches("(X|AR).*"))
                    .forEach(client::run);
            int refused = 0;
            for (String key : List.of("orders", "jobs", "sparse", "ring")) {
                byte[] sound = client.call("DUMP", key).text().getBytes(ISO_8859_1);
                Arrays.fill(sound, sound.length - Long.BYTES, sound.length, (byte) 0); // no checksum
                for (int i = 0; i < 1000; i++) {
                    byte[] damaged = sound.clone();
                    for (int left = 1 + random.nextInt(2); left > 0; left--) {
                        damaged[random.nextInt(sound.length - 10)] =
                                (byte) random.nextInt(random.nextBoolean() ? 4 : 256);
                    }
                    var reply = client.call("RESTORE", "x", 0, new String(damaged, ISO_8859_1), "REPLACE");
                    if (reply.isError()) {
                        assertThat(reply.text()).startsWith("ERR Bad data format");
                        refused++;
                    } else {
                        assertThat(client.run("XREADGROUP GROUP g c CLAIM 0 STREAMS x >") + client.run("ARRING x 3 v"))
                                .doesNotContain("internal");
                        assertThat(client.call(
                                        "RESTORE",
                                        "y",
                                        0,
                                        client.call("DUMP", "x").text(),
                                        "REPLACE"))
                                .hasToString("+OK");
                    }
                }
            }
            assertThat(refused).isBetween(400, 3600);
        }
    }

    @Test
    void aModulesKeyMetadataIsDroppedOnlyIfTheModuleAllowsIt() {
        try (var server = start();
                var client = new RespClient(server.port())) {
            String payload = "\363\1%c\203\20\4\2\5\0" + "\0\1a" + "\16" + "\0".repeat(9);
            assertThat(client.call("RESTORE", "k", 0, payload.formatted(0)).text())
                    .contains("key metadata 'BBCD'");
            assertThat(client.call("RESTORE", "k", 0, payload.formatted(1))).hasToString("+OK");
            assertThat(client.run("GET k")).isEqualTo("\"a\"");
        }
    }
}
