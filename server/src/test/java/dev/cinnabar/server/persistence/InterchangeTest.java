package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Trades files and payloads with real servers. */
class InterchangeTest {
    @TempDir
    Path folder;

    private static ServerProcess peer(String name, String... options) {
        return name.equals("valkey") ? ServerProcess.valkey(options) : ServerProcess.redis(options);
    }

    /** Redis and Valkey cannot read each other's expiring fields, so the server presents itself as the peer does. */
    private static CinnabarServer.Builder like(String peer) {
        return CinnabarServer.builder().option("extended-redis-compatibility", peer.equals("redis") ? "yes" : "no");
    }

    private static void copyFiles(Path from, Path to, String name) throws IOException {
        for (Path old : List.of(to.resolve("appendonlydir"), to.resolve("dump.rdb"))) {
            try (Stream<Path> files = Files.exists(old) ? Files.walk(old) : Stream.empty()) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
        try (Stream<Path> files = Files.walk(from.resolve(name))) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }

    private static void check(String program, Path file) throws Exception {
        Process process = new ProcessBuilder(Programs.require(program).toString(), file.toString())
                .redirectErrorStream(true)
                .start();
        List<String> output = process.inputReader().lines().toList();
        assertThat(process.waitFor()).as(output.toString()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"valkey, rdb", "redis, rdb", "valkey, yes", "redis, yes", "valkey, no", "redis, no"})
    void filesGoThereAndBack(String name, String preamble) throws Exception {
        boolean byLog = !preamble.equals("rdb");
        String files = byLog ? "appendonlydir" : "dump.rdb";
        Writes writes = new Writes(preamble.length() + Long.getLong("seed", 0));
        if (name.equals("valkey")) {
            writes.withFieldExpiry();
        }
        Consumer<RespClient> fill = client -> {
            client.run("CONFIG SET aof-use-rdb-preamble " + (byLog ? preamble : "yes"));
            writes.applyTo(client, 800);
            client.run(byLog ? "BGREWRITEAOF" : "PING");
            writes.applyTo(client, 400);
            Contents.awaitIdle(client);
            client.run(byLog ? "PING" : "SAVE");
        };
        try (ServerProcess peer = peer(name, "--appendonly", byLog ? "yes" : "no", "--appendfsync", "always")) {
            Map<String, String> expected;
            try (CinnabarServer ours = like(name).dir(folder).start();
                    RespClient client = new RespClient(ours.port())) {
                fill.accept(client);
                expected = Contents.of(ours.port());
            }
            check(name + "-check-rdb", folder.resolve("dump.rdb"));
            // valkey-check-aof 9.1 does not know the signature of version 80, even in a base that Valkey wrote.
            if (name.equals("redis") || preamble.equals("no")) {
                check("valkey-check-aof", folder.resolve("appendonlydir/appendonly.aof.manifest"));
            }
            try (Stream<Path> parts = Files.list(folder.resolve("appendonlydir"))) {
                for (Path part : parts.toList()) {
                    if (!part.toString().endsWith(".manifest")) {
                        check(part.toString().endsWith(".rdb") ? "valkey-check-rdb" : "valkey-check-aof", part);
                    }
                }
            }
            peer.kill();
            copyFiles(folder, peer.folder(), files);
            peer.restart();
            Contents.assertSame(Contents.of(peer.port()), expected, "in " + name);

            writes.withFieldExpiry();
            try (RespClient client = peer.connect()) {
                fill.accept(client);
            }
            expected = Contents.of(peer.port());
            peer.kill();
            copyFiles(peer.folder(), folder, files);
            try (CinnabarServer ours = CinnabarServer.builder().dir(folder).start()) {
                Contents.assertSame(Contents.of(ours.port()), expected, "from " + name);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"valkey", "redis"})
    void keysMigrateThereAndBack(String name) {
        try (ServerProcess peer = peer(name, "--sanitize-dump-payload", "yes");
                RespClient theirs = peer.connect();
                CinnabarServer server = CinnabarServer.start();
                RespClient ours = new RespClient(server.port())) {
            new Writes(9).withFieldExpiry().applyTo(ours, 1500);
            ours.run("FUNCTION FLUSH");
            Map<String, String> expected = withoutDeadlines(Contents.of(server.port()));
            migrateAll(ours, peer.port());
            assertThat(Contents.of(server.port())).isEmpty();
            Contents.assertSame(withoutDeadlines(Contents.of(peer.port())), expected, "in " + name);
            migrateAll(theirs, server.port());
            Contents.assertSame(withoutDeadlines(Contents.of(server.port())), expected, "from " + name);
        }
    }

    private static void migrateAll(RespClient from, int port) {
        for (int database = 0; database < Writes.DATABASES; database++) {
            from.call("SELECT", database);
            List<Object> request = new ArrayList<>(List.of("MIGRATE", "127.0.0.1", port, "", database, 60_000, "KEYS"));
            request.addAll(from.call("KEYS", "*").texts());
            assertThat(from.call(request.toArray()).toString()).isIn("+OK", "+NOKEY");
        }
    }

    /** MIGRATE sends the time left, so a deadline moves by the time in transit. */
    private static Map<String, String> withoutDeadlines(Map<String, String> contents) {
        contents.replaceAll((key, value) -> value.replaceFirst("^:\\d+", "expiring"));
        return contents;
    }
}
