package dev.cinnabar.server.internal.storage.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableTest {
    private final Random random = new Random(7);
    private final Table table = new Table();
    private final Map<String, String> model = new HashMap<>();

    private void put(String key, int valueLength) {
        String value = String.valueOf((char) ('a' + random.nextInt(26))).repeat(valueLength);
        assertThat(table.put(Bytes.of(key), Bytes.of(value))).isEqualTo(model.put(key, value) == null);
    }

    private void remove(String key) {
        long entry = table.find(Bytes.of(key));
        assertThat(entry != Table.NONE).isEqualTo(model.remove(key) != null);
        if (entry != Table.NONE) {
            table.remove(entry);
        }
    }

    private void change(int keys) {
        String key = "key:" + random.nextInt(keys);
        if (random.nextInt(3) == 0) {
            remove(key);
        } else {
            put(key, random.nextInt(random.nextInt(200) == 0 ? 12_000 : random.nextInt(20) == 0 ? 400 : 40));
        }
    }

    private String key(long entry) {
        return table.key(entry, new Bytes()).toString();
    }

    private void record(long entry, Map<String, String> seen) {
        assertThat(seen.put(key(entry), table.value(entry, new Bytes()).toString()))
                .isNull();
    }

    private void assertMatchesModel() {
        var entries = new LongList();
        assertThat(table.collect(0, Integer.MAX_VALUE, entries)).isEqualTo(Table.END);
        var seen = new HashMap<String, String>();
        for (int i = 0; i < entries.size(); i++) {
            record(entries.get(i), seen);
            assertThat(table.find(Bytes.of(key(entries.get(i))))).isEqualTo(entries.get(i));
        }
        assertThat(seen.equals(model)).isTrue();
    }

    @Test
    void behavesLikeAMapWhileItGrowsShrinksAndCompacts() {
        for (int keys : new int[] {10, 3000, 60_000}) {
            for (int i = 0; i < keys * 3; i++) {
                change(keys);
                table.compact(20);
            }
            assertMatchesModel();
        }
        List.copyOf(model.keySet()).stream().skip(5).forEach(this::remove);
        assertMatchesModel();
    }

    @ParameterizedTest
    @CsvSource({"9000, 30000", "100000, 160000", "200000, 500000"})
    void largeValuesThatAreReplacedReuseTheirRoomAndCompactionComesToAnEnd(int shortest, int longest) {
        Set<byte[]> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
        for (int i = 0; i < 1000; i++) {
            String key = "key:" + random.nextInt(100);
            if (model.containsKey(key)) {
                remove(key);
            }
            put(key, random.nextInt(shortest, longest));
            arrays.add(table.array(table.find(Bytes.of(key))));
        }
        assertThat(arrays).hasSizeLessThan(400);
        assertThat(IntStream.range(0, 1000).anyMatch(step -> !table.compact(5))).isTrue();
        assertThat(table.reservedBytes()).isLessThan(table.usedBytes() * 3 / 2);
        assertMatchesModel();
    }

    @Test
    void whatAPrefetchFoundIsForgottenWhenItMovesOrGoes() {
        IntStream.range(0, 10_000).forEach(i -> put("key:" + i, 20));
        for (int round = 0; round < 2000; round++) {
            long[] hashes = random.ints(32, 0, 100)
                    .mapToLong(i -> Bytes.of("key:" + i).hash64())
                    .toArray();
            table.prefetch(hashes, hashes.length);
            for (int i = 0; i < 20; i++) {
                change(100);
            }
            table.compact(1000);
        }
        assertMatchesModel();
    }

    @Test
    void aScanSeesEachLastingEntryExactlyOnce() {
        IntStream.range(0, 5000).forEach(i -> put("lasting:" + i, 4));
        var seen = new ArrayList<String>();
        for (int cursor = 0, round = 0; cursor != Table.END; round++) {
            var entries = new LongList();
            cursor = table.collect(cursor, 200, entries);
            for (int i = 0; i < entries.size(); i++) {
                seen.add(key(entries.get(i)));
            }
            for (int i = 0; i < 3000; i++) {
                if (round < 15) {
                    put("passing:" + (round * 3000 + i), 4);
                } else {
                    remove("passing:" + ((round - 15) * 3000 + i));
                }
            }
        }
        assertThat(seen.stream().filter(key -> key.startsWith("lasting")))
                .hasSize(5000)
                .doesNotHaveDuplicates();
    }

    @Test
    void deletingInScanOrderAndRefillingKeepsEveryEntry() {
        IntStream.range(0, 80_000).forEach(i -> put("first:" + i, 4));
        var entries = new LongList();
        table.collect(0, 70_000, entries);
        IntStream.range(0, entries.size())
                .mapToObj(i -> key(entries.get(i)))
                .toList()
                .forEach(this::remove);
        IntStream.range(0, 40_000).forEach(i -> put("second:" + i, 4));
        assertMatchesModel();
    }

    @Test
    void aCutShowsTheTableAsItWasWhileWritesGoOn() {
        for (int round = 0; round < 3; round++) {
            IntStream.range(0, 20_000).forEach(i -> change(20_000));
            var atCut = new HashMap<>(model);
            var seen = new HashMap<String, String>();
            table.beginSnapshot(entry -> record(entry, seen));
            while (!table.advanceSnapshot(20)) {
                IntStream.range(0, 20).forEach(i -> change(40_000));
                table.compact(20);
            }
            assertThat(seen.equals(atCut)).isTrue();
        }
        assertMatchesModel();
    }

    @Test
    void spaceComesBackAfterDeletesAndAfterValuesChangeSize() {
        for (int length = 100; length >= 20; length -= 20) {
            for (int i = 0; i < 50_000; i++) {
                put("key:" + i, length);
                table.compact(5);
            }
        }
        IntStream.range(5000, 50_000).forEach(i -> remove("key:" + i));
        for (int steps = 0; table.compact(5); steps++) {
            assertThat(steps).isLessThan(100_000);
        }
        // The entries take 160 kB. The hash seed decides how many segments of 33 kB are left: mostly two to five.
        assertThat(table.usedBytes()).isLessThan(5000 * 90L);
        assertThat(table.reservedBytes()).isLessThan(table.usedBytes() + (1 << 20));
        assertMatchesModel();
    }

    @Test
    void aSweepFindsExactlyTheEntriesThatAreDue() {
        for (int i = 0; i < 20_000; i++) {
            put("" + i, 1);
            if (i % 3 == 0) {
                table.setDeadline(table.find(Bytes.of(i)), i);
            }
        }
        var due = new LongList();
        while (table.sweep(9000, entry -> Long.parseLong(key(entry)), due) > 0) {
            assertThat(due.size()).isLessThanOrEqualTo(256);
            while (due.size() > 0) {
                remove(key(due.removeLast()));
            }
        }
        assertThat(model).hasSize(17_000).containsKeys("9000", "8999").doesNotContainKey("8997");
        assertThat(table.earliestDeadline()).isEqualTo(9000);
    }

    @Test
    void shrinkingAnEntryNeverTakesMemory() {
        IntStream.range(0, 500).forEach(i -> put("key:" + i, 600));
        IntStream.range(0, 500).forEach(i -> put("key:" + i + "+", 300));
        long reserved = table.reservedBytes();
        for (int round = 0; round < 40; round++) {
            for (var pair : model.entrySet()) {
                String value = pair.getValue();
                int at = random.nextInt(value.length() + 1);
                int removed = Math.min(value.length() - at, random.nextInt(30));
                long entry = table.splice(table.find(Bytes.of(pair.getKey())), at, removed, removed / 4);
                String digits = String.valueOf(round % 10).repeat(removed / 4);
                Bytes.of(digits).copyTo(table.array(entry), table.valueOffset(entry) + at);
                pair.setValue(value.substring(0, at) + digits + value.substring(at + removed));
            }
            assertThat(table.reservedBytes()).isEqualTo(reserved);
        }
        assertMatchesModel();
        List.copyOf(model.keySet()).forEach(this::remove);
        assertThat(table.arena.usedBytes()).isZero();
    }
}
