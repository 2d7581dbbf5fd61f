package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskFaultTest {
    @TempDir
    Path folder;

    private SimulatedDisk disk;
    private CinnabarServer server;
    private RespClient client;

    @BeforeEach
    void start() throws IOException {
        disk = new SimulatedDisk(folder);
        server = CinnabarServer.builder()
                .dir(disk.root())
                .option("loglevel", "nothing")
                .start();
        client = new RespClient(server.port());
        client.run("SET kept 1");
    }

    @AfterEach
    void stop() {
        client.close();
        server.close();
    }

    private void assertOnlyReadsWork(String reason) {
        assertThat(client.run("INCR kept")).startsWith("-MISCONF").contains(reason);
        assertThat(client.call("EVAL", "return redis.call('INCR', 'kept')", 0).text())
                .contains("MISCONF");
        assertThat(client.run("GET kept")).isEqualTo("\"1\"");
    }

    private void assertRecovers() {
        Contents.awaitInfo(client, "aof_last_write_status", "ok");
        assertThat(client.run("INCR kept")).isEqualTo(":2");
        Map<String, String> before = Contents.of(server.port());
        client.send("SHUTDOWN", "NOSAVE");
        server.close();
        server = CinnabarServer.builder().dir(folder).start();
        Contents.assertSame(Contents.of(server.port()), before, "after the restart");
    }

    @Test
    void aDiskThatFillsUpRefusesWritesBeforeAnyIsLost() {
        disk.setRoom(5 << 20, true);
        client.run("SET large " + "x".repeat(2 << 20));
        Contents.awaitInfo(client, "aof_last_write_status", "err");
        assertOnlyReadsWork("No space left");
        disk.setRoom(1 << 30, true);
        assertRecovers();
    }

    @Test
    void aWriteThatDoesNotReachTheLogIsNotAcknowledged() {
        disk.setRoom(10, false);
        try (RespClient writer = new RespClient(server.port())) {
            assertThatThrownBy(() -> writer.run("SET unsure 1")).isInstanceOf(UncheckedIOException.class);
        }
        assertOnlyReadsWork("No space left");
        assertThat(client.run("SHUTDOWN")).startsWith("-ERR Errors trying to SHUTDOWN");
        disk.setRoom(1 << 30, false);
        Contents.awaitInfo(client, "rdb_last_bgsave_status", "ok");
        assertRecovers();
    }

    @Test
    void aFailedSyncMakesTheLogStartAgain() {
        client.run("CONFIG SET appendfsync always");
        Contents.awaitInfo(client, "aof_pending_bio_fsync", "0");
        disk.setSyncFails(true);
        try (RespClient writer = new RespClient(server.port())) {
            assertThatThrownBy(() -> writer.run("SET unsure 1")).isInstanceOf(UncheckedIOException.class);
        }
        assertOnlyReadsWork("Input/output error");
        disk.setSyncFails(false);
        assertRecovers();
    }

    @Test
    void writesWaitForADiskThatFallsFarBehindASnapshot() {
        int keys = 20;
        client.run("CONFIG SET appendonly no rdbcompression no rdb-key-save-delay 100000000");
        IntStream.range(0, keys).forEach(i -> client.run("SETRANGE large" + i + " 1048576 x"));
        client.run("BGSAVE");
        try (RespClient writer = new RespClient(server.port())) {
            SimulatedDisk stalled = disk;
            synchronized (stalled) {
                IntStream.range(0, keys).forEach(i -> writer.send("DEL", "large" + i));
                Contents.await(
                        "the writer is held", () -> client.run("INFO clients").contains("\nblocked_clients:1"));
                assertThat(client.call("DBSIZE").number()).isBetween(2L, 10L);
            }
            IntStream.range(0, keys)
                    .forEach(i -> assertThat(writer.read().number()).isOne());
        }
        client.run("CONFIG SET rdb-key-save-delay 0");
        Contents.awaitIdle(client);
        try (CinnabarServer copy = CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", "no")
                        .option("save", "")
                        .start();
                RespClient reader = new RespClient(copy.port())) {
            assertThat(reader.call("DBSIZE").number()).isEqualTo(keys + 1);
        }
    }

    @Test
    void aFailedSaveKeepsTheOldFileAndStopsWritesUntilOneSucceeds() throws IOException {
        client.run("CONFIG SET appendonly no");
        client.run("SAVE");
        byte[] saved = Files.readAllBytes(folder.resolve("dump.rdb"));
        disk.setRoom(20, false);
        client.run("BGSAVE");
        Contents.awaitInfo(client, "rdb_last_bgsave_status", "err");
        assertOnlyReadsWork("RDB snapshots");
        assertThat(folder.resolve("dump.rdb")).hasBinaryContent(saved);
        disk.setRoom(1 << 30, false);
        Contents.awaitInfo(client, "rdb_last_bgsave_status", "ok");
        assertThat(client.run("INCR kept")).isEqualTo(":2");
    }
}
