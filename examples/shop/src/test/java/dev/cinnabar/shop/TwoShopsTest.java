package dev.cinnabar.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.DatabaseProcess;
import dev.cinnabar.testing.Rounds;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.Reservation;
import dev.cinnabar.toolkit.session.Sessions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Two shop processes on one MariaDB and one outside server, moved there by properties alone. */
class TwoShopsTest {
    private static final int BUYERS = Rounds.of(600, 10_000);
    private static final int STOCK = 300;

    @Test
    void plainSqlReachesBothAndKillingOneLosesNoOrder() throws Exception {
        try (ServerProcess valkey = ServerProcess.any();
                DatabaseProcess mariadb = new DatabaseProcess()) {
            DataSource database = new DriverManagerDataSource(mariadb.jdbcUrl(), "root", "");
            createUserAsInTheReadme(JdbcClient.create(database));
            storeAnOrderWithoutLines(JdbcClient.create(database));
            List<String> properties = List.of(
                    "--spring.profiles.active=mariadb,valkey",
                    "--spring.datasource.url=" + mariadb.jdbcUrl(),
                    "--spring.datasource.password=...",
                    "--spring.data.redis.port=" + valkey.port(),
                    "--cinnabar.timeout=20s",
                    "--cinnabar.connect-timeout=20s",
                    "--shop.sale.stock=" + STOCK,
                    "--shop.sale.time-to-pay=1h");
            try (ShopProcess first = new ShopProcess("first-shop", properties);
                    ShopProcess second = new ShopProcess("second-shop", properties);
                    Cinnabar cinnabar = Cinnabar.builder("redis://127.0.0.1:" + valkey.port())
                            .keyPrefix("shop:")
                            .timeout(Duration.ofSeconds(20))
                            .connectTimeout(Duration.ofSeconds(20))
                            .connect()) {
                assertThat(new Visitor(first.port()).logIn("mei", "oolong").status())
                        .isEqualTo(204);
                assertThat(new Visitor(second.port()).logIn("mei", "sencha").status())
                        .isEqualTo(401);
                assertThat(new Visitor(second.port()).logIn("méi", "sencha").status())
                        .isEqualTo(204);
                upgrade(database, new Visitor(second.port()));
                changePrices(
                        JdbcClient.create(database), List.of(new Visitor(first.port()), new Visitor(second.port())));
                rush(database, cinnabar, first, second.port());

                Visitor visitor = new Visitor(second.port());
                assertThat(visitor.ok("POST", "lab/experiments/rush", Map.of())
                                .at("/with/Orders in the database")
                                .asInt())
                        .isEqualTo(100);

                valkey.kill();
                assertThat(visitor.send("GET", "sale", Map.of()).status()).isEqualTo(503);
                assertThat(visitor.get("products/3").get("name").asString()).isEqualTo("Roasted oolong");
            }
        }
    }

    private static void createUserAsInTheReadme(JdbcClient database) throws IOException {
        Files.readAllLines(Path.of("README.md")).stream()
                .filter(line -> line.startsWith("CREATE USER ") || line.startsWith("GRANT "))
                .forEach(statement -> database.sql(statement).update());
    }

    /** The table and a row as they were when an order had one product. */
    private static void storeAnOrderWithoutLines(JdbcClient database) {
        database.sql("""
                CREATE TABLE orders (
                    id VARCHAR(36) PRIMARY KEY, customer VARCHAR(100) NOT NULL, product_id BIGINT NOT NULL,
                    quantity INT NOT NULL, cents BIGINT NOT NULL, state VARCHAR(10) NOT NULL, pay_by BIGINT,
                    placed_at TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)) COLLATE utf8mb4_bin
                """).update();
        database.sql("INSERT INTO orders VALUES ('old', 'mei', 3, 2, 4500, 'CONFIRMED', NULL, '2020-01-01')")
                .update();
    }

    private static void upgrade(DataSource database, Visitor mei) {
        new ResourceDatabasePopulator(new FileSystemResource("upgrade.sql")).execute(database);
        mei.logIn("mei", "oolong");
        mei.addToCart(4, 1);
        mei.addToCart(5, 1);
        JsonNode receipt = mei.ok("POST", "checkout", mei.newCheckout());
        JsonNode old = JsonMapper.shared().readTree("""
                {"id": "old", "customer": "mei", "lines": [{"productId": 3, "quantity": 2, "cents": 4500}],
                 "cents": 4500, "state": "CONFIRMED", "payBy": null}
                """);
        assertThat(mei.get("orders")).containsExactly(receipt, old);
    }

    private static void changePrices(JdbcClient database, List<Visitor> shops) {
        for (int round = 1; round <= 5; round++) {
            int cents = 1000 + round;
            shops.forEach(TwoShopsTest::cacheLocally);
            database.sql("UPDATE products SET cents = ? WHERE id = 2")
                    .param(cents)
                    .update();
            Visitor.eventually()
                    .atMost(Duration.ofSeconds(30)) // Less than any expiry.
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> shops.stream()
                            .allMatch(
                                    shop -> shop.get("products/2").get("cents").asInt() == cents));
        }

        database.sql("INSERT INTO products VALUES (7, 'Spare cup', 'Kiln Lane', 'cup', 900)")
                .update();
        Visitor.eventually()
                .until(() ->
                        shops.stream().allMatch(shop -> shop.get("products").size() == 7));
    }

    private static void cacheLocally(Visitor shop) {
        long hits = shop.get("lab/traffic").get("localHits").asLong();
        Visitor.eventually().until(() -> {
            shop.get("products/2");
            return shop.get("lab/traffic").get("localHits").asLong() > hits;
        });
    }

    private static void rush(DataSource source, Cinnabar cinnabar, ShopProcess doomed, int survivor) throws Exception {
        Sessions<Customer> sessions = cinnabar.sessions("customers", Customer.class);
        MessageQueue<Reservation> queue = cinnabar.queue(SaleController.SALE, Reservation.class);
        int doomedPort = doomed.port();
        Set<String> paid = ConcurrentHashMap.newKeySet();
        CountDownLatch underWay = new CountDownLatch(STOCK / 3);
        ExecutorService crowd = Executors.newFixedThreadPool(32);
        try {
            List<Future<?>> buyers = new ArrayList<>();
            // The lock stalls the workers, so that the process dies with events that it has taken and not stored.
            try (Connection connection = source.getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute("LOCK TABLES orders WRITE");
                for (int number = 0; number < BUYERS; number++) {
                    String name = "buyer-" + number;
                    int port = number % 2 == 0 ? doomedPort : survivor;
                    buyers.add(crowd.submit(() -> {
                        // Straight into Redis, as hashing so many passwords would take minutes.
                        String token = sessions.login(name, new Customer(name));
                        if (buy(new Visitor(port, token), new Visitor(survivor, token))) {
                            paid.add(name);
                            underWay.countDown();
                        }
                    }));
                }
                assertThat(underWay.await(2, TimeUnit.MINUTES)).isTrue();
                Visitor.eventually().until(() -> stalledWorkers(statement) == 4);
                doomed.kill();
            }
            for (Future<?> buyer : buyers) {
                buyer.get(5, TimeUnit.MINUTES);
            }
        } finally {
            crowd.shutdownNow();
        }

        Visitor.eventually().untilAsserted(() -> assertThat(queue.size()).isEqualTo(new MessageQueue.Size(0, 0, 0, 0)));
        List<Map<String, Object>> orders = JdbcClient.create(source)
                .sql("SELECT customer, state FROM orders JOIN order_lines ON order_id = id WHERE customer <> 'mei'")
                .query()
                .listOfRows();
        assertThat(orders).hasSize(STOCK).allMatch(order -> "CONFIRMED".equals(order.get("state")));
        assertThat(orders).extracting(order -> order.get("customer")).containsExactlyInAnyOrderElementsOf(paid);
        assertThat(new Visitor(survivor).get("best-sellers").at("/0/score").asInt())
                .isEqualTo(STOCK);
    }

    /** Each shop has two. */
    private static int stalledWorkers(Statement statement) throws SQLException {
        try (var rows = statement.executeQuery(
                "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'INSERT INTO orders%'")) {
            rows.next();
            return rows.getInt(1);
        }
    }

    /** As behind a load balancer: a buyer whose shop does not answer repeats the same attempt on the other. */
    private static boolean buy(Visitor shop, Visitor otherShop) {
        var attempt = Visitor.newAttempt();
        try {
            return reserveAndPay(shop, attempt);
        } catch (UncheckedIOException shopIsDead) {
            return reserveAndPay(otherShop, attempt);
        }
    }

    private static boolean reserveAndPay(Visitor shop, Map<String, Object> attempt) {
        Visitor.Answer answer = shop.send("POST", "sale/reservations", attempt);
        if (answer.status() != 200) {
            assertThat(answer.body().path("detail").asString(""))
                    .as("%s", answer.body())
                    .isEqualTo("Sold out.");
            return false;
        }
        shop.ok("PUT", "sale/reservations/" + answer.body().get("id").asString() + "/payment", Map.of());
        return true;
    }
}
