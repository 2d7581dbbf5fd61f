package dev.cinnabar.server.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DumpTest extends ServerFixture {
    /** A payload, with a checksum worked out bit by bit. */
    private static String sealed(String body, int version) {
        String signed = body + (char) version + '\0';
        long crc = 0;
        for (int at = 0; at < signed.length(); at++) {
            crc ^= signed.charAt(at);
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc & 1) == 0 ? crc >>> 1 : crc >>> 1 ^ 0x95AC9329AC4BC9B5L;
            }
        }
        return signed
                + new String(
                        ByteBuffer.allocate(8).putLong(Long.reverseBytes(crc)).array(), ISO_8859_1);
    }

    private static String bytes(String hex) {
        return new String(
                HexFormat.of()
                        .parseHex(hex.replace("ZIPLIST", "15 15000000 12000000 0400 000161 03f3 020162 03f4 ff")
                                .replace(" ", "")),
                ISO_8859_1);
    }

    private String restore(String body) {
        return client.call("RESTORE", "k", 0, sealed(body, 9), "REPLACE").toString();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 30, 5000})
    void listsOfEveryKindOfElementComeBackAndLeaveNothingInALaterDump(int size) {
        Random random = new Random(size);
        List<String> elements = new ArrayList<>();
        while (elements.size() < size) {
            elements.add(
                    switch (random.nextInt(8)) {
                        case 0, 1, 2 -> String.valueOf(random.nextLong() >> random.nextInt(64));
                        case 3 ->
                            List.of("-9223372036854775808", "007", "-0", "").get(random.nextInt(4));
                        case 4 -> "ab".repeat(random.nextInt(200));
                        default -> "abcdefghijklmnopqrstuvwxyz".substring(random.nextInt(26));
                    });
        }
        List<String> push = new ArrayList<>(List.of("RPUSH", "list"));
        push.addAll(elements);
        client.call(push.toArray());

        String payload = client.call("DUMP", "list").text();
        assertThat(payload)
                .isEqualTo(sealed(payload.substring(0, payload.length() - 10), payload.charAt(payload.length() - 10)));
        client.call("RESTORE", "copy", 0, payload);
        assertThat(client.call("LRANGE", "copy", 0, -1).texts()).isEqualTo(elements);
        client.run("SET short x");
        assertThat(client.call("DUMP", "short").text())
                .isEqualTo(sealed(bytes("00 01 78"), payload.charAt(payload.length() - 10)));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0a ZIPLIST | LRANGE k 0 -1 | a 2 b 3",
                "0e 02 ZIPLIST ZIPLIST | LRANGE k 0 -1 | a 2 b 3 a 2 b 3",
                "0c ZIPLIST | ZRANGE k 0 -1 WITHSCORES | a 2 b 3",
                "0d ZIPLIST | HGETALL k | a 2 b 3",
                "09 09 01 0161 02 01 7879 00 ff | HGETALL k | a xy",
                "0b 0c 02000000 02000000 ffff 0700 | SMEMBERS k | -1 7",
                "03 02 0161 fe 0162 03312e35 | ZRANGE k 0 -1 WITHSCORES | b 1.5 a inf",
                "12 01 01 026869 | LRANGE k 0 -1 | hi",
                "01 03 c0ff c10080 c3 04 06 0061 6000 | LRANGE k 0 -1 | -1 -32768 aaaaaa"
            })
    void readsOlderEncodings(String hex, String command, String expected) {
        assertThat(restore(bytes(hex))).isEqualTo("+OK");
        assertThat(client.call((Object[]) command.split(" ", -1)).texts()).containsExactly(expected.split(" ", -1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "02 02 0161 0161",
                "04 02 0161 00 0161 00",
                "02 00",
                "03 03 0161 0131 0161 0132 0162 0130",
                "05 01 0161 000000000000f87f",
                "00 0161 00",
                "00 807fff0000",
                "02 807fffffff 0161",
                "00 c3 01 807fff0000 00",
                "0b 0c 02000000 02000000 0700 0700"
            })
    void refusesWhatNoServerWritesAndKeepsTheOldValue(String hex) {
        client.run("SET k old");
        assertThat(restore(bytes(hex))).isEqualTo("-ERR Bad data format");
        assertThat(client.run("GET k")).isEqualTo("\"old\"");
    }

    @Test
    void namesATypeThatItCannotHold() {
        assertThat(restore(bytes("07 8145e25238df912c03 00"))).contains("the module type 'ReJSON-RL' is not supported");
        assertThat(restore(bytes("63"))).contains("RDB type 99");
    }

    @Test
    void restoreTakesItsOptions() {
        client.run("SET k v");
        String payload = client.call("DUMP", "k").text();
        assertThat(payload).isEqualTo(sealed("\0\1v", 11));
        assertThat(client.call("RESTORE", "k", 0, payload).text()).startsWith("BUSYKEY");
        assertThat(client.call("RESTORE", "n", 0, payload + "x").text()).contains("checksum are wrong");
        client.call("RESTORE", "n", 5000, payload, "IDLETIME", 70);
        client.call("RESTORE", "k", 1, payload, "ABSTTL", "REPLACE");
        expect("""
                OBJECT IDLETIME n -> :70
                PTTL n -> :5000
                EXISTS k -> :0
                DUMP k -> nil""");
    }

    @Test
    void stringsOfAnyShapeSurviveCompression() {
        Random random = new Random(1);
        for (int round = 0; round < 400; round++) {
            StringBuilder text = new StringBuilder();
            for (int length = random.nextInt(1 << random.nextInt(17)); text.length() < length; ) {
                int from = random.nextInt(text.length() + 1);
                text.append(
                        random.nextInt(10) < round % 10
                                ? text.substring(from, Math.min(text.length(), from + random.nextInt(400)))
                                : "" + (char) random.nextInt(1 + round % 256));
            }
            client.call("SET", "k", text);
            String payload = client.call("DUMP", "k").text();
            client.call("RESTORE", "k", 0, payload, "REPLACE");
            assertThat(client.call("DUMP", "k").text()).isEqualTo(payload);
            assertThat(client.call("GET", "k").text()).isEqualTo(text.toString());
        }
    }

    @Test
    void migrateKeepsTheKeysThatTheTargetRefuses() {
        try (CinnabarServer other = CinnabarServer.builder().password("secret").start();
                RespClient target = new RespClient(other.port())) {
            String migrate = "MIGRATE 127.0.0.1 " + other.port();
            expect(target, "AUTH secret\nSET b taken");
            client.run("MSET a 1 b 2 c 3");
            assertThat(client.run(migrate + " a 0 60000")).contains("NOAUTH");
            assertThat(client.run(migrate + " a 99 60000 AUTH secret")).contains("out of range");
            assertThat(client.run(migrate + "  0 60000 AUTH2 default secret KEYS a b x"))
                    .contains("BUSYKEY");
            expect(migrate + " c 0 60000 COPY AUTH secret -> +OK\nMGET a b c -> [nil, \"2\", \"3\"]");
            expect(target, "MGET a b c -> [\"1\", \"taken\", \"3\"]");
        }
    }

    /** Payloads in every encoding, changed at random under a right checksum, are refused or give a sound value. */
    @Test
    void damagedPayloadsNeverBreakTheServer() {
        List<String> payloads = new ArrayList<>();
        for (String hex : List.of("0e 01 ZIPLIST", "0c ZIPLIST", "09 09 01 0161 02 01 7879 00 ff")) {
            payloads.add(sealed(bytes(hex), 9));
        }
        collect(client, new Writes(1).withFieldExpiry().withBloomFilters(), payloads);
        for (Peer peer :
                Stream.of(Peer.VALKEY, Peer.REDIS).filter(Peer::isAvailable).toList()) {
            try (ServerProcess other = peer.start("--rdbcompression", "no");
                    RespClient theirs = other.connect()) {
                collect(theirs, new Writes(2).withFieldExpiry(), payloads);
            }
        }
        client.run("FLUSHALL");
        Random random = new Random(Long.getLong("seed", 1));
        for (int round = 0; round < Integer.getInteger("payloads", 8000); round++) {
            String payload = payloads.get(random.nextInt(payloads.size()));
            StringBuilder body = new StringBuilder(payload.substring(0, payload.length() - 10));
            for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
                int at = random.nextInt(random.nextBoolean() ? body.length() : Math.min(body.length(), 48));
                body.setCharAt(at, (char) (random.nextBoolean() ? random.nextInt(256) : (body.charAt(at) + 1) & 0xFF));
            }
            String damaged = sealed(body.toString(), payload.charAt(payload.length() - 10));
            String reply = client.call("RESTORE", "k", 0, damaged, "REPLACE").toString();
            if (reply.equals("+OK")) {
                RespClient.Reply again = client.call("DUMP", "k");
                assertThat(
                                again.type() == '_'
                                        ? "+OK"
                                        : client.call("RESTORE", "k", 0, again.text(), "REPLACE")
                                                .toString())
                        .as(() -> HexFormat.of().formatHex(damaged.getBytes(ISO_8859_1)))
                        .isEqualTo("+OK");
            } else {
                assertThat(reply).as("round " + round).startsWith("-ERR Bad data format");
            }
        }
    }

    private static void collect(RespClient from, Writes writes, List<String> payloads) {
        for (int round = 0; round < 4; round++) {
            writes.applyTo(from, 150);
            from.call("KEYS", "*").texts().stream()
                    .sorted() // or each run would damage other payloads
                    .map(key -> from.call("DUMP", key).text())
                    .filter(payload -> payload.length() < 2000)
                    .forEach(payloads::add);
        }
    }
}
