package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class StreamTest extends ServerFixture {
    @Test
    void automaticIdsFollowTheClockAndNeverGoBack() {
        expect("""
                XADD s * a 1 -> "1800000000000-0"
                XADD s * a 2 -> "1800000000000-1"
                XADD s 1900000000000-18446744073709551615 a 3
                XADD s * a 4 -> "1900000000001-0"
                """);
    }

    @Test
    void aGroupWaitsOnAnEmptyStreamButNotOnAMissingOne() {
        assertThat(client.run("XREADGROUP GROUP g c BLOCK 0 STREAMS s >")).startsWith("-NOGROUP");
        expect("XGROUP CREATE s g $ MKSTREAM");
        var first = blockedOn("XREADGROUP GROUP g c1 BLOCK 0 STREAMS s >");
        var second = blockedOn("XREADGROUP GROUP g c2 BLOCK 0 STREAMS s >");
        var follower = blockedOn("XREAD BLOCK 0 STREAMS s $");

        expect("XADD s 5-1 sku 9");
        assertThat(first.read().toString())
                .contains("5-1")
                .isEqualTo(follower.read().toString());
        awaitBlockedClients(1);
        expect("XGROUP DESTROY s g");
        assertThat(second.read().toString()).startsWith("-NOGROUP");
    }

    @Test
    void onlyEntriesIdleLongEnoughAreClaimedAndTheCursorEnds() {
        expect("""
                XADD s 1-0 n 1
                XADD s 2-0 n 2
                XADD s 3-0 n 3
                XGROUP CREATE s g 0
                XREADGROUP GROUP g slow STREAMS s >
                """);
        clock.advance(Duration.ofSeconds(5));
        assertThat(claim(5001, "0-0")).containsExactly("0-0");
        assertThat(claim(5000, "0-0")).containsExactly("3-0", "1-0", "2-0");
        assertThat(claim(5000, "3-0")).containsExactly("0-0", "3-0");
        clock.advance(Duration.ofMillis(7));
        assertThat(client.call("XPENDING", "s", "g", "IDLE", 7, "-", "+", 1, "fast")
                        .items()
                        .get(0)
                        .texts())
                .containsExactly("1-0", "fast", "7", "1");
    }

    @Test
    void acknowledgingDoesNotAbortATransactionThatWatchesTheStream() {
        expect("""
                XADD s 1-0 n 1
                XGROUP CREATE s g 0
                WATCH s
                """);
        expect(connect(), """
                XREADGROUP GROUP g c STREAMS s >
                XACK s g 1-0
                """);
        expect("MULTI\nXLEN s");
        assertThat(client.call("EXEC").texts()).containsExactly("1");
    }

    @Test
    void aCopyAndItsOriginalGoTheirOwnWays() {
        expect("""
                XADD s 1-0 n 1
                XADD s 2-0 n 2
                XGROUP CREATE s g 0
                XREADGROUP GROUP g c STREAMS s >
                COPY s t
                XADD s 3-0 n 3
                XADD t 4-0 n 4
                XDEL t 2-0
                XACK s g 2-0
                """);
        assertThat(ids("s")).containsExactly("1-0", "2-0", "3-0");
        assertThat(ids("t")).containsExactly("1-0", "4-0");
        assertThat(client.call("XPENDING", "t", "g").items().get(0).number()).isEqualTo(2);
    }

    private List<String> ids(String key) {
        return client.call("XRANGE", key, "-", "+").items().stream()
                .map(entry -> entry.items().get(0).text())
                .toList();
    }

    /** The cursor, then the IDs claimed. */
    private List<String> claim(int minIdleMillis, String start) {
        var reply = client.call("XAUTOCLAIM", "s", "g", "fast", minIdleMillis, start, "COUNT", 2, "JUSTID");
        var found = new ArrayList<>(List.of(reply.items().get(0).text()));
        found.addAll(reply.items().get(1).texts());
        return found;
    }
}
