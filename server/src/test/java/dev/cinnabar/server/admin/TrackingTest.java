package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TrackingTest extends ServerFixture {
    private final RespClient cache = connect();

    @Test
    void aReadKeyIsInvalidatedOnceAlsoIfAScriptReadIt() {
        expect(cache, "HELLO 3\nCLIENT TRACKING ON\nGET a\nEVAL redis.call('get','b') 1 c");
        expect("MSET a 1 b 1 c 1\nMSET a 2 b 2");
        assertThat(invalidations()).containsExactly("[\"a\"]", "[\"b\"]");
    }

    @Test
    void aKeyIsInvalidatedWhenItExpiresUnasked() {
        expect(cache, "HELLO 3\nSET offer 5 EX 60\nCLIENT TRACKING ON\nGET offer");
        clock.advance(Duration.ofSeconds(61));
        assertThat(cache.read().items().get(1)).hasToString("[\"offer\"]");
    }

    @Test
    void cachingAppliesToTheNextRequestOrTransactionOnly() {
        expect(
                cache,
                "HELLO 3\nCLIENT TRACKING ON OPTOUT\nCLIENT CACHING NO\nMULTI\nGET a\nGET b\nEXEC\nGET c\nCLIENT CACHING NO");
        expect(cache, "GET -> -ERR wrong number of arguments for 'get' command\nGET d");
        expect("MSET a 1 b 1 c 1 d 1");
        assertThat(invalidations()).containsExactly("[\"c\"]", "[\"d\"]");
    }

    @Test
    void broadcastsFollowPrefixesAndSkipOwnWritesButNotExpiry() {
        expect(cache, "HELLO 3\nCLIENT TRACKING ON BCAST PREFIX user: PREFIX u2 NOLOOP\nSET user:own 1 PX 10");
        expect("MSET user:1 a user:2 b u c order:1 d");
        assertThat(invalidations()).containsExactly("[\"user:1\", \"user:2\"]");
        assertThat(cache.run("CLIENT TRACKING ON BCAST PREFIX user:1")).startsWith("-ERR Prefix 'user:1' overlaps");

        clock.advance(Duration.ofSeconds(1));
        cache.send("GET", "user:own");
        assertThat(List.of(cache.read(), cache.read()))
                .anyMatch(reply -> reply.toString().contains("user:own"));
    }

    @Test
    void aResp2ClientRedirectsToASubscriber() {
        expect(cache, "SUBSCRIBE __redis__:invalidate");
        expect("CLIENT TRACKING ON REDIRECT 2\nCLIENT GETREDIR -> :2\nGET a\nSET a 1");
        assertThat(cache.read()).hasToString("[\"message\", \"__redis__:invalidate\", [\"a\"]]");
    }

    @Test
    void flushingOrSwappingInvalidatesEverythingOnce() {
        expect(cache, "HELLO 3\nCLIENT TRACKING ON");
        expect("FLUSHALL\nSWAPDB 0 1");
        assertThat(invalidations()).hasSize(2).noneMatch(keys -> keys.startsWith("["));
    }

    @Test
    void aFullTableInvalidatesItsOldestKeys() {
        expect(cache, "HELLO 3\nCLIENT TRACKING ON\nCONFIG SET tracking-table-max-keys 2\nMGET a b c d");
        assertThat(invalidations()).containsExactly("[\"a\"]", "[\"b\"]");
        assertThat(client.run("INFO stats")).contains("tracking_total_keys:2");
    }

    /** The keys of the messages that come before the answer to a PING. */
    private List<String> invalidations() {
        cache.send("PING");
        return Stream.generate(cache::read)
                .takeWhile(reply -> reply.type() == '>')
                .map(push -> push.items().get(1).toString())
                .toList();
    }
}
