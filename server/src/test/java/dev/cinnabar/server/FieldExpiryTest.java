package dev.cinnabar.server;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FieldExpiryTest extends ServerFixture {
    @Test
    void aFieldLivesThroughItsLastMillisecondAndTheKeyGoesWithItsLastField() {
        expect("""
                HSETEX h PX 100 FIELDS 1 a 1
                HSETEX h PX 200 FIELDS 1 b 2
                """);
        clock.advance(Duration.ofMillis(100));
        expect("HGET h a -> \"1\"");
        clock.advance(Duration.ofMillis(1));
        assertThat(client.call("HGETALL", "h").texts()).containsExactly("b", "2");
        clock.advance(Duration.ofMillis(100));
        assertThat(client.call("EXISTS", "h").number()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 3000})
    void fieldsThatNobodyAsksForExpireEvenAfterTheKeyMovedOrWasCopied(int fields) {
        var subscriber = connect();
        subscriber.call("SUBSCRIBE", "__keyevent@1__:hexpired");
        fill("h", fields, 50);
        expect("""
                CONFIG SET notify-keyspace-events Eh
                COPY h copy
                RENAME h renamed
                MOVE renamed 1
                """);
        assertThat(client.run("INFO keyspace")).containsPattern("db1:.*subexpiry=1");
        clock.advance(Duration.ofSeconds(1));

        assertThat(subscriber.read().texts()).endsWith("renamed");
        await("the keys to go", () -> !client.run("INFO keyspace").contains("keys="));
        assertThat(client.run("INFO stats")).contains("expired_subkeys:" + 2 * fields);
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 500})
    void aReplicaHidesExpiredFieldsThatAreStillStored(int fields) {
        expect("CONFIG SET import-mode yes"); // nothing is removed in the background, as on a replica
        fill("h", fields, 50);
        expect("HSET h kept 1");
        clock.advance(Duration.ofSeconds(1));

        assertThat(client.call("HGETALL", "h").texts()).containsExactly("kept", "1");
        assertThat(client.call("HRANDFIELD", "h", -3).texts()).containsExactly("kept", "kept", "kept");
        assertThat(client.call("HRANDFIELD", "h", 3).texts()).containsExactly("kept");
        assertThat(client.call("HSCAN", "h", 0, "COUNT", 9999).items().get(1).texts())
                .containsExactly("kept", "1");
        assertThat(client.call("HEXISTS", "h", "f1").number()).isZero();
        assertThat(client.call("HDEL", "h", "f1").number()).isZero();
        assertThat(client.call("HINCRBY", "h", "f2", 1).number()).isOne();
        assertThat(client.call("HSETNX", "h", "f3", "new").number()).isOne();
        assertThat(client.call("HTTL", "h", "FIELDS", 3, "f1", "f2", "f3").texts())
                .containsExactly("-2", "-1", "-1");

        expect("CONFIG SET import-mode no");
        assertThat(client.call("HLEN", "h").number()).isEqualTo(3);
    }

    @Test
    void aSmallHashStaysSmallAndKeepsItsDeadlinesAsItGrows() {
        expect("HSET h token " + "t".repeat(100) + " user 7\nHPEXPIRE h 50 FIELDS 1 token\nPEXPIRE h 9000");
        assertThat(client.call("MEMORY", "USAGE", "h").number()).isLessThan(200);
        expect("COPY h many\nCOPY h long\nHSET long user " + "u".repeat(5000));
        fill("many", 40, 70);
        for (String key : List.of("h", "many", "long")) {
            expect("HPTTL " + key + " FIELDS 2 token user -> [:50, :-1]\nPTTL " + key + " -> :9000");
        }
        assertThat(client.run("INFO keyspace")).contains("subexpiry=3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEL h", "SET h v", "HSET h f0 1", "HPERSIST h FIELDS 1 f0", "HDEL h f0", "RENAME other h"})
    void aHashThatLosesItsLastDeadlineIsNoLongerWatched(String command) {
        for (int limit : new int[] {512, 0}) {
            expect("FLUSHALL\nCONFIG SET hash-max-listpack-entries " + limit + "\nHSET other a 1\nHSET h a 1");
            fill("h", 1, 50);
            expect(command);
            assertThat(client.run("INFO keyspace")).contains("subexpiry=0");
        }
    }

    @Test
    void noCommandWaitsForAMassOfFieldsToBeRemoved() {
        fill("h", 50_000, 50);
        expect("HSET h kept 1\nCONFIG SET import-mode yes");
        clock.advance(Duration.ofSeconds(1));
        expect("MULTI\nCONFIG SET import-mode no\nHLEN h\nHGETALL h\nHRANDFIELD h");
        var replies = client.call("EXEC").items();
        assertThat(replies.get(1).number()).isEqualTo(1);
        assertThat(replies.get(2).texts()).containsExactly("kept", "1");
        assertThat(replies.get(3).text()).isEqualTo("kept");
        await("the fields to go", () -> client.run("INFO stats").contains("expired_subkeys:50000"));
    }

    private void fill(String key, int fields, int millis) {
        var words = new ArrayList<Object>(List.of("HSETEX", key, "PX", millis, "FIELDS", fields));
        IntStream.range(0, fields).forEach(i -> Collections.addAll(words, "f" + i, 10));
        assertThat(client.call(words.toArray()).number()).isOne();
    }
}
