package dev.cinnabar.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** DUMP and RESTORE of streams and of hashes with expiring fields, between this server and the real ones. */
class StreamAndFieldDumpTest extends ServerFixture {
    private static final int FOOTER_BYTES = 10;

    private final Engine engine = new Engine(clock, true);
    private final Rdb rdb = new Rdb(engine.config(), engine.keyspace());

    @Test
    void streamsAndHashesGoToValkeyAndBack() {
        presentValkey();
        try (var valkey = ServerProcess.valkey();
                var theirs = valkey.connect()) {
            for (var sender : List.of(client, theirs)) {
                var receiver = sender == client ? theirs : client;
                expect(sender, "FLUSHALL");
                fillStream(sender, 250);
                fillHash(sender, 20);
                move("s", sender, receiver);
                move("h", sender, receiver);
                assertThat(stream(receiver)).isEqualTo(stream(sender));
                assertThat(hash(receiver, 20)).isEqualTo(hash(sender, 20));
            }
        }
    }

    @Test
    void whatRedisDumpsIsRestored() {
        try (var redis = ServerProcess.redis();
                var theirs = redis.connect()) {
            for (int fields : new int[] {5, 700}) { // Redis has one form for small hashes and one for large
                fillHash(theirs, fields);
                move("h", theirs, client);
                assertThat(hash(client, fields)).isEqualTo(hash(theirs, fields));
            }
            fillStream(theirs, 250);
            move("s", theirs, client);
            String before = stream(theirs);
            move("s", client, theirs);
            assertThat(stream(theirs)).isEqualTo(before);
        }
    }

    @Test
    void aDamagedPayloadIsRefusedOrGivesAValueThatWorks() {
        expect("CONFIG SET rdbcompression no\nCONFIG SET stream-node-max-entries 3");
        fillStream(client, 9);
        fillHash(client, 3);
        var random = new Random(5);
        int refused = 0;
        for (var key : List.of("s", "h")) {
            byte[] sound = client.call("DUMP", key).text().getBytes(ISO_8859_1);
            for (int i = 0; i < 1500; i++) {
                var reply = client.call("RESTORE", "x", 0, damaged(sound, random), "REPLACE");
                if (reply.isError()) {
                    assertThat(reply.text()).startsWith("ERR").doesNotContain("internal", "checksum");
                    refused++;
                } else {
                    var again = client.call("DUMP", "x");
                    assertThat(again.isError()).isFalse();
                    assertThat(client.run("XINFO STREAM x FULL") + client.run("HGETALL x"))
                            .doesNotContain("internal");
                }
            }
        }
        assertThat(refused).isBetween(100, 2900);
    }

    /** Changes a byte or two, and seals the payload again so that the checksum does not catch it. */
    private String damaged(byte[] sound, Random random) {
        byte[] body = Arrays.copyOf(sound, sound.length - FOOTER_BYTES);
        for (int left = 1 + random.nextInt(2); left > 0; left--) {
            body[1 + random.nextInt(body.length - 1)] = (byte) random.nextInt(random.nextBoolean() ? 4 : 256);
        }
        var out = rdb.newOutput();
        out.writeRaw(new Bytes(body));
        return new String(Rdb.seal(out, sound[body.length]).toArray(), ISO_8859_1);
    }

    private static void move(String key, RespClient from, RespClient to) {
        assertThat(to.call("RESTORE", key, 0, from.call("DUMP", key).text(), "REPLACE"))
                .hasToString("+OK");
    }

    private static void fillStream(RespClient on, int entries) {
        for (int i = 1; i <= entries; i++) {
            String id = i * 1000L * i + "-" + (i % 3 == 0 ? "18446744073709551615" : i);
            on.call(
                    "XADD",
                    "s",
                    id,
                    i % 7 == 0 ? "other" : "n",
                    i * -77,
                    "text",
                    "x".repeat(i % 50 == 0 ? 5000 : i % 9));
        }
        expect(on, """
                XGROUP CREATE s workers 0
                XGROUP CREATE s idle $ ENTRIESREAD 3
                XREADGROUP GROUP workers bob COUNT 3 STREAMS s >
                XREADGROUP GROUP workers ann COUNT 4 STREAMS s >
                XCLAIM s workers bob 0 25000-5 RETRYCOUNT 70000
                XGROUP CREATECONSUMER s workers nobody
                XDEL s 1000-1 16000-4
                """);
    }

    private static void fillHash(RespClient on, int fields) {
        expect(on, "HSET h plain 1");
        for (int i = 0; i < fields; i++) {
            on.call("HSETEX", "h", "PXAT", 4_000_000_000_000L + i, "FIELDS", 1, "f" + i, i);
        }
    }

    private static String stream(RespClient on) {
        return on.run("XINFO STREAM s FULL COUNT 0").replaceAll("\"radix-tree-\\w+\", :\\d+", "");
    }

    private static List<String> hash(RespClient on, int fields) {
        var found = new ArrayList<>(List.of(on.run("HLEN h"), on.run("HTTL h FIELDS 1 plain")));
        for (int i = 0; i < fields; i++) {
            found.add(on.run("HGET h f" + i) + on.run("HPEXPIRETIME h FIELDS 1 f" + i));
        }
        return found;
    }
}
