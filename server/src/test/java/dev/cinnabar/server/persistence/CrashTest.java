package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dcrashes=200 -Dseed=7} runs a longer or another round. */
class CrashTest {
    private static final long SEED = Long.getLong("seed", 1);

    static ServerProcess process(String... options) {
        return new ServerProcess(Jvm.server("-XX:+UseSerialGC"), options);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "4"})
    void killingTheProcessLosesNoAcknowledgedWrite(String ioThreads) {
        Random random = new Random(SEED);
        try (Ledger ledger = new Ledger(SEED);
                ServerProcess server = process("--rdb-key-save-delay", "500", "--io-threads", ioThreads)) {
            for (int round = 0; round < Rounds.of("crashes", 2, 4); round++) {
                AtomicInteger writesLeft = new AtomicInteger(1 + random.nextInt(300));
                var killer = CompletableFuture.delayedExecutor(random.nextInt(20_000), TimeUnit.MICROSECONDS);
                ledger.writeUntilCrash(server.port(), () -> {
                    if (writesLeft.decrementAndGet() == 0) {
                        killer.execute(server::kill);
                    }
                });
                assertThat(writesLeft.get()).as(server.output()).isNotPositive();
                server.restart();
                ledger.verify(server.port(), "crash " + round);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "4"})
    void cuttingThePowerLosesNoAcknowledgedWriteUnderAlways(String ioThreads, @TempDir Path root) throws IOException {
        Random random = new Random(SEED);
        Path folder = Files.createDirectory(root.resolve("0"));
        try (Ledger ledger = new Ledger(SEED)) {
            for (int round = 1; round <= Rounds.of("crashes", 8, 20); round++) {
                SimulatedDisk disk = new SimulatedDisk(folder);
                folder = root.resolve("" + round);
                try (CinnabarServer server = CinnabarServer.builder()
                        .dir(disk.root())
                        .option("appendfsync", "always")
                        .option("io-threads", ioThreads)
                        .option("loglevel", "nothing")
                        .start()) {
                    ledger.verify(server.port(), "power cut " + (round - 1));
                    disk.cutPowerAfter(random.nextInt(300), folder, random.nextLong());
                    ledger.writeUntilCrash(server.port(), () -> {});
                }
                assertThat(folder).exists();
            }
            assertThat(ledger.acknowledged()).isPositive();
        }
    }

    @Test
    void aPowerCutDuringTheFirstStartLeavesTheRdbFileInCharge(@TempDir Path root) throws IOException {
        for (int operations = 0; operations < 24; operations++) {
            Path before = root.resolve("before" + operations);
            Path after = root.resolve("after" + operations);
            try (CinnabarServer server = CinnabarServer.builder()
                            .dir(before)
                            .option("appendonly", "no")
                            .start();
                    RespClient client = new RespClient(server.port())) {
                client.run("SET kept 1");
            }
            SimulatedDisk disk = new SimulatedDisk(before);
            disk.cutPowerAfter(operations, after, operations);
            try {
                CinnabarServer.builder()
                        .dir(disk.root())
                        .option("loglevel", "nothing")
                        .start()
                        .close();
            } catch (IllegalArgumentException e) {
                assertThat(e).hasMessageContaining("power");
            }
            try (CinnabarServer server = CinnabarServer.builder()
                            .dir(Files.exists(after) ? after : before)
                            .start();
                    RespClient client = new RespClient(server.port())) {
                assertThat(client.run("GET kept")).isEqualTo("\"1\"");
            }
        }
    }
}
