package dev.cinnabar.search;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.ServerProcess;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Indexes that do not fit the heap, in a JVM of their own. */
class SmallHeapTest {
    private static final int KEYS = 1000;
    private static final int INDEXES = 8;

    private final ServerProcess server =
            new ServerProcess(Jvm.server("-Xmx96m"), "--appendonly", "no", "--search-timeout", "0");
    private final Client client = new Client(server.port());

    @AfterEach
    void stop() {
        try (server;
                client) {
            assertThat(server.output()).doesNotContain("OutOfMemoryError");
        }
    }

    /** The keys take 16 MB, and each index as much again. */
    private void overfill() {
        for (int n = 0; n < KEYS; n++) {
            client.ok("HSET", n, "v", new float[4096]);
        }
        client.ok("MULTI");
        for (int i = 0; i < INDEXES; i++) {
            client.ok(
                    "FT.CREATE",
                    name(i),
                    "SCHEMA",
                    "v",
                    "VECTOR",
                    "FLAT",
                    6,
                    "TYPE",
                    "FLOAT32",
                    "DIM",
                    4096,
                    "DISTANCE_METRIC",
                    "L2");
        }
        client.ok("EXEC");
    }

    private static String name(int index) {
        return index == 0 ? "i" : "i" + index;
    }

    @Test
    void aBuildPausesInAFullHeapAndGoesOnWhenThereIsRoom() {
        overfill();
        assertThat(client.run("FT.SEARCH i7 *")).startsWith("-OOM the heap has no room for the rest of the index");
        client.ok("DEL 0");
        for (int i = 1; i < INDEXES; i++) {
            client.ok("FT.DROPINDEX", name(i));
        }
        assertThat(client.count("*")).isEqualTo(KEYS - 1);
    }

    @Test
    void evictionMakesRoomForABuild() {
        client.ok("CONFIG SET maxmemory-policy allkeys-random");
        overfill();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> client.run("FT.SEARCH i * LIMIT 0 0").equals("[" + client.run("DBSIZE") + "]"));
        assertThat(client.count("*")).isBetween(KEYS / 20L, KEYS / 2L);
    }

    @Test
    void aTextTooLargeForTheHeapIsCountedAsAFailure() {
        client.ok("FT.CREATE i SCHEMA t TEXT");
        client.ok("HSET large t", "word ".repeat(400_000));
        client.ok("HSET small t word");
        assertThat(client.find("word", "")).isEqualTo("small");
        assertThat(client.run("FT.INFO i")).contains("a 64th of the heap");
    }
}
