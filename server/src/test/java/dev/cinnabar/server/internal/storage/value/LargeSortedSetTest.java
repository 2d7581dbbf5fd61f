package dev.cinnabar.server.internal.storage.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.storage.store.Indexer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargeSortedSetTest {
    private record Member(double score, String name) {}

    private final LargeSortedSet set = new LargeSortedSet();
    private final Map<String, Double> scores = new HashMap<>();

    /** Few different scores mean long ties, which only the members' bytes decide. */
    @ParameterizedTest
    @ValueSource(ints = {1, 50, 1_000_000})
    void keepsOrderAndRanksThroughGrowthRemovalAndCompaction(int differentScores) {
        var random = new Random(differentScores);
        for (int removalPercent : new int[] {10, 50, 97, 20}) {
            for (int i = 0; i < 60_000; i++) {
                String name = "m" + random.nextInt(20_000);
                if (random.nextInt(100) < removalPercent) {
                    assertThat(set.remove(Bytes.of(name))).isEqualTo(scores.remove(name) != null);
                } else {
                    put(name, random.nextInt(differentScores) - 20.5);
                }
                set.tidy(1);
                if (i % 100 == 0 && set.size() > 0) {
                    long[] entries = {set.members().random()};
                    set.prefetchOrder(
                            entries,
                            1,
                            new double[] {random.nextInt(differentScores) - 20.5, Double.NaN, Double.NEGATIVE_INFINITY},
                            3);
                }
            }
            assertOrdered();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void scoresThatOnlyRiseOrFallFillTheLeaves(int direction) {
        for (int i = 0; i < 20_000; i++) {
            put("m" + i, (double) i * direction);
        }
        assertOrdered();
        assertThat(set.tree().bytes()).isLessThan(20_000 * 15L);
        while (set.size() > 0) {
            set.removeAt(direction > 0 ? 0 : (int) set.size() - 1);
        }
        scores.clear();
        put("last", 1);
        assertOrdered();
    }

    /** Members share long beginnings and end in zero bytes, which the radix sort must tell from its padding. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 50, 1_000_000})
    void aSetBuiltInBulkIsOrderedAndCanBeChanged(int differentScores) {
        var random = new Random(differentScores);
        while (scores.size() < 64 * 64 * 2 + 1) {
            String name = "m".repeat(random.nextInt(4) * 70) + random.nextInt(500) + "\0".repeat(random.nextInt(20));
            double score = (random.nextInt(differentScores) - 20.5) * Math.pow(1e100, differentScores % 4);
            scores.put(name, score);
            set.accumulate(Bytes.of(name), score, (older, newer) -> newer);
        }
        set.sort();
        assertOrdered();
        for (int i = 0; i < 3000; i++) {
            var top = set.cursorAt((int) set.size() - 1, true);
            assertThat(top.next()).isTrue();
            scores.remove(top.member().toString());
            set.removeAt((int) set.size() - 1);
        }
        for (int i = 0; i < 3000; i++) {
            put("n" + i, random.nextInt(differentScores));
        }
        assertOrdered();
    }

    /** The set is built again as a load does it, from members that are in order but for those that changed. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5, 40, 500})
    void aCutUnderWritesGivesTheSetAsItWas(int writesPerStep) {
        var random = new Random(writesPerStep);
        var changing = new LargeSortedSet();
        for (int i = 0; i < 10_000; i++) {
            double score = i % 100 == 0 ? Double.NEGATIVE_INFINITY : random.nextInt(3000);
            scores.put(i == 0 ? "" : "m" + i, score);
            changing.put(Bytes.of(i == 0 ? "" : "m" + i), score);
        }
        var sorter = new ScoreSorter(set.members());
        Frozen cut = changing.freeze(
                cursor -> sorter.add(Doubles.sortKey(cursor.score()), set.append(cursor.member(), cursor.score())));
        while (!cut.advance(32)) {
            for (int i = 0; i < writesPerStep; i++) {
                Bytes member = Bytes.of("m" + random.nextInt(12_000));
                if (random.nextBoolean()) {
                    changing.remove(member);
                } else {
                    changing.put(member, random.nextInt(3000));
                }
                changing.tidy(1);
            }
        }
        assertThat(set.size()).isEqualTo(scores.size());
        assertThat(new Indexer(set.members(), null).finish()).isTrue();
        set.tree().fill(sorter.finish());
        assertOrdered();
    }

    private void put(String name, double score) {
        scores.put(name, score);
        set.put(Bytes.of(name), score);
    }

    private void assertOrdered() {
        var expected = scores.entrySet().stream()
                .map(entry -> new Member(entry.getValue(), entry.getKey()))
                .sorted(Comparator.comparingDouble(Member::score).thenComparing(Member::name))
                .toList();
        var up = set.cursorAt(0, false);
        var down = set.cursorAt(expected.size() - 1, true);
        for (int rank = 0; rank < expected.size(); rank++) {
            var member = expected.get(rank);
            assertThat(up.next() && down.next()).isTrue();
            assertThat(new Member(up.score(), up.member().toString())).isEqualTo(member);
            assertThat(down.member())
                    .hasToString(expected.get(expected.size() - 1 - rank).name());
            assertThat(set.rank(Bytes.of(member.name()))).isEqualTo(rank);
            if (rank == 0 || expected.get(rank - 1).score() < member.score()) {
                assertThat(set.tree().countBelow(Doubles.sortKey(member.score())))
                        .isEqualTo(rank);
            }
        }
        assertThat(up.next() || down.next()).isFalse();
    }
}
