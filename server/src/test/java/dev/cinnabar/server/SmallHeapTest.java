package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** With no {@code maxmemory}, the JVM's limit gives the OOM error and kills nobody. */
class SmallHeapTest {
    /** An application that fills half of its heap itself, and runs a server on the port that it is given. */
    static final class Host {
        public static void main(String[] arguments) throws InterruptedException {
            var own = new ArrayDeque<>(
                    Stream.generate(() -> new byte[64 * 1024]).limit(700).toList());
            try (var server = CinnabarServer.builder()
                    .option("port", arguments[List.of(arguments).indexOf("--port") + 1])
                    .start()) {
                while (server.port() > 0 && own.poll() != null) {
                    own.add(new byte[64 * 1024]);
                    Thread.sleep(5);
                }
            }
        }
    }

    static List<Arguments> writes() {
        return Rounds.cases(
                2,
                List.of(
                        Arguments.of(true, "HSET hash field:# $", 200),
                        Arguments.of(false, "SET key:# $", 600_000),
                        Arguments.of(false, "SET key:# $", 100),
                        Arguments.of(false, "RPUSH list $", 1000)));
    }

    @ParameterizedTest
    @MethodSource("writes")
    void writesAreRefusedAndComeBackAfterDeletes(boolean embedded, String template, int valueLength) {
        var program = Jvm.command((embedded ? Host.class : Main.class).getName(), "-Xmx96m", "-Xlog:gc");
        String value = "v".repeat(valueLength);
        try (var server = new ServerProcess(program, "--appendonly", "no");
                var client = server.connect()) {
            // In a host, only some deletes fall into a collection that takes the deleted data for live.
            for (int round = 0; round < (embedded ? Rounds.of(2, 10) : 2); round++) {
                int written = 0;
                String reply = "";
                while (!reply.startsWith("-")) {
                    int batch = Math.max(1, 50_000 / valueLength);
                    for (int i = 0; i < batch; i++) {
                        client.send((Object[]) template.replace("#", "" + written++)
                                .replace("$", value)
                                .split(" ", -1));
                    }
                    reply = Stream.generate(client::read)
                            .limit(batch)
                            .toList()
                            .get(batch - 1)
                            .toString();
                }
                assertThat(reply).startsWith("-OOM");
                assertThat((long) written * valueLength).isGreaterThan(8 << 20);
                assertThat(client.call("DBSIZE").number()).isPositive();
                assertThat(client.run("FLUSHALL")).isEqualTo("+OK");
            }
            assertThat(server.output()).doesNotContain("OutOfMemoryError");
            if (embedded) {
                assertThat(server.output()).contains("Pause Young").doesNotContain("System.gc()");
            }
        }
    }

    /** There it would make each small allocation a full collection, and the server would seem to hang. */
    @Test
    void noArrayIsLeftToFillTheEden() {
        var program = Jvm.server("-Xmx64m", "-XX:+UseSerialGC");
        try (var server = new ServerProcess(program, "--appendonly", "no");
                var client = server.connect()) {
            assertThat(client.run("SETRANGE old 28000000 x")).isEqualTo(":28000001");
            assertThat(client.run("SETRANGE young 16000000 x")).startsWith("-OOM");
            assertThat(client.run("SETRANGE young 8000000 x")).isEqualTo(":8000001");
        }
    }
}
