package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.persistence.Processes;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A value too large for what is left of the heap fails its own command, and harms nothing else. */
class FailedAllocationTest {
    private static final int MEGABYTE = 1 << 20;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final ServerProcess server = start();
    private final RespClient client = server.connect();

    private static ServerProcess start() {
        var program = Jvm.server("-Xmx64m", "-XX:+UseG1GC");
        return new ServerProcess(
                program,
                "--appendonly",
                "yes",
                "--auto-aof-rewrite-percentage",
                "0",
                "--enable-debug-command",
                "yes",
                "--repl-diskless-sync-delay",
                "0");
    }

    @AfterEach
    void stop() {
        client.close();
        server.close();
    }

    @Test
    void aCopyThatFailsKeepsBothKeysAndARenameNeedsNoRoom() {
        client.run("SET target kept");
        assertThat(client.call("SETRANGE", "source", 36 * MEGABYTE, "x").isError())
                .isFalse();

        assertThat(client.run("COPY source target REPLACE")).startsWith("-OOM");

        assertThat(client.run("GET target")).isEqualTo("\"kept\"");
        assertThat(client.call("STRLEN", "source").number()).isEqualTo(36 * MEGABYTE + 1);

        assertThat(client.run("RENAME source target")).isEqualTo("+OK");
        assertThat(client.call("STRLEN", "target").number()).isEqualTo(36 * MEGABYTE + 1);
    }

    @Test
    void aWriteOfSeveralElementsIsWholeOrRefused() {
        client.call("SETRANGE", "ballast", 26 * MEGABYTE, "x");
        assertThatGrowingWritesAreWholeOrRefused();
    }

    @Test
    void aWriteIsWholeOrRefusedWhenTheFreeHeapLiesInSmallPieces() {
        // Each of these fills a region of the heap, which the collector does not move.
        for (int i = 0; i < 32; i++) {
            client.call("SETRANGE", "region:" + i, MEGABYTE - 1000, "x");
        }
        for (int i = 0; i < 32; i += 2) {
            client.call("DEL", "region:" + i);
        }
        assertThatGrowingWritesAreWholeOrRefused();
    }

    private void assertThatGrowingWritesAreWholeOrRefused() {
        var writes = Map.of(
                "MSET small 1 k $", "EXISTS small k",
                "MULTI|SET small 1|SET k $|EXEC", "EXISTS small k",
                "RPUSH k small $", "LLEN k",
                "SADD k small $", "SCARD k",
                "ZADD k 1 small 2 $", "ZCARD k",
                "GEOADD k 1 1 small 2 2 $", "ZCARD k",
                "HSET k small 1 large $", "HLEN k",
                "HSETEX k EX 999 FIELDS 2 small 1 large $", "HLEN k");
        new TreeMap<>(writes).forEach((write, count) -> {
            // Which allocation fails depends on how the request arrives, so the value grows until one does.
            String reply = "";
            for (int size = 3 * MEGABYTE; !reply.startsWith("-"); size += MEGABYTE) {
                client.run("DEL small k");
                reply = attempt(write, "x".repeat(size));
                assertThat(client.run(count)).as("%s: %s", write, reply).isEqualTo(reply.startsWith("-") ? ":0" : ":2");
            }
        });
        assertThatTheLogAgrees();
    }

    @Test
    void aPopThatTheJournalCannotTakeLeavesTheSetWhole() {
        fill("SADD set #");
        assertThat(client.run("SPOP set 19000")).startsWith("-OOM");
        assertThat(client.call("SPOP", "set", 3000).texts()).hasSize(3000).doesNotHaveDuplicates();
        assertThat(client.run("SCARD set")).isEqualTo(":17000");
        assertThatTheLogAgrees();
    }

    @Test
    void aGroupReadsNoMoreThanTheJournalCanTake() {
        client.run("XGROUP CREATE log group 0 MKSTREAM");
        client.call("EVAL", "for i = 1, 3000 do redis.call('XADD', 'log', i, 'a', 1) end", 0);
        String read = "XREADGROUP GROUP group " + "c".repeat(10_000) + " STREAMS log >";
        assertThat(client.run(read)).contains("\"1-0\"").doesNotContain("\"3000-0\"");
        await().atMost(PATIENCE).until(() -> client.run(read).startsWith("nil"));
        assertThat(client.run("XPENDING log group")).startsWith("[:3000,");
        assertThat(client.run("XAUTOCLAIM log group " + "d".repeat(10_000) + " 0 0 COUNT 3000 JUSTID"))
                .startsWith("[")
                .doesNotStartWith("[\"0-0\"");
        assertThat(server.output()).doesNotContain("no room");
    }

    @Test
    void theLogAndAReplicaStartAgainAfterEffectsThatWereLost() {
        try (var replica = CinnabarServer.builder()
                        .option("replicaof", "127.0.0.1 " + server.port())
                        .start();
                var reader = new RespClient(replica.port())) {
            client.run("DEBUG SET-ACTIVE-EXPIRE 0");
            fill("SET # v PX 100");
            client.run("SET last v PX 100");
            await().atMost(PATIENCE)
                    .until(() -> client.run("EXISTS last").equals(":0")
                            && reader.run("INFO replication").contains("link_status:up"));
            attempt("KEYS *", ""); // which deletes them all
            await().atMost(PATIENCE).until(() -> client.run("SET after 1").equals("+OK"));
            assertThat(server.output()).contains("no room for the effects");
            await().atMost(PATIENCE)
                    .until(() -> reader.run("KEYS *").equals("[\"after\"]")
                            && reader.run("DBSIZE").equals(":1"));
        }
        assertThatTheLogAgrees();
    }

    @Test
    void aScriptWhoseEffectsOutgrowTheHeapStillRunsToItsEnd() {
        String script =
                "local v = ('x'):rep(1e5) for i = 1, 1000 do redis.call('SET', 'k', v .. i) end return redis.call('INCR', 'ends')";
        assertThat(client.call("EVAL", script, 0)).hasToString(":1");
        await().atMost(PATIENCE).until(() -> client.run("SET after 1").equals("+OK"));
        assertThatTheLogAgrees();
    }

    @Test
    void subscribersOutliveAMessageThatDidNotFit() {
        client.call("SETRANGE", "ballast", 26 * MEGABYTE, "x");
        for (int megabytes = 8; megabytes <= 15; megabytes++) {
            try (var first = server.connect();
                    var second = server.connect()) {
                first.run("SUBSCRIBE large");
                second.run("SUBSCRIBE small");
                attempt("PUBLISH large $", "x".repeat(megabytes * MEGABYTE));
                client.run("PUBLISH small hello");
                second.sendRaw("PING\r\n".repeat(3));
                assertThat(second.read().texts()).containsExactly("message", "small", "hello");
            }
        }
    }

    /** Runs a request 20,000 times, with 1,000 different bytes for its {@code #}. */
    private void fill(String request) {
        for (int batch = 0; batch < 20_000; batch += 100) {
            IntStream.range(batch, batch + 100)
                    .forEach(i -> client.sendRaw(request.replace("#", "%01000d".formatted(i)) + "\r\n"));
            IntStream.range(0, 100)
                    .forEach(i -> assertThat(client.read().text()).isIn("OK", "1"));
        }
    }

    /** Gives the last reply to requests that bars separate. One that cannot even be read costs its connection. */
    private String attempt(String requests, String value) {
        try (var writer = server.connect()) {
            String reply = "";
            for (String request : requests.split("\\|", -1)) {
                reply = writer.run(request.replace("$", value));
            }
            return reply;
        } catch (UncheckedIOException dropped) {
            return "-dropped";
        }
    }

    private void assertThatTheLogAgrees() {
        client.run("DEL ballast");
        String digest = client.run("DEBUG DIGEST");
        assertThat(Processes.killAndAskItsLog(server, "DEBUG DIGEST"))
                .isEqualTo(digest)
                .startsWith("+");
    }
}
