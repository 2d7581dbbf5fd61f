package dev.cinnabar.server;

import static dev.cinnabar.server.persistence.Contents.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.RespClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which server is presented, and what Redis's newer commands leave for a replica. */
class DialectTest extends ServerFixture {
    @Test
    void isRedisUntilToldOtherwise() {
        String versions = "EVAL return{redis.REDIS_VERSION,redis.SERVER_NAME} 0";
        assertThat(client.call("HELLO").items().subList(0, 4))
                .extracting(RespClient.Reply::text)
                .containsExactly("server", "redis", "version", "8.8.0");
        assertThat(client.call("INFO").text())
                .contains("redis_version:8.8.0", "cinnabar_version:")
                .doesNotContain("valkey");
        expect(versions + " -> [\"8.8.0\"]");

        expect("CONFIG SET extended-redis-compatibility no");
        assertThat(client.call("HELLO").items().subList(0, 4))
                .extracting(RespClient.Reply::text)
                .containsExactly("server", "valkey", "version", "9.1.2");
        assertThat(client.call("INFO").text()).contains("redis_version:7.2.4", "valkey_version:9.1.2");
        assertThat(client.call((Object[]) versions.split(" ")).texts()).containsExactly("7.2.4", "valkey");
    }

    @Test
    void commandsAlreadyUsedFollowAChange() {
        expect("""
                MULTI
                MULTI -> -ERR MULTI calls can not be nested
                EXEC -> []
                CONFIG SET extended-redis-compatibility no
                MULTI
                MULTI -> -ERR Command 'multi' not allowed inside a transaction
                EXEC -> -EXECABORT Transaction discarded because of previous errors.""");
    }

    @Test
    void eachDialectHasTheOthersCommands() {
        for (String redis : List.of("yes", "no")) {
            expect("CONFIG SET extended-redis-compatibility " + redis);
            expect("""
                    MSET a 1 b 2
                    DELIFEQ a 1 -> :1
                    DELEX b IFEQ 2 -> :1
                    EVAL return(server.call('exists','a','b')) 0 -> :0""");
        }
    }

    @Test
    void onlyRedisReadsHexadecimalScores() {
        expect("RPUSH list 0x10\nGEOADD g 1 1 m");
        List<String> lines = List.of(
                "ZADD z 0x1 m",
                "ZINCRBY z 0x1 m",
                "ZCOUNT z 0 (0x9",
                "ZUNION 1 z WEIGHTS 0x2",
                "GEOADD g 0x1 1 m",
                "GEOSEARCH g FROMMEMBER m BYRADIUS 0x1 km",
                "GEOSEARCH g FROMLONLAT 1 0x1 BYRADIUS 1 km",
                "SORT list");
        lines.forEach(line -> assertThat(client.run(line)).as(line).doesNotStartWith("-"));
        presentValkey();
        lines.forEach(line -> assertThat(client.run(line)).as(line).startsWith("-ERR"));
        expect("INCRBYFLOAT f 0x10 -> \"16\"");
    }

    @Test
    void onlyValkeyReadsTextAfterAClosingQuote() throws IOException {
        assertThat(firstLineOfReply("SET \"a\" 'b'\r\n")).isEqualTo("+OK");
        assertThat(firstLineOfReply("SET \"a\"b c\r\n")).isEqualTo("-ERR Protocol error: unbalanced quotes in request");
        presentValkey();
        assertThat(firstLineOfReply("SET \"a\"b c\r\n")).isEqualTo("+OK");
    }

    private String firstLineOfReply(String request) throws IOException {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }

    @Test
    void aRequestJustPastTheQueryLimitIsNotRun() {
        expect("CONFIG SET client-query-buffer-limit 1mb");
        assertThat(connect().call("SET", "within", "v".repeat((1 << 20) - 100))).hasToString("+OK");
        assertThatThrownBy(() -> connect().call("SET", "past", "v".repeat(1 << 20)));
        expect("EXISTS past -> :0");
        assertThat(client.run("INFO stats")).contains("client_query_buffer_limit_disconnections:1");
    }

    @Test
    void aClusterRefusesOtherDatabasesInTheWordsOfTheServerPresented() {
        try (var cluster = CinnabarCluster.start(1, 0);
                var node = new RespClient(cluster.primaries().get(0).port())) {
            assertThat(node.run("SELECT 0")).isEqualTo("+OK");
            assertThat(node.run("SELECT 1")).isEqualTo("-ERR SELECT is not allowed in cluster mode");
            assertThat(node.run("MOVE k 1")).isEqualTo("-ERR MOVE is not allowed in cluster mode");
            node.run("CONFIG SET extended-redis-compatibility no");
            assertThat(node.run("SELECT 1")).isEqualTo("-ERR DB index is out of range");
        }
    }

    @Test
    void aGivenSettingBeatsTheDialectsDefault() {
        try (var valkey = CinnabarServer.builder()
                        .option("lazyfree-lazy-expire", "no")
                        .option("extended-redis-compatibility", "no")
                        .start();
                var admin = new RespClient(valkey.port())) {
            assertThat(admin.call("CONFIG", "GET", "lazyfree-lazy-expire").texts())
                    .endsWith("no");
            assertThat(admin.call("CONFIG", "GET", "lazyfree-lazy-eviction").texts())
                    .endsWith("yes");
        }
    }

    @Test
    void expiredFieldsAreNamedToSubscribers() {
        var subscriber = connect();
        subscriber.call("SUBSCRIBE", "__subkeyspace@0__:h");
        expect("""
                HSETEX h EX 5 FIELDS 2 name 1 age 2
                CONFIG SET notify-keyspace-events Sh""");
        clock.advance(Duration.ofSeconds(6));
        expect("EXISTS h -> :0");
        assertThat(subscriber.read().texts()).endsWith("hexpired|4:name,3:age");
    }

    @Test
    void redisReplaysTheNewWrites() {
        try (var server = CinnabarServer.start();
                var primary = new RespClient(server.port());
                var redis = Peer.REDIS_8_8.start("--replicaof", "127.0.0.1", "" + server.port());
                var replica = redis.connect()) {
            await("the link", () -> replica.call("INFO", "replication").text().contains("link_status:up"));
            expect(primary, """
                    MSET a hello b 1 gone 1 x ab y cde
                    SET a world IFDEQ 9555e8555c62dcfd EX 1000
                    SET b 2 IFNE 0
                    DELEX gone IFEQ 1
                    INCREX n BYINT 9 UBOUND 5 SATURATE EX 1000
                    INCREX n BYFLOAT 0.1
                    INCREX b EX 1000
                    INCREX b PERSIST
                    MSETEX 1 m 1 EX 1000
                    BITOP ONE bits x y
                    ZADD z 5 p
                    ZUNIONSTORE z 2 z z AGGREGATE COUNT
                    HSETEX h FIELDS 2 f 1 g 2 EX 1000
                    HGETDEL h FIELDS 1 g
                    WAIT 1 0 -> :1""");
            for (String key : List.of("a", "b", "gone", "n", "m", "bits")) {
                assertThat(replica.run("GET " + key)).isEqualTo(primary.run("GET " + key));
                assertThat(replica.run("PEXPIRETIME " + key)).isEqualTo(primary.run("PEXPIRETIME " + key));
            }
            for (String read : List.of("ZSCORE z p", "HGETALL h", "HPEXPIRETIME h FIELDS 1 f")) {
                assertThat(replica.run(read)).isEqualTo(primary.run(read));
            }
        }
    }
}
