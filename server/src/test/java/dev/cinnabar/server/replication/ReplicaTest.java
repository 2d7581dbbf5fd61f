package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicaTest {
    private static final String ID = "a".repeat(40);
    /** Holds "new" = "1", and has no checksum. */
    private static final String SNAPSHOT = "REDIS0011\0\3new\0011\u00ff" + "\0".repeat(8);

    private static final String FULL_SYNC = "+FULLRESYNC " + ID + " 100\r\n\n$" + SNAPSHOT.length() + "\r\n" + SNAPSHOT;

    private final Node replica = Node.ours();

    @AfterEach
    void close() {
        replica.close();
    }

    /** A primary that says exactly what a test wants. */
    private final class Scripted implements AutoCloseable {
        private final ServerSocket listener = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());

        Scripted() throws IOException {
            listener.setSoTimeout(60_000);
            replica.dial(listener.getLocalPort());
        }

        /** Answers the next PSYNC, hangs up, and returns that PSYNC's id and offset once the replica has hung up too. */
        String answer(String bytes) throws IOException {
            try (Socket socket = listener.accept()) {
                socket.setSoTimeout(60_000);
                socket.getOutputStream().write("+OK\r\n".repeat(3).getBytes(ISO_8859_1));
                var heard = new StringBuilder();
                while (!heard.toString().matches("(?s).*PSYNC(\r\n[^\r]+){4}\r\n")) {
                    heard.append((char) socket.getInputStream().readNBytes(1)[0]);
                }
                socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
                socket.shutdownOutput();
                socket.getInputStream().readAllBytes();
                return heard.substring(heard.indexOf("PSYNC") + 5)
                        .replaceAll("\r\n(\\$\\d+\r\n)?", " ")
                        .strip();
            }
        }

        @Override
        public void close() throws IOException {
            listener.close();
        }
    }

    @Test
    void aLinkCutInsideATransactionResumesAtItsStartAndInItsDatabase() throws Exception {
        String before = "SELECT 3\r\nINCR n\r\n";
        try (var primary = new Scripted()) {
            assertThat(primary.answer(FULL_SYNC + before + "MULTI\r\nINCR n\r\nIN"))
                    .isEqualTo("? -1");
            assertThat(primary.answer("+CONTINUE\r\nMULTI\r\nINCR n\r\nINCR n\r\nEXEC\r\n"))
                    .isEqualTo(ID + " " + (101 + before.length()));
        }
        assertThat(replica.run("GET new")).isEqualTo("\"1\"");
        replica.run("SELECT 3");
        assertThat(replica.run("GET n")).isEqualTo("\"3\"");
    }

    @Test
    void aFullSyncThatIsCutOrGarbledLeavesTheOldData() throws Exception {
        replica.run("SET old 1");
        var random = new Random(1);
        for (int round = 0; round < 150; round++) {
            var answer = new StringBuilder(FULL_SYNC.substring(0, random.nextInt(FULL_SYNC.length())));
            if (round % 3 == 0) {
                answer = new StringBuilder(FULL_SYNC).replace(FULL_SYNC.length() - 1, FULL_SYNC.length(), "!");
            }
            for (int flips = round % 4; flips > 0 && !answer.isEmpty(); flips--) {
                answer.setCharAt(random.nextInt(answer.length()), (char) (1 + random.nextInt(255)));
            }
            try (var primary = new Scripted()) {
                primary.answer(answer.toString());
                assertThat(replica.run("KEYS *")).as("round %d", round).isEqualTo("[\"old\"]");
                replica.run("REPLICAOF NO ONE");
            }
        }
    }

    @Test
    void aReplicaThatHasDroppedItsDataServesNothing() throws Exception {
        replica.set("repl-diskless-load flush-before-load");
        try (var primary = new Scripted()) {
            primary.answer(FULL_SYNC.replace("REDIS", "OTHER"));
            assertThat(replica.run("GET new")).startsWith("-MASTERDOWN");
            primary.answer(FULL_SYNC);
            assertThat(replica.run("GET new")).isEqualTo("\"1\"");
        }
    }

    @Test
    void expiredKeysAreHiddenButKeptForThePrimary() {
        var start = Instant.parse("2030-01-01T00:00:00Z");
        var primaryClock = new ManualClock(start);
        var replicaClock = new ManualClock(start.plusSeconds(60));
        try (var primary = new Node(CinnabarServer.builder().clock(primaryClock));
                var ahead = new Node(CinnabarServer.builder().clock(replicaClock))) {
            primary.run("SET kept 1 EX 10");
            ahead.follow(primary);
            primary.run("SET doomed 1 EX 10");
            ahead.catchUpWith(primary);
            assertThat(ahead.run("MGET kept doomed") + ahead.run("DBSIZE")).isEqualTo("[nil, nil]:2");
            primary.run("INCR kept");
            primary.run("PERSIST kept");
            primaryClock.advance(Duration.ofSeconds(11));
            primary.run("GET doomed");
            ahead.catchUpWith(primary);
            assertThat(ahead.run("GET kept") + ahead.run("DBSIZE")).isEqualTo("\"2\":1");
        }
    }

    @Test
    void refusesWritesAndIfToldStaleReads() {
        try (var primary = new Node(CinnabarServer.builder().password("secret"))) {
            primary.run("AUTH secret");
            replica.set("replica-serve-stale-data no");
            replica.dial(primary.port);
            assertThat(replica.run("GET a")).startsWith("-MASTERDOWN");
            assertThat(replica.run("EVAL return(1) 0")).isEqualTo(":1");
            replica.set("masterauth secret");
            replica.catchUpWith(primary);
            assertThat(replica.run("GET a")).isEqualTo("nil");
            assertThat(replica.run("SET a 1")).startsWith("-READONLY");
            assertThat(replica.run("EVAL return(redis.call('SET','a',1)) 0")).startsWith("-READONLY");
            assertThat(replica.client.call("HELLO").texts()).containsSequence("role", "replica");
            assertThat(replica.run("ROLE"))
                    .startsWith("[\"slave\", \"127.0.0.1\", :" + primary.port + ", \"connected\"");
            replica.set("replica-read-only no");
            assertThat(replica.run("SET a 1")).isEqualTo("+OK");
            replica.run("CLIENT CAPA redirect");
            assertThat(replica.run("GET a")).isEqualTo("-REDIRECT 127.0.0.1:" + primary.port);
        }
    }

    @Test
    void theStreamWaitsForABusyScript() {
        try (var primary = Node.ours();
                var looping = new RespClient(replica.port)) {
            replica.follow(primary);
            replica.set("busy-reply-threshold 1");
            looping.send("EVAL", "while true do end", 0);
            await("the script", () -> replica.run("PING").startsWith("-BUSY"));
            primary.run("SET a 1");
            assertThat(primary.run("WAIT 1 50")).isEqualTo(":0");
            replica.run("SCRIPT KILL");
            assertThat(primary.run("WAIT 1 0")).isEqualTo(":1");
            assertThat(replica.run("GET a")).isEqualTo("\"1\"");
        }
    }

    @Test
    void aRestartKeepsTheRoleAndResumesFromTheRdbFile(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("redis.conf"), "appendonly no\n");
        var builder = CinnabarServer.builder().dir(folder).configFile(file);
        try (var primary = Node.ours()) {
            primary.run("SELECT 5");
            try (var standby = new Node(builder)) {
                standby.follow(primary);
                primary.run("INCR n");
                standby.catchUpWith(primary);
                assertThat(standby.run("CONFIG REWRITE")).isEqualTo("+OK");
            }
            primary.run("INCR n");
            try (var standby = new Node(builder)) {
                standby.catchUpWith(primary);
                standby.run("SELECT 5");
                assertThat(standby.run("GET n")).isEqualTo("\"2\"");
                assertThat(primary.info("sync_full")).isEqualTo("1");
                standby.run("REPLICAOF NO ONE");
                standby.run("CONFIG REWRITE");
            }
            assertThat(file).content().doesNotContain("replicaof");
        }
    }
}
