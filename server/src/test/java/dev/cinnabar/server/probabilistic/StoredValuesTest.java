package dev.cinnabar.server.probabilistic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StoredValuesTest extends ServerFixture {
    private enum Kind {
        BLOOM("BF.RESERVE @ 0.01 #", "BF.MADD @", "BF.INFO @"),
        SEEDED_BLOOM("BF.INSERT @ CAPACITY # SEED " + "s".repeat(32), "BF.MADD @", "BF.INFO @ MAXSCALEDCAPACITY"),
        CUCKOO("CF.RESERVE @ #", "CF.INSERT @ ITEMS", "CF.DEL @ 1"),
        COUNT_MIN("CMS.INITBYDIM @ # 2", "CMS.INCRBY @", "CMS.MERGE @ 1 @"),
        TOP_K("TOPK.RESERVE @ 3 # 2 0.9", "TOPK.ADD @", "TOPK.LIST @"),
        T_DIGEST("TDIGEST.CREATE @ COMPRESSION #", "TDIGEST.ADD @", "TDIGEST.QUANTILE @ 0.3 0.5");

        final String create;
        final String add;
        final String use;

        Kind(String create, String add, String use) {
            this.create = create;
            this.add = add;
            this.use = use;
        }
    }

    private void create(RespClient on, Kind kind, String key, int size) {
        expect(on, kind.create.replace("@", key).replace("#", "" + size));
    }

    private static String add(RespClient on, Kind kind, String key, int from, int to) {
        Stream<String> start = Arrays.stream(kind.add.replace("@", key).split(" "));
        return on.call(Stream.concat(start, IntStream.range(from, to).boxed()).toArray())
                .toString();
    }

    /** The small size is kept beside its key, and the large one in pages. Queries and chance must not part a value from its copies. */
    @ParameterizedTest
    @EnumSource
    void copiesAreIndependentAndGoOnAlike(Kind kind) {
        for (int size : new int[] {20, 100_000}) {
            expect("FLUSHALL");
            create(client, kind, "a", size);
            add(client, kind, "a", 0, 100);
            String before = client.call("DUMP", "a").text();
            client.call("RESTORE", "restored", 0, before);
            expect("COPY a copied");
            for (String key : List.of("a", "restored", "copied")) {
                assertThat(client.call("DUMP", key).text()).isEqualTo(before);
                for (int from = 100; from < 300; from += 20) {
                    add(client, kind, key, from, from + 20);
                    if (kind == Kind.T_DIGEST && key.equals("a")) {
                        expect("TDIGEST.CDF a 7");
                    }
                }
            }
            assertThat(client.call("DEBUG", "DIGEST-VALUE", "a", "restored", "copied").texts().stream()
                            .distinct())
                    .hasSize(1);
            assertThat(client.call("DUMP", "a").text()).isNotEqualTo(before);
        }
    }

    @Override
    protected CinnabarServer.Builder builder() {
        return CinnabarServer.builder().option("enable-debug-command", "yes");
    }

    @Test
    void aSnapshotShowsItsOwnInstant(@TempDir Path folder) {
        try (var saving = builder()
                .dir(folder)
                .option("appendonly", "no")
                .option("save", "")
                .start()) {
            String before;
            try (var writer = new RespClient(saving.port())) {
                for (Kind kind : Kind.values()) {
                    create(writer, kind, kind.name(), 100_000);
                    add(writer, kind, kind.name(), 0, 5000);
                }
                before = writer.run("DEBUG DIGEST");
                expect(writer, "CONFIG SET rdb-key-save-delay 100000000\nBGSAVE");
                for (Kind kind : Kind.values()) {
                    add(writer, kind, kind.name(), 5000, 10_000);
                }
                expect(writer, "CONFIG SET rdb-key-save-delay 0");
                Contents.awaitIdle(writer);
            }
            saving.restart();
            try (var reader = new RespClient(saving.port())) {
                assertThat(reader.run("DEBUG DIGEST")).isEqualTo(before);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedPayloadIsRefusedOrGivesAValueThatWorksAndLoadsAgain(Kind kind) {
        create(client, kind, "a", 4);
        add(client, kind, "a", 0, 10);
        var engine = new Engine(clock, true);
        var rdb = new Rdb(engine.config(), engine.keyspace());
        var random = new Random(1);
        byte[] payload = client.call("DUMP", "a").text().getBytes(ISO_8859_1);
        for (int round = 0; round < 300; round++) {
            byte[] body = Arrays.copyOf(payload, payload.length - 10);
            body[10 + random.nextInt(body.length - 10)] = (byte) random.nextInt();
            var out = rdb.newOutput();
            out.writeRaw(new Bytes(body));
            var reply =
                    client.call("RESTORE", "b", 0, new String(Rdb.seal(out, 11).toArray(), ISO_8859_1), "REPLACE");
            if (reply.isError()) {
                assertThat(reply.text()).contains("Bad data format");
            } else {
                assertWorks(kind);
            }
        }
    }

    private void assertWorks(Kind kind) {
        assertThat(add(client, kind, "b", 0, 4) + client.run(kind.use.replace("@", "b")))
                .doesNotContain("internal");
        assertThat(client.call("RESTORE", "b", 0, client.call("DUMP", "b").text(), "REPLACE")
                        .toString())
                .isEqualTo("+OK");
    }

    @ParameterizedTest
    @EnumSource(names = {"BLOOM", "SEEDED_BLOOM", "CUCKOO"})
    void chunksRebuildAFilterAndADamagedDescriptionDoesNoHarm(Kind kind) {
        String family = kind.add.substring(0, 3);
        create(client, kind, "a", 8);
        add(client, kind, "a", 0, 30);
        for (var chunk = client.call(family + "SCANDUMP", "a", 0).items();
                chunk.get(0).number() != 0;
                chunk = client.call(family + "SCANDUMP", "a", chunk.get(0).number())
                        .items()) {
            assertThat(client.call(
                                    family + "LOADCHUNK",
                                    "b",
                                    chunk.get(0).number(),
                                    chunk.get(1).text())
                            .toString())
                    .isEqualTo("+OK");
        }
        assertThat(client.run("DUMP b")).isEqualTo(client.run("DUMP a"));

        String description = client.call(family + "SCANDUMP", "a", 0).texts().get(1);
        var random = new Random(1);
        for (int round = 0; round < 300; round++) {
            char[] damaged = description.toCharArray();
            damaged[random.nextInt(damaged.length)] = (char) random.nextInt(256);
            expect("DEL b");
            var reply = client.call(family + "LOADCHUNK", "b", 1, new String(damaged));
            assertThat(reply.text()).doesNotContain("internal");
            if (!reply.isError()) {
                assertWorks(kind);
            }
        }
    }
}
