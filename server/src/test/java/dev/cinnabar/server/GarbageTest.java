package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class GarbageTest {
    private static final long DATA_BYTES = 200_000_000;

    private static long heapBytes(RespClient client) {
        return Long.parseLong(client.run("INFO jvm").replaceFirst("(?s).*\njvm_heap_committed:(\\d+).*", "$1"));
    }

    @Test
    void aServerThatRunsAloneGivesTheMemoryOfDeletedDataBack() {
        var program = Jvm.server("-XX:+UseG1GC", "-Xmx1g", "-Xms16m", "-XX:MaxNewSize=12m");
        try (var server = new ServerProcess(program, "--appendonly", "no", "--save", "");
                var client = server.connect()) {
            for (int i = 0; i < 2000; i++) {
                assertThat(client.call("SETRANGE", "key:" + i, DATA_BYTES / 2000, "x")
                                .isError())
                        .isFalse();
            }
            assertThat(heapBytes(client)).isGreaterThan(DATA_BYTES);
            client.run("FLUSHALL");
            await().atMost(Duration.ofMinutes(1)).until(() -> heapBytes(client) < DATA_BYTES * 3 / 4);
        }
    }
}
