package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A value too large for what is left of the heap fails its own command, and harms nothing else. */
class FailedAllocationTest {
    private static final int MEGABYTE = 1 << 20;

    private final ServerProcess server = start();
    private final RespClient client = server.connect();

    private static ServerProcess start() {
        var program = new ArrayList<>(CommandLineTest.PROGRAM);
        program.addAll(1, List.of("-Xmx64m", "-XX:+UseG1GC"));
        return new ServerProcess(program, "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0");
    }

    @AfterEach
    void stop() {
        client.close();
        server.close();
    }

    @Test
    void aRenameThatFailsKeepsBothKeys() {
        client.run("SET target kept");
        assertThat(client.call("SETRANGE", "source", 36 * MEGABYTE, "x").isError())
                .isFalse();

        assertThat(client.run("RENAME source target")).startsWith("-OOM");

        assertThat(client.run("GET target")).isEqualTo("\"kept\"");
        assertThat(client.call("STRLEN", "source").number()).isEqualTo(36 * MEGABYTE + 1);
    }

    @Test
    void theLogAgreesWithWhatFailedWritesLeftBehind() {
        client.call("SETRANGE", "ballast", 26 * MEGABYTE, "x");
        int refused = 0;
        // Which allocation fails depends on how the request arrives, so go on until a write has been refused.
        for (int round = 0; round < 4 || (refused == 0 && round < 60); round++) {
            int megabytes = 6 + round % 4 * 2;
            String large = "x".repeat(megabytes * MEGABYTE);
            refused += attempt("RPUSH", "alone", large);
            assertThat(client.call("EXISTS", "alone").number())
                    .isEqualTo(client.call("LLEN", "alone").number());
            client.call("DEL", "alone");
            refused += attempt("RPUSH", "list" + megabytes, "small", large);
            client.call("LTRIM", "list" + megabytes, 0, 0);
            refused += attempt("HSET", "hash" + megabytes, "small", 1, "large", large);
            client.call("HDEL", "hash" + megabytes, "large");
            refused += attempt("MSET", "small" + megabytes, 1, "large", large);
            client.call("DEL", "large");
        }
        assertThat(refused).isPositive();
        var keys = keys(client);
        server.kill();
        try (var replayed = CinnabarServer.builder()
                        .dir(server.folder())
                        .option("appendonly", "yes")
                        .start();
                var reader = new RespClient(replayed.port())) {
            assertThat(keys(reader)).isEqualTo(keys);
        }
    }

    @Test
    void subscribersOutliveAMessageThatDidNotFit() {
        client.call("SETRANGE", "ballast", 26 * MEGABYTE, "x");
        for (int megabytes = 8; megabytes <= 15; megabytes++) {
            try (var first = server.connect();
                    var second = server.connect()) {
                first.run("SUBSCRIBE large");
                second.run("SUBSCRIBE small");
                attempt("PUBLISH", "large", "x".repeat(megabytes * MEGABYTE));
                client.run("PUBLISH small hello");
                second.sendRaw("PING\r\n".repeat(3));
                assertThat(second.read().texts()).containsExactly("message", "small", "hello");
            }
        }
    }

    /** Gives 1 for the OOM error. A request that cannot even be read costs its connection. */
    private int attempt(Object... words) {
        try (var writer = server.connect()) {
            return writer.call(words).text().startsWith("OOM") ? 1 : 0;
        } catch (UncheckedIOException dropped) {
            return 0;
        }
    }

    private static Set<String> keys(RespClient client) {
        return new TreeSet<>(client.call("KEYS", "*").texts());
    }
}
