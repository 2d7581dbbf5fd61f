package dev.cinnabar.server.probabilistic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorBoundsTest extends ServerFixture {
    private final Random random = new Random(1);

    private RespClient.Reply call(String start, Stream<?> words) {
        return client.call(Stream.concat(Arrays.stream(start.split(" ")), words).toArray());
    }

    private long ones(String start, int from, int to) {
        return call(start, IntStream.range(from, to).boxed()).items().stream()
                .filter(item -> item.number() == 1)
                .count();
    }

    /** Item i comes about 1 / i as often as item 1. */
    private int[] skewed(int count, int distinct) {
        return IntStream.generate(() -> (int) Math.pow(distinct, random.nextDouble()))
                .limit(count)
                .toArray();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void aCuckooFilterForgetsOnlyWhatIsDeleted(int bucketSize) {
        expect("CF.RESERVE f 2048 EXPANSION 2 BUCKETSIZE " + bucketSize);
        assertThat(ones("CF.INSERT f ITEMS", 0, 20_000)).isEqualTo(20_000);
        long tables = client.call("CF.INFO", "f").items().get(5).number();
        assertThat(ones("CF.MEXISTS f", 0, 20_000)).isEqualTo(20_000);
        assertThat(ones("CF.MEXISTS f", 20_000, 40_000))
                .isPositive()
                .isLessThan(20_000 * tables * 2 * bucketSize / 255);

        IntStream.range(500, 20_000).forEach(item -> client.send("CF.DEL", "f", item));
        IntStream.range(500, 20_000)
                .forEach(item -> assertThat(client.read().number()).isOne());
        assertThat(ones("CF.MEXISTS f", 0, 500)).isEqualTo(500);
        assertThat(client.call("CF.INFO", "f").items().get(5).number()).isLessThan(tables);
    }

    @Test
    void aFullCuckooFilterKeepsAllThatItAccepted() {
        expect("CF.RESERVE f 1024 EXPANSION 0 BUCKETSIZE 4");
        var outcomes =
                call("CF.INSERT f ITEMS", IntStream.range(0, 2000).boxed()).items();
        var accepted = IntStream.range(0, 2000)
                .filter(i -> outcomes.get(i).number() == 1)
                .boxed()
                .toList();
        assertThat(accepted).hasSizeBetween(950, 1024);
        assertThat(call("CF.MEXISTS f", accepted.stream()).texts()).containsOnly("1");
    }

    @Test
    void aCountMinSketchNeverCountsLessAndSeldomMoreThanItsError() {
        expect("CMS.INITBYPROB s 0.002 0.01");
        int[] counts = new int[5000];
        Arrays.stream(skewed(100_000, counts.length)).forEach(item -> counts[item]++);
        call("CMS.INCRBY s", IntStream.range(0, counts.length).boxed().flatMap(item -> Stream.of(item, counts[item])));
        var estimates =
                call("CMS.QUERY s", IntStream.range(0, counts.length).boxed()).items();
        var excesses = IntStream.range(0, counts.length)
                .mapToObj(i -> estimates.get(i).number() - counts[i])
                .toList();
        assertThat(excesses).allMatch(excess -> excess >= 0);
        assertThat(excesses.stream().filter(excess -> excess > 0.002 * 100_000)).hasSizeLessThan(counts.length / 100);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 50})
    void topKFindsTheFrequentItemsAndNeverCountsMore(int increment) {
        expect("TOPK.RESERVE k 20 200 4 0.9");
        int[] items = skewed(50_000, 10_000);
        int[] counts = new int[10_000];
        Arrays.stream(items).forEach(item -> counts[item] += increment);
        call("TOPK.INCRBY k", Arrays.stream(items).boxed().flatMap(item -> Stream.of(item, increment)));
        List<String> top = client.call("TOPK.LIST", "k").texts();
        for (int item = 1; item <= 12; item++) {
            assertThat(top).contains("" + item);
            assertThat(client.call("TOPK.COUNT", "k", item).items().get(0).number())
                    .isBetween(counts[item] * 9L / 10, (long) counts[item]);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"normal", "heavy tail", "ascending", "merged"})
    void aTDigestIsCloseInTheMiddleAndCloserAtTheEnds(String kind) {
        double[] values = IntStream.range(0, 60_000)
                .mapToDouble(i -> kind.equals("ascending")
                        ? i
                        : kind.equals("normal") ? random.nextGaussian() : Math.exp(2 * random.nextGaussian()))
                .toArray();
        expect("TDIGEST.CREATE t");
        for (int from = 0; from < values.length; from += 2000) {
            boolean merges = kind.equals("merged");
            expect("DEL part\nTDIGEST.CREATE part");
            call(
                    "TDIGEST.ADD " + (merges ? "part" : "t"),
                    Arrays.stream(values, from, from + 2000).boxed());
            if (merges) {
                expect("TDIGEST.MERGE t 1 part");
            }
        }
        Arrays.sort(values);
        for (double quantile : new double[] {0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999}) {
            var tolerance = within(0.04 * Math.min(quantile, 1 - quantile) + 1.5 / values.length);
            int rank = Arrays.binarySearch(values, real("TDIGEST.QUANTILE", quantile));
            assertThat((rank < 0 ? -rank - 1.0 : rank) / values.length).isCloseTo(quantile, tolerance);
            assertThat(real("TDIGEST.CDF", values[(int) (quantile * values.length)]))
                    .isCloseTo(quantile, tolerance);
        }
    }

    private double real(String command, double argument) {
        return Double.parseDouble(client.call(command, "t", argument).texts().get(0));
    }

    @Test
    void aTDigestTakesTheWholeRangeOfDoubles() {
        expect("TDIGEST.CREATE t COMPRESSION 1");
        call("TDIGEST.ADD t", IntStream.range(0, 500).mapToObj(i -> (i % 2 == 0 ? 1 : -1) * Double.MAX_VALUE));
        assertThat(client.run("TDIGEST.QUANTILE t 0.1 0.5 0.9")
                        + client.run("TDIGEST.CDF t 0 1e308")
                        + client.run("TDIGEST.TRIMMED_MEAN t 0.6 1"))
                .doesNotContain("nan", "inf", "ERR");
    }
}
