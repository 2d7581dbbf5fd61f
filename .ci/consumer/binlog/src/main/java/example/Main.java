package example;

import dev.cinnabar.binlog.BinlogInvalidator;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import java.sql.DriverManager;

public class Main {
    public static void main(String[] arguments) throws Exception {
        String url = System.getenv("DATABASE_URL");
        try (Cinnabar cinnabar = Cinnabar.connect(System.getenv("REDIS_URL"));
                var database = DriverManager.getConnection(url, "root", "")) {
            database.createStatement().execute("CREATE OR REPLACE TABLE products (id INT PRIMARY KEY)");
            Cache<Integer, String> cache =
                    cinnabar.<Integer, String>cache("products", String.class).build();
            var binlog = BinlogInvalidator.builder(cinnabar, url, "root", "")
                    .invalidate("products", cache, "id")
                    .start();
            while (!binlog.isReading()) {
                Thread.sleep(20);
            }
            cache.put(1, "old");
            database.createStatement().execute("INSERT INTO products VALUES (1)");
            while (cache.get(1, id -> "new").equals("old")) {
                Thread.sleep(20);
            }
        }
    }
}
