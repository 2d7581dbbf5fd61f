package dev.cinnabar.server;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExpiryTest extends ServerFixture {
    @Test
    void aKeyLivesThroughItsLastMillisecond() {
        expect("SET code 4711 EX 30");
        clock.advance(Duration.ofSeconds(29));
        expect("TTL code -> :1\nTIME -> [\"1800000029\", \"0\"]");
        clock.advance(Duration.ofSeconds(1));
        expect("GET code -> \"4711\"");
        clock.advance(Duration.ofMillis(1));
        expect("GET code -> nil\nTTL code -> :-2");
    }

    @Test
    void editingKeepsTheDeadlineAndReplacingDropsIt() {
        expect("""
                SET hits 1 EX 100
                INCR hits
                INCRBYFLOAT hits 0.5
                SETRANGE hits 20000 x
                APPEND hits y
                TTL hits -> :100
                GETSET hits 0
                TTL hits -> :-1
                SADD tags red
                SET out x EX 100
                SDIFFSTORE out tags absent
                TTL out -> :-1
                EXPIRE out 100
                ZUNIONSTORE out 1 tags
                TTL out -> :-1
                """);
    }

    @Test
    void renameMovesTheSourcesDeadlineOnly() {
        expect("""
                SET draft x PX 1234
                RENAME draft final
                PTTL final -> :1234
                SET plain v
                RENAME plain final
                PTTL final -> :-1
                """);
    }

    @Test
    void aWriteToAnExpiredKeyStartsAfresh() {
        expect("SADD seen old\nPEXPIRE seen 30\nSET lease old PX 30");
        clock.advance(Duration.ofSeconds(1));
        expect("""
                SADD seen new -> :1
                SMEMBERS seen -> ["new"]
                TTL seen -> :-1
                RPUSH lease new -> :1
                """);
    }

    @Test
    void keysThatNobodyReadsExpireAndAreAnnounced() {
        expect(
                "CONFIG SET notify-keyspace-events Exg\nCONFIG GET notify-keyspace-events -> [\"notify-keyspace-events\", \"gxE\"]");
        var listener = connect();
        listener.run("SUBSCRIBE __keyevent@0__:expired");
        for (int i = 0; i < 30_000; i++) {
            client.send("SET", "key:" + i, "v", "EX", i == 7 ? 5 : i % 2 == 0 ? 50 : 5000);
        }
        IntStream.range(0, 30_000).forEach(i -> client.read());
        clock.advance(Duration.ofSeconds(6));
        assertThat(listener.read().texts()).containsExactly("message", "__keyevent@0__:expired", "key:7");
        clock.advance(Duration.ofSeconds(60));
        await("half of the keys to expire", () -> client.run("DBSIZE").equals(":14999"));
    }

    @Test
    void anExpiryAddsOnlyItsOwnBytesToALargeString() {
        client.call("SET", "page", "x".repeat(100_000));
        long before = client.call("MEMORY", "USAGE", "page").number();
        client.run("EXPIRE page 60");
        assertThat(client.call("MEMORY", "USAGE", "page").number()).isLessThan(before + 16);
    }
}
