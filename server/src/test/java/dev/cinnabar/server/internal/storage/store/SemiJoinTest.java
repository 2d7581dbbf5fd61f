package dev.cinnabar.server.internal.storage.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SemiJoinTest {
    private static Table multiples(int count, int step) {
        Table table = new Table();
        IntStream.range(0, count).forEach(i -> table.insert(Bytes.of((long) i * step), 0, 0));
        return table;
    }

    /** In the largest tables dozens of different keys have the same hash. */
    @ParameterizedTest
    @CsvSource({"1, 1", "3, 5000", "5000, 3", "150000, 150000"})
    void picksTheKeysThatTheOtherTableHasOrLacks(int sourceSize, int otherSize) {
        Table source = multiples(sourceSize, 1);
        Table other = multiples(otherSize, 3);
        for (boolean shared : new boolean[] {true, false}) {
            SemiJoin join = new SemiJoin(source, other, shared);
            LongList picked = new LongList();
            for (int cursor = 0; cursor != Table.END; ) {
                cursor = join.collect(cursor, 50, picked);
            }
            int[] keys = IntStream.range(0, picked.size())
                    .map(i -> Integer.parseInt(
                            source.key(picked.get(i), new Bytes()).toString()))
                    .sorted()
                    .toArray();
            assertThat(keys)
                    .isEqualTo(IntStream.range(0, sourceSize)
                            .filter(key -> shared == (key % 3 == 0 && key / 3 < otherSize))
                            .toArray());
        }
    }
}
