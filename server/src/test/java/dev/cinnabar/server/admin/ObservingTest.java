package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.server.internal.engine.CommandStats;
import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ObservingTest extends ServerFixture {
    @Test
    void monitorShowsAScriptBeforeItsCallsAndHidesPasswords() {
        var monitor = connect();
        expect(monitor, "MONITOR -> +OK");
        client.call("SET", "k", "a\n\"b");
        client.call("AUTH", "someone", "hunter2");
        client.call("HELLO", "2", "AUTH", "someone", "hunter2");
        client.call("CONFIG", "SET", "primaryauth", "hunter2");
        client.call("EVAL", "return redis.call('get', 'k')", "0");

        assertThat(monitor.read().text())
                .startsWith("1800000000.000000 [0 127.0.0.1:")
                .endsWith("] \"SET\" \"k\" \"a\\n\\\"b\"");
        assertThat(monitor.read().text()).endsWith("\"AUTH\" \"(redacted)\" \"(redacted)\"");
        assertThat(monitor.read().text()).endsWith("\"2\" \"AUTH\" \"(redacted)\" \"(redacted)\"");
        assertThat(monitor.read().text()).contains("\"EVAL\"");
        assertThat(monitor.read().text()).endsWith("[0 lua] \"get\" \"k\"");
        expect(monitor, "RESET -> +RESET");
        expect("PING");
        expect(monitor, "ECHO quiet -> \"quiet\"");
    }

    @Test
    void theSlowLogKeepsTheLatestCommandsClippedAndRedacted() {
        expect("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 2\nPING\nCONFIG SET primaryauth hunter2");
        client.call("SET", "k", "x".repeat(130));
        assertThat(client.call("SLOWLOG", "GET").items())
                .extracting(item -> item.items().get(3).texts())
                .containsExactly(
                        List.of("SET", "k", "x".repeat(128) + "... (2 more bytes)"),
                        List.of("CONFIG", "SET", "primaryauth", "(redacted)"));
    }

    @Test
    void aLargeRequestOrReplyIsLoggedAmongQuickOnes() {
        client.call("SET", "big", "x".repeat(1 << 20));
        client.sendRaw("PING\r\n".repeat(5) + "STRLEN big\r\nMULTI\r\nGET big\r\nEXEC\r\n");
        IntStream.range(0, 9).forEach(unused -> client.read());
        expect("COMMANDLOG LEN large-request -> :1\nCOMMANDLOG LEN large-reply -> :1");
    }

    @Test
    void histogramsCountEveryCallWhileTrackingIsOn() {
        client.sendRaw("GET k\r\n".repeat(100));
        IntStream.range(0, 100).forEach(unused -> client.read());
        expect("CONFIG SET latency-tracking no\nGET k\nCONFIG SET latency-tracking yes\nGET k");
        assertThat(client.run("LATENCY HISTOGRAM get"))
                .startsWith("[\"get\", [\"calls\", :101, ")
                .endsWith(":101]]]");
        assertThat(client.run("INFO latencystats")).containsPattern("usec_get:p50=[\\d.]+,p99=[\\d.]+,p99.9=[\\d.]+");
    }

    @Test
    void percentilesAreWithinASixteenthOfTheTruth() {
        var random = new Random(7);
        long[] nanos = random.doubles(2000)
                .mapToLong(x -> (long) Math.pow(2, x * 34))
                .sorted()
                .toArray();
        var stats = new CommandStats();
        Arrays.stream(nanos).forEach(stats::record);
        for (int percent = 1; percent <= 100; percent++) {
            long truth = nanos[percent * 20 - 1];
            assertThat(stats.histogram(false).percentileNanos(percent)).isBetween(truth, truth + truth / 16);
        }
    }

    @Test
    void infoCountsWhatHappened() {
        expect("CONFIG RESETSTAT\nSET a text EX 100\nGET a\nGET b\nWATCH a\nMULTI\nINCR a\nEXEC");
        expect(connect(), "SUBSCRIBE news");
        clock.advance(Duration.ofSeconds(40));
        assertThat(client.run("INFO everything").lines())
                .contains(
                        "uptime_in_seconds:40",
                        "connected_clients:2",
                        "pubsub_channels:1",
                        "keyspace_hits:1",
                        "keyspace_misses:1",
                        "errorstat_ERR:count=1",
                        "tcp_port:" + server.port())
                .anyMatch(line -> line.matches("cmdstat_incr:calls=1,.*failed_calls=1"))
                .anyMatch(line -> line.matches("cmdstat_exec:calls=1,.*failed_calls=0"))
                .anyMatch(line -> line.startsWith("db0:keys=1,expires=1,avg_ttl=60000"));
        assertThat(client.call("INFO", "Replication").text()).startsWith("# Replication\r\nrole:master\r\n");
        assertThat(client.call("INFO", "unheard-of").text()).isEmpty();
        expect("OBJECT IDLETIME a -> :40\nOBJECT IDLETIME a -> :40\nGET a\nOBJECT IDLETIME a -> :0");
    }

    @Test
    void debugIsOffByDefault() {
        assertThat(client.run("DEBUG SLEEP 0")).startsWith("-ERR DEBUG command not allowed");
    }

    @Test
    void debugDigestsDataWhateverItsLayoutAndShowsInTheLatencyMonitor() {
        try (var debuggable = CinnabarServer.builder()
                        .option("enable-debug-command", "local")
                        .start();
                var debug = new RespClient(debuggable.port())) {
            expect(
                    debug,
                    "DEBUG DIGEST -> +" + "0".repeat(40)
                            + "\nDEBUG POPULATE 50\nHSET h a 1 b 2\nGET key:7 -> \"value:7\"");
            String packed = debug.run("DEBUG DIGEST");
            expect(
                    debug,
                    "CONFIG SET hash-max-listpack-entries 0\nDEL h\nHSET h b 2 a 1\nOBJECT ENCODING h -> \"hashtable\"");
            assertThat(debug.run("DEBUG DIGEST")).isEqualTo(packed);
            expect(debug, "HSET h a 2 b 1");
            assertThat(debug.run("DEBUG DIGEST")).isNotEqualTo(packed);

            expect(debug, "CONFIG SET latency-monitor-threshold 5\nDEBUG SLEEP 0.01");
            assertThat(debug.run("LATENCY LATEST")).contains("\"command\"");
            assertThat(debug.run("LATENCY GRAPH command")).contains("command - high", "#");
        }
    }
}
