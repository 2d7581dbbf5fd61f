package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients ask too much of one server with a small heap, whose JVM ends at the first real OutOfMemoryError. */
class CarelessClientsTest {
    private static final String DROPPED = "dropped";
    private static ServerProcess server;

    private final RespClient client = server.connect();
    private final List<RespClient> crowd = new ArrayList<>();

    @BeforeAll
    static void start() {
        var program = Jvm.server("-Xmx64m", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError");
        server = new ServerProcess(program, "--appendonly", "no");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void theServerStillAnswersAModestClient() {
        crowd.forEach(RespClient::close);
        try (client) {
            await().pollInSameThread()
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> client.run("INFO clients").contains("connected_clients:1\r"));
            ServerFixture.expect(client, "FLUSHALL\nSCRIPT FLUSH\nFUNCTION FLUSH");
        } finally {
            assertThat(server.output()).doesNotContain("Error", "Exception");
        }
    }

    /** In a request, {@code MAX} is the largest integer. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SRANDMEMBER set -MAX                                           | -OOM
            HRANDFIELD hash -4000000000 WITHVALUES                         | -OOM
            ZRANDMEMBER zset -4000000000 WITHSCORES                        | -OOM
            SRANDMEMBER set MAX                                            | ["a"]
            SPOP set MAX                                                   | ["a"]
            ZPOPMIN zset MAX                                               | ["a",
            LPOP list MAX                                                  | ["1"]
            LPOS list 1 RANK -MAX COUNT MAX                                | []
            SETRANGE new 500000000 x                                       | -OOM
            SETRANGE new MAX x                                             | -ERR string exceeds
            SETBIT new 4294967295 1                                        | -OOM
            BITFIELD new SET u8 4294967000 1                               | -OOM
            LCS string string                                              | -ERR Insufficient memory
            SINTERCARD MAX set                                             | -ERR Number of keys
            ZUNION MAX zset                                                | -ERR syntax
            SCAN 0 COUNT MAX TYPE set                                      | ["0", ["set"]]
            HSCAN hash 0 COUNT MAX                                         | ["0", ["a", "1"]]
            XRANGE stream - + COUNT MAX                                    | [["1-1"
            XAUTOCLAIM stream group c 0 0 COUNT 500000000000000000         | ["0-0"
            XINFO STREAM stream FULL COUNT MAX                             | ["length"
            GEOSEARCH zset FROMLONLAT 0 0 BYRADIUS 1e300 km COUNT MAX      | ["a"]
            GEOSEARCH zset FROMLONLAT 0 0 BYBOX 1e300 1e300 km COUNT MAX ANY | ["a"]
            SORT list LIMIT MAX MAX                                        | []
            SORT list LIMIT 0 MAX                                          | ["1"]
            BF.RESERVE new 0.01 100000000                                  | -OOM
            BF.RESERVE new 1e-300 MAX                                      | -ERR
            ACL GENPASS MAX                                                | -ERR
            ACL LOG MAX                                                    | []
            EVAL return(string.rep('x',1e9)) 0                             | -ERR not enough memory
            """)
    void aHugeCountOrOffsetGetsAnAnswerOrARefusal(String request, String reply) {
        ServerFixture.expect(client, """
                SETRANGE string 99999 x
                HSET hash a 1
                SADD set a
                GEOADD zset 1 1 a
                RPUSH list 1
                XADD stream 1-1 a 1
                XGROUP CREATE stream group 0""");
        assertThat(attempt(join(), request.replace("MAX", "" + Long.MAX_VALUE).split(" ", -1)))
                .startsWith(reply);
    }

    @Test
    void aResultThatMayNotFitIsGivenOrRefused() {
        for (int batch = 0; batch < 50; batch++) {
            assertThat(client.call((Object[]) words("SADD big", "member:" + batch + ":#", 15_000))
                            .isError())
                    .isFalse();
        }
        for (String request : List.of(
                "ZUNIONSTORE new 1 big",
                "ZUNION 1 big",
                "ZDIFF 1 big",
                "SORT big ALPHA STORE new",
                "SRANDMEMBER big 249000")) {
            assertThat(attempt(join(), request.split(" ", -1))).as(request).matches("(?s)-OOM.*|dropped|:750000|\\[.*");
        }
    }

    /** Memory is full only for commands such as SET, and these go on past that. {@code $} is a long name. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SET key# 1                      | RENAME key# #$
            SADD set #                      | SMOVE set #$ #
            XGROUP CREATE stream g# 0       | XREADGROUP GROUP g# #$ COUNT 1 STREAMS stream 0
            XGROUP CREATE stream g# 0       | XAUTOCLAIM stream g# #$ 0 0
            """)
    void writesThatAFullServerAllowsStillDoNotFillTheHeap(String preparation, String write) {
        client.run("XADD stream 1 f v");
        int rounds = 2000;
        for (int i = 0; i < rounds; i++) {
            ServerFixture.expect(client, preparation.replace("#", "" + i));
        }
        String template = write.replace("$", "x".repeat(50_000));
        assertThat(IntStream.range(0, rounds)
                        .mapToObj(i -> client.call(
                                (Object[]) template.replace("#", "" + i).split(" ", -1)))
                        .filter(RespClient.Reply::isError)
                        .findFirst())
                .hasValueSatisfying(refusal -> assertThat(refusal.text()).startsWith("OOM"));
    }

    @Test
    void pendingEntriesStopGrowingButCanStillBeWorkedOff() {
        client.call(
                "EVAL",
                "for i = 1, 20000 do redis.call('XADD', 'a', i, 'f', 'v') redis.call('XADD', 'b', i, 'f', 'v') end",
                0);
        for (int i = 0; i < 100; i++) {
            ServerFixture.expect(client, "XGROUP CREATE a g# 0\nXGROUP CREATE b g# 0".replace("#", "" + i));
        }
        int group = 0;
        while (!client.run("XREADGROUP GROUP g" + group + " c STREAMS a b > >").startsWith("-OOM")) {
            assertThat(++group).isLessThan(100);
        }
        assertThat(client.run("XPENDING a g" + group))
                .as("a refusal delivers nothing")
                .startsWith("[:0,");
        ServerFixture.expect(client, "XREADGROUP GROUP g0 c COUNT 1 STREAMS a 0\nXACK a g0 1-0 -> :1");
    }

    @Test
    void deadlinesThatUnpackHashesDoNotFillTheHeap() {
        String script = """
                for i = 1, 40000 do redis.call('HSET', i, unpack(ARGV)) end
                for i = 1, 40000 do redis.call('HEXPIRE', i, 600, 'FIELDS', 1, 0) end""";
        List<Object> request = new ArrayList<>(List.of("EVAL", script, 0));
        IntStream.range(0, 80).forEach(request::add);
        assertThat(client.call(request.toArray()).text()).startsWith("OOM");
    }

    @Test
    void theMatchesOfAGeoSearchAreBounded() {
        client.call("EVAL", "for i = 1, 550000 do redis.call('ZADD', 'places', i, i) end", 0);
        assertThat(client.run("GEOSEARCH places FROMMEMBER 1 BYRADIUS 50000 km ASC"))
                .startsWith("-OOM");
    }

    @Test
    void theWeightsThatASortCopiesAreBounded() {
        client.call("SETRANGE", "weight:a", 500_000, "x");
        client.call((Object[]) words("RPUSH list", "a", 1000));
        assertThat(client.run("SORT list BY weight:* ALPHA")).startsWith("-OOM");
    }

    @Test
    void aMonitorDoesNotFailALargeWrite() {
        RespClient monitor = join();
        monitor.run("MONITOR");
        assertThat(client.call("SET", "zeros", "\0".repeat(5 << 20))).hasToString("+OK");
        assertThat(monitor.read().text()).contains("\"zeros\"").endsWith("more bytes)\"");
    }

    @Test
    void theLogsDoNotKeepLongNames() {
        ServerFixture.expect(client, "CONFIG SET slowlog-log-slower-than 0");
        for (int i = 0; i < 80; i++) {
            String name = i + "x".repeat(1 << 20);
            client.call("CLIENT", "SETNAME", name);
            assertThat(client.call("AUTH", name, "password").text()).startsWith("WRONGPASS");
        }
        ServerFixture.expect(client, "CONFIG SET slowlog-log-slower-than 10000\nSLOWLOG RESET\nACL LOG RESET");
    }

    @Test
    void theKeysThatOneScriptChangesDoNotPileUpForTrackingClients() {
        ServerFixture.expect(join(), "HELLO 3\nCLIENT TRACKING ON BCAST");
        String churn =
                "local name = ('x'):rep(1000) for i = 1, 80000 do redis.call('SET', name .. i, 1) redis.call('DEL', name .. i) end";
        assertThat(client.call("EVAL", churn, 0).isError()).isFalse();
    }

    @Test
    void slowReadersAreClosedBeforeTheyFillTheHeap() {
        client.call("SETRANGE", "value", 100_000, "x");
        for (int i = 0; i < 400; i++) {
            join().sendRaw("GET value\r\n".repeat(200));
        }
        awaitEviction();
    }

    @Test
    void subscribersShareOneCopyOfAMessage() {
        for (int i = 0; i < 400; i++) {
            join().run("SUBSCRIBE news");
        }
        List<String> messages = List.of("x".repeat(200_000), "short", "0123456789".repeat(150));
        messages.forEach(message -> client.send("PUBLISH", "news", message));
        messages.forEach(message -> assertThat(client.read().number()).isEqualTo(400));
        for (RespClient subscriber : crowd) {
            messages.forEach(
                    message -> assertThat(subscriber.read().texts()).isEqualTo(List.of("message", "news", message)));
        }
    }

    @Test
    void subscribersThatNeverReadAreClosedBeforeTheyFillTheHeap() {
        for (int i = 0; i < 10; i++) {
            join().run("SUBSCRIBE news" + i);
        }
        for (int i = 0; i < 1000; i++) {
            assertThat(client.call("PUBLISH", "news" + i % 10, "x".repeat(200_000))
                            .isError())
                    .isFalse();
        }
        awaitEviction();
    }

    @Test
    void halfSentRequestsAreClosedBeforeTheyFillTheHeap() {
        String half = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$999999\r\n" + "x".repeat(200_000);
        for (int i = 0; i < 400; i++) {
            try {
                join().sendRaw(half);
            } catch (UncheckedIOException evicted) {
                // It may be the largest itself.
            }
        }
        awaitEviction();
    }

    @ParameterizedTest
    @ValueSource(strings = {"WATCH", "SUBSCRIBE", "PSUBSCRIBE", "BLPOP", "MULTI\r\nDEL"})
    void whatAClientLeavesWithTheServerCountsAsItsMemory(String command) {
        for (int i = 0; i < 30; i++) {
            join().sendRaw(String.join(" ", words(command, i + "#", 9000)) + " 0\r\n");
        }
        awaitEviction();
    }

    @Test
    void aRequestOfMillionsOfEmptyArgumentsCostsOnlyItsConnection() {
        assertThat(attempt(join(), words("DEL", "", 1_700_000))).startsWith("-OOM");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"return '%d", "#!lua name=l%1$d\nredis.register_function('f%1$d', function() end) return '"})
    void loadedCodeIsBounded(String opening) {
        RespClient.Reply reply;
        int loaded = 0;
        do {
            String source = opening.formatted(loaded++) + "x".repeat(10_000) + "'";
            reply = client.call(opening.startsWith("#!") ? "FUNCTION" : "SCRIPT", "LOAD", source);
        } while (!reply.isError());
        assertThat(reply.text()).startsWith("OOM");
        assertThat(loaded).isGreaterThan(20);
    }

    @Test
    void aPatternThatWouldTakeTooLongIsRefused() {
        String name = "a".repeat(100_000);
        String pattern = "*" + "a".repeat(50_000) + "b";
        client.call("SET", name, 1);
        assertThat(client.call("KEYS", pattern).text()).isEqualTo("ERR the pattern is too complex");
        assertThat(client.call("KEYS", "*[" + "b".repeat(50_000) + "]").text()).contains("too complex");
        assertThat(client.call("KEYS", "*" + "a".repeat(250) + "b").items()).isEmpty();
        assertThat(client.call("KEYS", name).items()).hasSize(1);
        join().call("PSUBSCRIBE", pattern);
        assertThat(client.call("PUBLISH", name, "message").number()).isZero();
    }

    private void awaitEviction() {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Integer.parseInt(
                                client.run("INFO clients").replaceFirst("(?s).*connected_clients:(\\d+).*", "$1"))
                        < crowd.size());
    }

    private RespClient join() {
        crowd.add(server.connect());
        return crowd.get(crowd.size() - 1);
    }

    /** A command followed by {@code count} words, in which {@code #} counts up. */
    private static String[] words(String command, String word, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> word.replace("#", Integer.toString(i, 36)))
                .collect(Collectors.joining(" ", command + " ", ""))
                .split(" ", -1);
    }

    private static String attempt(RespClient sender, String... words) {
        try {
            return sender.call((Object[]) words).toString();
        } catch (UncheckedIOException e) {
            return DROPPED;
        }
    }
}
