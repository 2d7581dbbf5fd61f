package dev.cinnabar.server.probabilistic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

class BloomFilterTest extends ServerFixture {
    private Jedis jedis() {
        return new Jedis(server.host(), server.port(), 60_000);
    }

    private long countOnes(String command, String key, int from, int to) {
        Object[] words = Stream.concat(
                        Stream.of(command, key), IntStream.range(from, to).boxed())
                .toArray();
        return client.call(words).items().stream()
                .filter(item -> item.number() == 1)
                .count();
    }

    @Test
    void answersAsValkeyBloomDocumentsIt() {
        presentValkey();
        expect("""
                BF.ADD f a -> :1
                BF.MADD f a b -> [:0, :1]
                BF.MEXISTS f a c -> [:1, :0]
                BF.EXISTS none a -> :0
                BF.CARD f -> :2
                TYPE f -> +bloomfltr
                BF.INFO f CAPACITY -> :100
                BF.INFO f ERROR -> "0.01"
                BF.INFO f MAXSCALEDCAPACITY -> :26214300
                BF.INFO f other -> -ERR invalid information value
                BF.INFO none -> -ERR not found
                BF.RESERVE f 0.1 10 -> -ERR item exists
                BF.RESERVE g 1 10 -> -ERR (0 < error rate range < 1)
                BF.RESERVE g 0.1 0 -> -ERR (capacity should be larger than 0)
                BF.RESERVE g 0.1 10 EXPANSION 0 -> -ERR bad expansion
                BF.INSERT g NOCREATE ITEMS a -> -ERR not found
                BF.INSERT g VALIDATESCALETO 101601 EXPANSION 1 -> -ERR provided VALIDATESCALETO causes false positive to degrade to 0
                BF.INSERT g VALIDATESCALETO 101600 EXPANSION 1 -> []
                BF.INSERT h CAPACITY 1 ERROR 1e-9 NONSCALING ITEMS a b c -> [:1, -ERR non scaling filter is full]
                BF.ADD h b -> -ERR non scaling filter is full
                BF.ADD h a -> :0
                GET h -> -WRONGTYPE Operation against a key holding the wrong kind of value""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void growsWithoutForgettingAndKeepsItsErrorRate(String asRedis) {
        expect("CONFIG SET extended-redis-compatibility " + asRedis);
        countOnes("BF.MADD", "f", 0, 20_000);
        assertThat(countOnes("BF.MEXISTS", "f", 0, 20_000)).isEqualTo(20_000);
        assertThat(countOnes("BF.MEXISTS", "f", 20_000, 70_000)).isLessThan(1500);
        assertThat(client.run("BF.INFO f FILTERS")).containsPattern(":8\\b");
        expect("BF.RESERVE fixed 0.01 20000 NONSCALING");
        countOnes("BF.MADD", "fixed", 0, 20_000);
        assertThat(countOnes("BF.MEXISTS", "fixed", 20_000, 70_000)).isBetween(350L, 650L);
    }

    @Test
    void staysWithinItsMemoryLimit() {
        presentValkey();
        expect("""
                BF.RESERVE f 0.01 9223372036854775807 -> -ERR operation exceeds bloom object memory limit
                EXISTS f -> :0
                BF.INSERT f CAPACITY 1 ERROR 1e-9 EXPANSION 4294967295 ITEMS a b -> [:1, -ERR operation exceeds bloom object memory limit]
                BF.CARD f -> :1""");
    }

    @Test
    void aCopyIsIndependent() {
        expect("""
                BF.INSERT f ERROR 1e-9 ITEMS a
                COPY f g
                BF.ADD f b
                BF.ADD g c
                BF.MEXISTS f a b c -> [:1, :1, :0]
                BF.MEXISTS g a b c -> [:1, :0, :1]""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void survivesDumpAndRestoreBitForBit(String asRedis) {
        expect("CONFIG SET extended-redis-compatibility " + asRedis);
        countOnes("BF.MADD", "f", 0, 30_000);
        try (var jedis = jedis()) {
            jedis.restore("g", 0, jedis.dump("f"));
            assertThat(countOnes("BF.MADD", "g", 0, 60_000)).isEqualTo(countOnes("BF.MADD", "f", 0, 60_000));
            assertThat(jedis.dump("g")).isEqualTo(jedis.dump("f"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void comesBackTheSameUnderOtherSettings(String appendOnly, @TempDir Path folder) {
        var builder = CinnabarServer.builder()
                .option("dir", folder.toString())
                .option("appendonly", appendOnly)
                .option("save", "3600", "1")
                .option("bf.bloom-memory-usage-limit", "100");
        try (var durable = builder.start()) {
            String before;
            try (var writer = new RespClient(durable.port())) {
                expect(writer, """
                        CONFIG SET bf.bloom-memory-usage-limit 1mb bf.bloom-capacity 1 bf.bloom-fp-rate 1e-7
                        BF.MADD f a b c d
                        BF.ADD f e
                        BF.RESERVE large 0.01 100000
                        BF.INSERT large ITEMS a
                        CONFIG SET extended-redis-compatibility no
                        BF.RESERVE full 1e-9 1 NONSCALING
                        BF.MADD full a b -> [:1, -ERR non scaling filter is full]""");
                before = dumps(writer);
            }
            durable.restart();
            try (var reader = new RespClient(durable.port())) {
                assertThat(dumps(reader)).isEqualTo(before);
            }
        }
    }

    private static String dumps(RespClient from) {
        return from.run("DUMP f") + from.run("DUMP large") + from.run("DUMP full");
    }

    /** Stored filters depend on the hash and on the layout, so neither may ever change. */
    @Test
    void theStoredFormIsFixed() {
        expect("BF.INSERT f CAPACITY 2 SEED 0123456789abcdef0123456789abcdef ITEMS a b c");
        try (var jedis = jedis()) {
            assertThat(HexFormat.of().formatHex(jedis.dump("f")))
                    .isEqualTo("07817229e76e5a2898010281fc87659e631b827f0202047b14ae47e17a843f0202040000"
                            + "00000000e03f0202020105030f25150506000800140845000b00622da0c40d78cd57");
        }
    }
}
