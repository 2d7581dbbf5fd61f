package dev.cinnabar.server.probabilistic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected replies and the payloads are those of RedisBloom 8.8.0. */
class RedisBloomRepliesTest extends ServerFixture {
    @Test
    void bloomFilters() {
        expect("""
                BF.MADD f a b -> [:1, :1]
                TYPE f -> +MBbloom--
                BF.INFO f -> [+Capacity, :100, +Size, :240, +Number of filters, :1, +Number of items inserted, :2, +Expansion rate, :2]
                BF.INFO f CAPACITY -> [:100]
                BF.DEBUG f -> ["size:2", "bytes:144 bits:1152 hashes:8 hashwidth:64 capacity:100 size:2 ratio:0.005"]
                BF.RESERVE g 0.1 0 -> -ERR capacity must be in the range [1, 1073741824]
                BF.RESERVE g 0.1 10 EXPANSION 2 NONSCALING -> -Nonscaling filters cannot expand
                BF.INSERT g ERROR 2 ITEMS a -> -Bad error rate
                BF.RESERVE g 0.001 2 EXPANSION 0
                BF.MADD g a b c d -> [:1, :1, -ERR non scaling filter is full]
                SET string x
                BF.EXISTS string a -> :0
                HELLO 3
                BF.EXISTS f a -> #t""");
    }

    @Test
    void cuckooFilters() {
        expect("""
                CF.INSERT f ITEMS a a b -> [:1, :1, :1]
                CF.ADDNX f a -> :0
                CF.DEL f a -> :1
                CF.COUNT f a -> :1
                CF.MEXISTS f b z -> [:1, :0]
                CF.DEBUG f -> "bktsize:2 buckets:512 items:2 deletes:1 filters:1 max_iterations:20 expansion:1"
                CF.DEL none a -> -Not found
                CF.RESERVE g 3 -> -Capacity must be in the range [2 * BUCKETSIZE, 1073741824]
                CF.RESERVE g 4 EXPANSION 0
                CF.INSERT g ITEMS a a a b -> [:1, :1, :-1, :-1]
                CF.INSERTNX g ITEMS a c d e f -> [:0, :1, :-1, :-1, :1]
                CF.ADD g a -> -Filter is full
                CONFIG SET cf-max-expansions 2
                CF.INSERT h CAPACITY 4 ITEMS a a a
                CF.ADD h a -> -Maximum expansions reached""");
    }

    @Test
    void countMinSketches() {
        expect("""
                CMS.INITBYPROB p 0.003 0.01
                CMS.INFO p -> [+width, :667, +depth, :7, +count, :0]
                CMS.INITBYDIM m 100 3
                CMS.INITBYDIM n 100 3
                CMS.INCRBY m a 2 b x -> -CMS: Cannot parse number
                CMS.INCRBY m a 2 -> [:2]
                CMS.MERGE n 2 m m WEIGHTS 2 3
                CMS.MERGE n 2 n m
                CMS.MERGE n 1 m WEIGHTS -1 -> -CMS: MERGE overflow
                CMS.MERGE n 1 p -> -CMS: width/depth is not equal
                CMS.QUERY n a b -> [:12, :0]
                CMS.INCRBY m big 9000000000 a 1 -> [-CMS: INCRBY overflow, :3]""");
    }

    @Test
    void topK() {
        expect("""
                TOPK.RESERVE k 3 100 4 1
                TOPK.ADD k a b c d -> [nil, nil, nil, "a"]
                TOPK.ADD k d d a -> [nil, nil, "c"]
                TOPK.LIST k WITHCOUNT -> ["d", :3, "a", :2, "b", :1]
                TOPK.INCRBY k e 10 f 0 -> ["b", nil]
                TOPK.COUNT k a z -> [:2, :0]
                TOPK.QUERY k e b -> [:1, :0]
                TOPK.INFO k -> [+k, :3, +width, :100, +depth, :4, +decay, "1"]""");
    }

    @Test
    void tDigests() {
        expect("""
                TDIGEST.CREATE t
                TDIGEST.QUANTILE t 0.5 -> ["nan"]
                TDIGEST.RANK t 1 -> [:-2]
                TDIGEST.ADD t 1 inf -> -ERR T-Digest: val parameter needs to be a finite number
                TDIGEST.ADD t 1 2 2 3 3 3 4 5 10.5 0.1
                TDIGEST.QUANTILE t 0 0.1 0.5 0.7 0.9 1 -> ["0.1", "1", "3", "4", "10.5", "10.5"]
                TDIGEST.CDF t 0 0.1 1.5 3 11 -> ["0", "0.05", "0.2", "0.55", "1"]
                TDIGEST.RANK t 0 0.1 2 3 7 11 -> [:-1, :0, :3, :5, :9, :10]
                TDIGEST.REVRANK t 0 0.1 2 3 7 11 -> [:10, :9, :7, :4, :1, :-1]
                TDIGEST.BYRANK t 0 4 9 10 -> ["0.1", "3", "10.5", "inf"]
                TDIGEST.BYREVRANK t 0 2 10 -> ["10.5", "4", "-inf"]
                TDIGEST.TRIMMED_MEAN t 0.15 0.75 -> "2.5714285714285716"
                TDIGEST.MERGE t 1 t
                TDIGEST.RANK t 11 -> [:20]
                TDIGEST.RESET t
                TDIGEST.MAX t -> "nan\"""");
    }

    private static final String BLOOM =
            "07813016e5a289bef80402030202020502020202047b14ae47e17a743f020804e9862fb2350e26400240400200050802c42088021005610202"
                    + "0204047b14ae47e17a643f0209044af7d49edef028400240400200050810080402028140200201000c0013032ab954a54d78";
    private static final String CUCKOO =
            "07813016e5a289821404020202020205020002020214020102020504fd00c40c020205040000c4c4000c007c745bd8a0f1ae0e";
    private static final String SKETCH =
            "078108c4a4f9360f100002050202020705c31328010400e005000003e0020e0004a00b20130000000c00cf615ed7b4bd1a8c";
    private static final String TOP =
            "07814e8a4af9360f100002020204020204cdccccccccccec3f05c3184040010000e005000417f53cf203e00212e0070fe005000100"
                    + "0005c31e30010000e00d000417f53cf201201a08181e988bffff000003200b2000000005010005026100000c00991a93f6e3baf682";
    private static final String DIGEST =
            "07814c3212f9360f100004000000000000244004000000000000f03f04000000000000224002404602030200020104000000000000"
                    + "084004000000000000000004000000000000f03f04000000000000044004000000000000224004000000000000f03f0400000000"
                    + "0000f03f04000000000000f03f000c00e910176f16dba8a0";

    private void restore(String key, String hex) {
        assertThat(client.call("RESTORE", key, 0, new String(HexFormat.of().parseHex(hex), ISO_8859_1))
                        .toString())
                .isEqualTo("+OK");
    }

    @Test
    void itsValuesLoadAndEqualThoseBuiltHere() {
        Map.of("bf", BLOOM, "cf", CUCKOO, "cms", SKETCH, "top", TOP, "td", DIGEST)
                .forEach(this::restore);
        expect("""
                BF.MEXISTS bf a bb ccc d -> [:1, :1, :1, :0]
                CF.COUNT cf a -> :3
                CMS.QUERY cms a longer-item -> [:3, :4]
                TOPK.INCRBY top a 1 -> [nil]
                TOPK.LIST top WITHCOUNT -> ["a", :4]
                TDIGEST.BYRANK td 0 1 2 -> ["1", "2.5", "9"]
                BF.INSERT our-bf CAPACITY 2 ITEMS a bb ccc
                CF.INSERT our-cf CAPACITY 4 ITEMS a bb ccc a a
                CMS.INITBYDIM our-cms 5 2
                CMS.INCRBY our-cms a 3 longer-item 4""");
        for (String key : List.of("bf", "cf", "cms")) {
            assertThat(client.run("DUMP our-" + key)).isEqualTo(client.run("DUMP " + key));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"bf", "cf", "top", "td"})
    void theyAreWrittenAsTheyWereRead(String key) {
        String hex = Map.of("bf", BLOOM, "cf", CUCKOO, "top", TOP, "td", DIGEST).get(key);
        restore(key, hex);
        String written =
                HexFormat.of().formatHex(client.call("DUMP", key).text().getBytes(ISO_8859_1));
        // Compressors differ, and so do the footers' versions.
        int compared = key.equals("top") ? hex.indexOf("05c3") : hex.length() - 20;
        assertThat(written).startsWith(hex.substring(0, compared));
    }
}
