package dev.cinnabar.server.extension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.DocExamples;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a data type gets without asking. */
class ExtensionTest extends ServerFixture {
    @Override
    protected CinnabarServer.Builder builder() {
        return CinnabarServer.builder().extension(new Averages());
    }

    @Test
    void itsKeysAreKeysLikeAnyOther() {
        expect("""
                AVG.ADD a 1 -> "1"
                AVG.ADD a x -> -ERR not a number
                AVG.ADD a -> -ERR wrong number of arguments for 'avg.add' command
                TYPE a -> +my-averag
                SET s x
                SCAN 0 TYPE my-averag -> ["0", ["a"]]
                AVG.ADD s 1 -> -WRONGTYPE Operation against a key holding the wrong kind of value
                COPY a b
                RENAME b c
                EXPIRE c 10
                AVG.ADD c 3 -> "2"
                EVAL return(redis.call('avg.add',KEYS[1],5)) 1 a -> "3\"""");
        assertThat(client.call("MEMORY", "USAGE", "a").number()).isBetween(64L, 200L);
        clock.advance(Duration.ofSeconds(11));
        expect("""
                EXISTS c -> :0
                CONFIG SET maxmemory 1
                AVG.ADD a 1 -> -OOM command not allowed when used memory > 'maxmemory'.
                CONFIG SET maxmemory-policy allkeys-lru
                PING""");
        Contents.await("eviction", () -> client.run("DBSIZE").equals(":0"));
    }

    @Test
    void watchersAndSubscribersHearOfAnUpdate() {
        var subscriber = connect();
        expect("CONFIG SET notify-keyspace-events Kd\nWATCH a");
        expect(subscriber, "SUBSCRIBE __keyspace@0__:a");
        expect(connect(), "AVG.ADD a 1");
        expect("MULTI\nPING");
        assertThat(client.run("EXEC")).startsWith("nil");
        assertThat(subscriber.read().texts()).endsWith("avg.add");
    }

    @Test
    void itIsDescribedAndHasItsOwnCategory() {
        assertThat(client.run("MODULE LIST")).contains("\"averages\"");
        assertThat(client.run("HELLO")).contains("\"averages\"");
        assertThat(client.run("COMMAND DOCS avg.add")).contains("Adds a number", "double");
        expect("""
                COMMAND GETKEYS avg.add a 1 -> ["a"]
                ACL CAT average -> ["avg.add"]
                ACL SETUSER ann on nopass ~mine:* +@average
                AUTH ann x
                AVG.ADD mine:a 1
                AVG.ADD other 1 -> -NOPERM No permissions to access a key""");
    }

    @ParameterizedTest
    @CsvSource({"yes, yes, PING", "yes, yes, BGREWRITEAOF", "yes, no, BGREWRITEAOF", "no, yes, SAVE"})
    void itSurvivesARestartAndAServerWithoutItRefusesTheFiles(
            String log, String preamble, String command, @TempDir Path folder) {
        try (var durable = builder()
                .dir(folder)
                .option("appendonly", log)
                .option("aof-use-rdb-preamble", preamble)
                .start()) {
            try (var writer = new RespClient(durable.port())) {
                expect(writer, "AVG.ADD a 1\nAVG.ADD a 2\n" + command);
                Contents.awaitIdle(writer);
            }
            durable.restart();
            try (var reader = new RespClient(durable.port())) {
                expect(reader, "AVG.ADD a 6 -> \"3\"");
            }
        }
        assertThatThrownBy(() -> CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", log)
                        .start())
                .hasMessageFindingMatch("my-averag|(?i)avg.add");
    }

    @Test
    void itReachesAReplica() {
        expect("AVG.ADD a 1");
        try (var replica = builder()
                        .option("replicaof", server.host(), "" + server.port())
                        .start();
                var reader = new RespClient(replica.port())) {
            Contents.await("the snapshot", () -> reader.run("EXISTS a").equals(":1"));
            expect("AVG.ADD a 2\nWAIT 1 0");
            assertThat(reader.run("DUMP a")).isEqualTo(client.run("DUMP a"));
            assertThat(reader.run("AVG.ADD a 1")).startsWith("-READONLY");
        }
    }

    @Test
    void theDocumentedExampleIsThisOne() throws IOException {
        DocExamples.assertAllIn(
                Path.of("../docs/server/extensions.md"), Path.of("src/test/java/dev/cinnabar/server/extension"));
    }
}
