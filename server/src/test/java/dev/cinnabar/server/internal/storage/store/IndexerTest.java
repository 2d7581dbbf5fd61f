package dev.cinnabar.server.internal.storage.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IndexerTest {
    private final Table table = new Table();

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2457, 2458, 3200, 100_000})
    void findsEveryAppendedEntryAndItsDeadline(int count) {
        long[] entries = new long[count];
        for (int i = 0; i < count; i++) {
            entries[i] = table.append(Bytes.of(i), i % 2, i % 1000 == 999 ? 131_000 + i : i % 300);
        }
        assertThat(new Indexer(table, entry -> table.tag(entry) == 1 ? 5 : Table.NEVER).finish())
                .isTrue();

        assertThat(IntStream.range(0, count)
                        .mapToLong(i -> table.find(Bytes.of(i)))
                        .toArray())
                .isEqualTo(entries);
        var due = new LongList();
        int found = 0;
        while (table.sweep(6, entry -> 5, due) > 0) {
            for (; due.size() > 0; found++) {
                table.setDeadline(due.removeLast(), Table.NEVER);
            }
        }
        assertThat(found).isEqualTo(count / 2);
        for (int i = 0; i < count; i++) {
            table.remove(entries[i]);
            assertThat(table.put(Bytes.of("new" + i), new Bytes())).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 50_000})
    void noticesAKeyThatCameAgain(int times) {
        for (int i = 0; i < 20_000 + times; i++) {
            table.append(Bytes.of(i < 20_000 ? i : 77), 0, 0);
        }
        assertThat(new Indexer(table, null).finish()).isFalse();
    }
}
