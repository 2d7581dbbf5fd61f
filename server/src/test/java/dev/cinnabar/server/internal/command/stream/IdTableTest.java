package dev.cinnabar.server.internal.command.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class IdTableTest {
    @Test
    void behavesAsASortedMapAndLeavesItsCopiesAlone() {
        var random = new Random(7);
        var table = new IdTable(1);
        var model = new TreeMap<StreamId, Long>();
        var copies = new HashMap<IdTable, Map<StreamId, Long>>();
        for (int step = 0; step < 60_000; step++) {
            int insertPercent = step / 10_000 % 2 == 0 ? 80 : 5;
            var id = switch (random.nextInt(4)) {
                case 0 -> new StreamId(step, 0);
                case 1 -> model.isEmpty() ? StreamId.MIN : model.firstKey();
                default -> new StreamId(random.nextInt(step + 1), random.nextInt(2) - 1);
            };
            var row = table.ceiling(id);
            assertThat(row.exists() ? row.id() : null).isEqualTo(model.ceilingKey(id));
            if (random.nextInt(100) < insertPercent) {
                if (!row.is(id)) {
                    row.insert(id);
                }
                row.set(IdTable.FIRST_COLUMN, step);
                model.put(id, (long) step);
            } else if (row.exists()) {
                model.remove(row.id());
                row.remove();
                assertThat(row.exists() ? row.id() : null).isEqualTo(model.ceilingKey(id));
            }
            if (step % 2500 == 0) {
                copies.put(table.copy(), new TreeMap<>(model));
            }
        }
        copies.put(table, model);
        copies.forEach((copy, expected) -> assertThat(rows(copy)).isEqualTo(List.copyOf(expected.entrySet())));
    }

    private static List<Map.Entry<StreamId, Long>> rows(IdTable table) {
        var rows = new ArrayList<Map.Entry<StreamId, Long>>();
        for (var row = table.ceiling(StreamId.MIN); row.exists(); row.next()) {
            rows.add(Map.entry(row.id(), row.get(IdTable.FIRST_COLUMN)));
        }
        assertThat(table.size()).isEqualTo(rows.size());
        return rows;
    }
}
