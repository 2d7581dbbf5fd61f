package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EvictionTest extends ServerFixture {
    private static final String VALUE = "v".repeat(100);

    private long info(String field) {
        return Long.parseLong(client.run("INFO").replaceFirst("(?s).*\n" + field + ":(\\d+).*", "$1"));
    }

    private void each(int count, String template) {
        for (int i = 0; i < count; i++) {
            client.sendRaw(template.replace("#", "" + i) + "\r\n");
        }
        IntStream.range(0, count)
                .forEach(i -> assertThat(client.read().isError()).isFalse());
    }

    private int surviving(String prefix) {
        return client.call("KEYS", prefix + "*").items().size();
    }

    private void limitToPresentSize(String policy) {
        expect("CONFIG SET maxmemory-policy " + policy + " maxmemory " + info("used_memory"));
    }

    @Test
    void withoutAPolicyWritesAreRefusedWhileReadsAndDeletesGoOn() {
        each(1000, "SET key:# " + VALUE);
        expect("CONFIG SET maxmemory " + (info("used_memory") - 100));
        expect("""
                SET more x -> -OOM command not allowed when used memory > 'maxmemory'.
                STRLEN key:1 -> :100
                DEL key:1 key:2 -> :2
                SET more x -> +OK
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"allkeys-lru", "volatile-lru", "allkeys-lfu", "volatile-lfu", "volatile-ttl"})
    void theKeysThatThePolicyValuesSurvive(String policy) {
        expect("CONFIG SET maxmemory-policy " + policy);
        each(2000, "SET cold:# " + VALUE + " EX 1000");
        each(500, "SET hot:# " + VALUE + " EX 9000");
        limitToPresentSize(policy);
        clock.advance(Duration.ofMinutes(2));
        IntStream.range(0, 5).forEach(i -> each(500, "GET hot:#"));
        each(1000, "SET new:# " + VALUE + " EX 9000");
        // Eviction goes by samples, so it may miss a few. Random choices would leave about 340.
        assertThat(surviving("hot")).isGreaterThan(470);
        assertThat(info("evicted_keys")).isBetween(900L, 1200L);
        assertThat(info("used_memory")).isLessThan(info("maxmemory") + 1000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl"})
    void volatilePoliciesSpareKeysWithoutAnExpiry(String policy) {
        each(500, "SET lasting:# " + VALUE);
        each(500, "SET passing:# " + VALUE + " EX 1000");
        limitToPresentSize(policy);
        assertThat(IntStream.range(0, 1000)
                        .anyMatch(i -> client.call("SET", "new:" + i, VALUE).isError()))
                .isTrue();
        assertThat(surviving("lasting")).isEqualTo(500);
        assertThat(surviving("passing")).isZero();
    }

    @Test
    void largeCollectionsCountAndScriptsMakeRoomToo() {
        each(20_000, "ZADD board # member:#");
        assertThat(info("used_memory")).isBetween(700_000L, 1_600_000L);
        expect("CONFIG SET maxmemory-policy allkeys-random maxmemory 100kb");
        assertThat(client.call("EVAL", "return redis.call('SET', 'k', 'v')", 0)).hasToString("+OK");
        expect("KEYS * -> [\"k\"]");
    }

    @Test
    void keysReportTheirIdleTimeOrTheirFrequency() {
        expect("SET k v");
        clock.advance(Duration.ofSeconds(90));
        expect("TTL k\nOBJECT IDLETIME k -> :90\nGET k\nOBJECT IDLETIME k -> :0");
        assertThat(client.run("OBJECT FREQ k")).startsWith("-ERR An LFU maxmemory policy is not selected");
        expect("CONFIG SET maxmemory-policy allkeys-lfu lfu-log-factor 0\nSET n v\nGET n\nGET n\nOBJECT FREQ n -> :7");
        clock.advance(Duration.ofMinutes(3));
        expect("OBJECT FREQ n -> :4");
    }

    @Test
    void theClientWithTheLargestBufferIsClosed() {
        expect("CONFIG SET maxmemory-clients 1mb");
        connect().sendRaw("*2\r\n$4\r\nECHO\r\n$9000000\r\n" + "x".repeat(1_100_000));
        await().until(() -> info("evicted_clients") == 1);
    }

    @Test
    void aClientIsListedWithTheMemoryThatItIsEvictedFor() {
        var watcher = connect();
        String id = watcher.run("CLIENT ID").substring(1);
        for (int key = 0; key < 100; key++) {
            watcher.call("WATCH", key + "k".repeat(10_000));
            watcher.call(key == 0 ? "HELLO" : "SUBSCRIBE", key == 0 ? "3" : key + "c".repeat(10_000));
        }
        long listed = Long.parseLong(client.run("CLIENT LIST ID " + id).replaceFirst("(?s).*tot-mem=(\\d+).*", "$1"));
        assertThat(listed).isGreaterThan(1_990_000);
        expect("CONFIG SET maxmemory-clients " + listed * 11 / 10);
        assertThat(watcher.run("PING")).isEqualTo("+PONG");
        expect("CONFIG SET maxmemory-clients " + listed * 9 / 10);
        await().until(() -> info("evicted_clients") == 1);
    }

    @Test
    void trackingPrefixesCountTowardsTheLimitButAreNotListed() {
        var follower = connect();
        var request = new StringBuilder("CLIENT TRACKING ON BCAST");
        for (int i = 0; i < 5000; i++) {
            request.append(" PREFIX p").append(i).append(':');
        }
        assertThat(follower.run(request.toString())).isEqualTo("+OK");
        long listed = Long.parseLong(follower.run("CLIENT INFO").replaceFirst("(?s).*tot-mem=(\\d+).*", "$1"));
        assertThat(listed).isLessThan(300_000);
        expect("CONFIG SET maxmemory-clients 1mb");
        await().until(() -> info("evicted_clients") == 1);
    }
}
