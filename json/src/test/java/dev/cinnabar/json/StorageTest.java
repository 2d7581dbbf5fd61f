package dev.cinnabar.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StorageTest {
    /** The start of a payload: the code for a module's value, and ReJSON-RL without the last byte, which is its version. */
    private static final String TYPE = "078145e25238df912c";

    @TempDir
    Path folder;

    @Test
    void readsEveryEncodingAndWritesTheOneThatAllRead() {
        try (CinnabarServer server = CinnabarServer.start();
                RespClient client = new RespClient(server.connect())) {
            // DUMP's reply from valkey-json, which keeps numbers as they were typed.
            String fromValkey = TYPE
                    + "03053b7b226e616d65223a225a6fc3ab222c227072696365223a312e35302c22626967223a3145332c2274616773223a5b"
                    + "312c747275652c6e756c6c5d7d005000132cf6038f515fa7";
            assertThat(restore(client, bytes(fromValkey)))
                    .endsWith("\"price\":1.5,\"big\":1000.0,\"tags\":[1,true,null]}");

            assertThat(restore(
                            client,
                            payload("00 0220 0201 024080 050161 024040 0204 0201 0210 050131 0208 0207 0202 050162")))
                    .isEqualTo("{\"a\":[null,true,7,\"b\"]}");
            assertThat(restore(client, payload("02 05025b5d 0201 050169 050166")))
                    .isEqualTo("[]");

            assertThat(restore(client, cbor("a2 6161 85 f6 f5 20 f93e00 1bffffffffffffffff 6162 610a")))
                    .isEqualTo("{\"a\":[null,true,-1,1.5,18446744073709551615],\"b\":\"\\n\"}");
            assertThat(restore(client, cbor("84 d84842ff01 d84041ff d84d4200ff d84748ffffffffffffffff")))
                    .isEqualTo("[[-1,1],[255],[-256],[18446744073709551615]]");
            assertThat(restore(client, cbor("84 d85442cd34 da0001000042c0bf d85544cdcccc3d d85648000000000000f03f")))
                    .isEqualTo("[[0.3],[-1.5],[0.1],[1.0]]");

            client.run("json.set k $ [1]");
            assertThat(client.call("dump", "k").text()).startsWith(bytes(TYPE + "03 05 03") + "[1]\0");
        }
    }

    @Test
    void damagedPayloadsAreRefusedOrGiveValidDocuments() {
        try (CinnabarServer server = CinnabarServer.start();
                RespClient client = new RespClient(server.connect())) {
            assertThat(restore(client, payload("05 0501 31"))).startsWith("ERR");
            assertThat(restore(client, payload("00" + "024040 0201".repeat(5000))))
                    .startsWith("ERR");
            assertThat(restore(client, cbor("d85442007c"))).startsWith("ERR");
            Random random = new Random(6);
            for (int i = 0; i < 500; i++) {
                StringBuilder hex = new StringBuilder("a2616183f6f93e00d85544cdcccc3d616282d84842ff016178");
                hex.setCharAt(random.nextInt(hex.length()), Character.forDigit(random.nextInt(16), 16));
                String json = restore(client, cbor(hex.toString()));
                assertThat(
                                json.startsWith("ERR")
                                        ? "+OK"
                                        : client.call("json.set", "copy", "$", json)
                                                .toString())
                        .isEqualTo("+OK");
            }
        }
    }

    @Test
    void theLogAndAReplicaGetTheChangeAndNotTheDocument() throws IOException {
        try (CinnabarServer primary = CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", "yes")
                        .option("repl-diskless-sync-delay", "0")
                        .start();
                CinnabarServer replica = CinnabarServer.start();
                RespClient client = new RespClient(primary.port());
                RespClient reader = new RespClient(replica.port())) {
            client.call(
                    "json.set", "big", "$", "[" + "{\"n\":0,\"name\":\"a customer's name\"},".repeat(30_000) + "0]");
            reader.call("replicaof", "127.0.0.1", primary.port());
            long before = bytesIn(folder);
            Random random = new Random(7);
            for (int i = 0; i < 500; i++) {
                client.call("json.numincrby", "big", "$[" + random.nextInt(30_000) + "].n", i);
                client.call("json.set", "k" + i % 10, "$", "{\"i\":" + i + "}");
            }
            assertThat(client.run("wait 1 60000")).isEqualTo(":1");
            String all = "json.mget big k0 k9 .";
            String expected = client.run(all);
            assertThat(reader.run(all)).isEqualTo(expected);
            assertThat(bytesIn(folder.resolve("appendonlydir")) - before).isLessThan(100_000);

            primary.restart();
            try (RespClient again = new RespClient(primary.port())) {
                assertThat(again.run(all)).isEqualTo(expected);
            }
        }
    }

    @Test
    void aSnapshotHoldsADocumentAsItWasWhenItBegan() throws IOException {
        String document = "[" + "{\"n\":0,\"name\":\"a customer's name\"},".repeat(30_000) + "0]";
        try (CinnabarServer server = CinnabarServer.builder()
                        .dir(folder)
                        .option("appendonly", "no")
                        .option("save", "")
                        .start();
                RespClient client = new RespClient(server.port())) {
            client.call("json.set", "big", "$", document);
            // In one write, so that the changes come while the snapshot has only begun.
            client.sendRaw("bgsave\r\njson.set big $[29999].n 1\r\njson.arrtrim big $ 20000 -1\r\n");
            assertThat(Stream.generate(client::read).limit(3)).noneMatch(RespClient.Reply::isError);
            while (client.run("info persistence").contains("rdb_bgsave_in_progress:1")) {
                client.run("blpop nothing 0.01");
            }
            server.restart();
            try (RespClient again = new RespClient(server.port())) {

                assertThat(again.call("json.get", "big").text()).isEqualTo(document);
            }
        }
    }

    private static long bytesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    /** The document that a payload gives, or the error. */
    private static String restore(RespClient client, String payload) {
        RespClient.Reply reply = client.call("restore", "k", 0, payload, "replace");
        return reply.isError() ? reply.text() : client.call("json.get", "k").text();
    }

    private static String cbor(String hex) {
        return payload("04 05" + HexFormat.of().toHexDigits((byte) bytes(hex).length()) + hex);
    }

    /** Frames a version and items, and adds the CRC-64 that RESTORE asks for. */
    private static String payload(String hex) {
        String body = bytes(TYPE + hex + "00 0900");
        long crc = 0;
        for (int i = 0; i < body.length(); i++) {
            crc ^= body.charAt(i);
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc >>> 1) ^ (-(crc & 1) & 0x95ac9329ac4bc9b5L);
            }
        }
        return body + bytes(HexFormat.of().toHexDigits(Long.reverseBytes(crc)));
    }

    private static String bytes(String hex) {
        return new String(HexFormat.of().parseHex(hex.replace(" ", "")), ISO_8859_1);
    }
}
