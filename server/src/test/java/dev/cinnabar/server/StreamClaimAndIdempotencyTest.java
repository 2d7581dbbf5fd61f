package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamClaimAndIdempotencyTest extends ServerFixture {
    private static final String FILL = """
            XADD s 1 f a
            XADD s 2 f b
            XADD s 3 f c
            XGROUP CREATE s g 0
            """;

    private static String entries(RespClient.Reply reply) {
        return reply.items().get(0).items().get(1).items().stream()
                .map(entry -> entry.texts().get(0) + " idle " + entry.texts().get(2) + " after "
                        + entry.texts().get(3))
                .toList()
                .toString();
    }

    private String info(String field) {
        var fields = client.call("XINFO", "STREAM", "s").texts();
        return fields.get(fields.indexOf(field) + 1);
    }

    @Test
    void claimGivesWhatWasHandedBackThenTheLongestIdleThenTheNew() {
        expect(FILL + "XREADGROUP GROUP g ann STREAMS s >\nXADD s 4 f d\nXCLAIM s g ann 0 2 IDLE 500 JUSTID");
        expect("XNACK s g SILENT IDS 1 3 -> :1");
        clock.advance(Duration.ofMillis(100));
        assertThat(entries(client.call("XREADGROUP", "GROUP", "g", "bob", "CLAIM", 100, "STREAMS", "s", ">")))
                .isEqualTo(
                        "[3-0 idle 1800000000100 after 0, 2-0 idle 600 after 1, 1-0 idle 100 after 1, 4-0 idle 0 after 0]");
        assertThat(entries(client.call("XREADGROUP", "GROUP", "g", "cy", "CLAIM", 0, "STREAMS", "s", ">")))
                .isEqualTo("[3-0 idle 0 after 1, 2-0 idle 0 after 2, 1-0 idle 0 after 2, 4-0 idle 0 after 1]");
    }

    @Test
    void aBlockedClaimWakesWhenAnEntryBecomesIdleOrIsHandedBack() {
        expect(FILL + "XGROUP SETID s g $");
        var waiter = blockedOn("XREADGROUP GROUP g bob BLOCK 0 CLAIM 1000 STREAMS s >");
        expect("XCLAIM s g ann 0 1 FORCE JUSTID");
        clock.advance(Duration.ofSeconds(1));
        assertThat(entries(waiter.read())).isEqualTo("[1-0 idle 1000 after 1]");

        waiter = blockedOn("XREADGROUP GROUP g cy BLOCK 0 CLAIM 1000 STREAMS s >");
        expect("XNACK s g FAIL IDS 1 1 -> :1");
        assertThat(entries(waiter.read())).startsWith("[1-0");

        waiter = blockedOn("XREADGROUP GROUP g cy BLOCK 500 CLAIM 1000 STREAMS s >");
        clock.advance(Duration.ofSeconds(2));
        assertThat(waiter.read().items()).isEmpty();
    }

    @Test
    void aBlockedClaimDoesNotWriteDuringAPause() {
        expect(FILL + "XREADGROUP GROUP g ann STREAMS s >");
        var waiter = blockedOn("XREADGROUP GROUP g bob BLOCK 0 COUNT 1 CLAIM 1000 STREAMS s >");
        expect("CLIENT PAUSE 100000 WRITE");
        clock.advance(Duration.ofSeconds(1));
        expect("PING\nPING\nXPENDING s g - + 9 bob -> []\nCLIENT UNPAUSE");
        clock.advance(Duration.ofSeconds(1));
        assertThat(entries(waiter.read())).isEqualTo("[1-0 idle 2000 after 1]");
    }

    @Test
    void aMessageIsRememberedForTheDurationAndItsMemoryComesBack() {
        expect("XADD s IDMP ann m * f v -> \"1800000000000-0\"");
        long one = client.call("MEMORY", "USAGE", "s").number();
        clock.advance(Duration.ofMillis(99_999));
        expect("XADD s IDMP ann m * f v -> \"1800000000000-0\"\nXLEN s -> :1");
        assertThat(info("iids-tracked") + info("iids-duplicates")).isEqualTo("11");
        clock.advance(Duration.ofMillis(1));
        assertThat(info("iids-tracked") + info("pids-tracked")).isEqualTo("00");
        for (int i = 0; i < 500; i++) {
            expect("XADD s IDMP producer" + i + " m MAXLEN 1 * f v");
            clock.advance(Duration.ofSeconds(60));
        }
        assertThat(client.call("MEMORY", "USAGE", "s").number()).isLessThan(one + 5000);
    }

    @ParameterizedTest
    @CsvSource({"yes, 2-0, 1", "no, '', 3"})
    void theLastEntryAndTheLagFollowTheDialect(String redis, String last, String lag) {
        expect("CONFIG SET extended-redis-compatibility " + redis + "\n" + FILL + "COPY s t\nXDEL t 3");
        assertThat(client.run("XREAD STREAMS t +").replaceFirst(".*?(\\d-0|$).*", "$1"))
                .isEqualTo(last);
        expect("XREADGROUP GROUP g ann COUNT 1 STREAMS s >\nXADD s MAXLEN 1 4 f d");
        assertThat(client.call("XINFO", "GROUPS", "s").items().get(0).texts()).endsWith("lag", lag);
    }
}
