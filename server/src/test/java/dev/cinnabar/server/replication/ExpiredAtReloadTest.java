package dev.cinnabar.server.replication;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A key or a field that is past its time when the primary loads its data leaves the replica and the log too. */
class ExpiredAtReloadTest {
    private final AtomicLong now = new AtomicLong(1_800_000_000_000L);

    private CinnabarServer.Builder builder() {
        return CinnabarServer.builder()
                .clock(() -> Instant.ofEpochMilli(now.get()))
                .option("enable-debug-command", "yes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"RELOAD", "LOADAOF", "restart from the log", "restart from a snapshot"})
    void itsNameCanBeUsedForAnotherType(String load, @TempDir Path folder) {
        boolean logs = !load.endsWith("snapshot");
        try (CinnabarServer primary = builder()
                        .dir(folder)
                        .option("appendonly", logs ? "yes" : "no")
                        .start();
                CinnabarServer replica = builder().start();
                RespClient reader = new RespClient(replica.port())) {
            reader.call("REPLICAOF", "127.0.0.1", primary.port());
            try (RespClient client = new RespClient(primary.port())) {
                client.call("CONFIG", "SET", "repl-diskless-sync-delay", 0);
                client.call("DEBUG", "SET-ACTIVE-EXPIRE", 0);
                client.call("SET", "key", "v", "PX", 10);
                client.call("HSETEX", "hash", "PX", 10, "FIELDS", 1, "f", "v");
                await().until(() -> reader.call("DBSIZE").number() == 2);
                now.addAndGet(20);
                assertThat((load.startsWith("restart") ? client.call("SAVE") : client.call("DEBUG", load)).text())
                        .isEqualTo("OK");
            }
            if (load.startsWith("restart")) {
                primary.restart();
            }
            try (RespClient client = new RespClient(primary.port())) {
                client.call("CONFIG", "SET", "repl-diskless-sync-delay", 0);
                client.call("RPUSH", "key", "a");
                client.call("RPUSH", "hash", "a");
                client.call("SET", "done", 1);
                await().until(() -> reader.call("EXISTS", "done").toString().equals(":1"));
                assertLists(reader);
                if (logs) {
                    assertThat(client.call("DEBUG", "LOADAOF").text()).isEqualTo("OK");
                    assertLists(client);
                }
            }
        }
    }

    private static void assertLists(RespClient client) {
        assertThat(client.call("TYPE", "key").text()).isEqualTo("list");
        assertThat(client.call("TYPE", "hash").text()).isEqualTo("list");
    }
}
