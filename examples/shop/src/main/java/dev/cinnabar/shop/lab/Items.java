package dev.cinnabar.shop.lab;

import java.util.List;
import java.util.stream.LongStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The rows that the cache experiments read. They are added when the shop starts. */
@Component
class Items {
    static final int COUNT = 200;
    static final List<Long> IDS = LongStream.range(0, COUNT).boxed().toList();

    Items(JdbcTemplate database) {
        database.batchUpdate(
                "INSERT IGNORE INTO lab_items VALUES (?, ?)",
                IDS.stream().map(id -> new Object[] {id, nameOf(id)}).toList());
    }

    static String nameOf(long id) {
        return "Item " + id;
    }
}
