package dev.cinnabar.server.internal.command.array;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IndexTreeTest {
    private static String value(Random random) {
        return switch (random.nextInt(40)) {
            case 0 -> "x".repeat(random.nextInt(20_000));
            case 1, 2, 3 -> "y".repeat(random.nextInt(300));
            case 4, 5, 6, 7, 8, 9 -> "" + (random.nextLong() >> random.nextInt(64));
            case 10 ->
                List.of("", "-0", "007", "" + Long.MIN_VALUE, "" + Long.MAX_VALUE)
                        .get(random.nextInt(5));
            default -> "v" + random.nextInt(1000);
        };
    }

    private static void assertHolds(IndexTree tree, SortedMap<Long, String> model) {
        var rest = model.entrySet().iterator();
        var found = new Element();
        tree.visit(0, IndexTree.MAX_INDEX, element -> {
            var expected = rest.next();
            assertThat(element.index == expected.getKey()
                            && element.text().toString().equals(expected.getValue()))
                    .isTrue();
            assertThat(tree.get(element.index, found)).isTrue();
            return true;
        });
        assertThat(rest.hasNext()).isFalse();
        assertThat(tree.size()).isEqualTo(model.size()).isEqualTo(tree.count(0, IndexTree.MAX_INDEX));
        assertThat(tree.length()).isEqualTo(model.isEmpty() ? 0 : model.lastKey() + 1);
        long[] leaves = new long[2];
        tree.forEachLeaf(leaf -> {
            leaves[0]++;
            leaves[1] += leaf.bytes();
        });
        assertThat(tree.leaves()).isEqualTo(leaves[0]);
        assertThat(tree.bytes()).isBetween(leaves[1], leaves[1] + 4000 + 200 * leaves[0]);
    }

    @ParameterizedTest
    @ValueSource(longs = {600, 40_000, 5_000_000, Long.MAX_VALUE})
    void itActsAsASortedMapAndItsCopiesStayAsTheyWere(long span) {
        var random = new Random(span);
        var tree = new IndexTree();
        var model = new TreeMap<Long, String>(Long::compareUnsigned);
        Map<IndexTree, TreeMap<Long, String>> copies = new HashMap<>();
        for (int step = 0; step < 12_000; step++) {
            long index = Long.MAX_VALUE - span / 2 + random.nextLong(span);
            int direction = random.nextBoolean() ? 1 : -1;
            if (random.nextInt(4) > 0) {
                for (int left = random.nextInt(50) == 0 ? 300 : 1; left > 0; left--, index += direction) {
                    String value = value(random);
                    assertThat(tree.put(index, Bytes.of(value))).isEqualTo(model.put(index, value) == null);
                }
            } else {
                long last = index + random.nextLong(1 + span / (random.nextInt(400) == 0 ? 4 : 3000));
                tree.remove(index, last);
                model.subMap(index, true, last, true).clear();
            }
            if (step % 3000 == 2000) {
                copies.put(tree.copy(), new TreeMap<>(model));
            }
        }
        assertHolds(tree, model);
        tree.remove(0, IndexTree.MAX_INDEX);
        assertHolds(tree, new TreeMap<>());
        copies.forEach(IndexTreeTest::assertHolds);
    }

    @ParameterizedTest
    @CsvSource({"1, 6", "-1, 7", "2, 9", "-1000000007, 16"})
    void anIntegerTakesAFewBytes(long stride, int bytesEach) {
        var tree = new IndexTree();
        for (int i = 0; i < 100_000; i++) {
            tree.put((1L << 60) + i * stride, Bytes.of(i));
        }
        assertThat(tree.bytes()).isLessThan(bytesEach * tree.size());
        for (int i = 0; i < 100_000; i++) {
            if (i % 100 != 0) {
                tree.remove((1L << 60) + i * stride, (1L << 60) + i * stride);
            }
        }
        assertThat(tree.bytes()).isLessThan(40 * tree.size());
    }
}
