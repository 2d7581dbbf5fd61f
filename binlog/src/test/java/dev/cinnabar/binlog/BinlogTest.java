package dev.cinnabar.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.DatabaseProcess;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import dev.cinnabar.toolkit.cache.Moment;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** On a real MariaDB, or with {@code -Dmysql} on MySQL 8.4 or later, and a real Valkey. */
class BinlogTest {
    private static final boolean MYSQL = Boolean.getBoolean("mysql");
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static DatabaseProcess database;
    private static Topology valkey;
    private static int tests;

    private final String prefix = "t" + ++tests + ":";
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private Cinnabar client;
    private Cache<Object, String> cache;

    @BeforeAll
    static void startServers() throws SQLException {
        valkey = StandaloneTopology.valkey();
        database = MYSQL
                ? DatabaseProcess.mysql(
                        "--gtid-mode=ON", "--enforce-gtid-consistency", "--plugin-load=semisync_source.so")
                : new DatabaseProcess();
        sql(
                "CREATE USER reader IDENTIFIED BY 'secret'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader",
                "GRANT SELECT ON shop.* TO reader",
                "CREATE TABLE marks (id INT PRIMARY KEY AUTO_INCREMENT)");
    }

    @AfterAll
    static void stopServers() throws Exception {
        for (AutoCloseable server : new AutoCloseable[] {database, valkey}) {
            if (server != null) {
                server.close();
            }
        }
    }

    @BeforeEach
    void connect() throws SQLException {
        sql(
                "DROP TABLE IF EXISTS items, shelves, aisles",
                "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20))",
                "INSERT INTO items VALUES (1, 'v1'), (2, 'v1'), (3, 'v1')");
        client = connect(valkey.uri());
        cache = client.cache("items", String.class).build();
    }

    private Cinnabar connect(String uri) {
        return closing(Cinnabar.builder(uri)
                .keyPrefix(prefix)
                .timeout(PATIENCE)
                .connectTimeout(PATIENCE)
                .connect());
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    private <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Runs statements in one session, and returns the first value of the last result. */
    private static String sql(String... statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.jdbcUrl(), "root", "");
                Statement statement = connection.createStatement()) {
            for (String text : statements) {
                statement.execute(text);
            }
            ResultSet result = statement.getResultSet();
            return result != null && result.next() ? result.getString(1) : null;
        }
    }

    private static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }

    private BinlogBuilder builder(Cinnabar instance, String url) {
        return BinlogInvalidator.builder(instance, url, "reader", "secret")
                .repeatAfter(Duration.ofMillis(20))
                .lease(Duration.ofMillis(600));
    }

    private BinlogBuilder builder() {
        return builder(client, database.jdbcUrl());
    }

    private BinlogInvalidator start(BinlogBuilder builder) throws SQLException {
        BinlogInvalidator reader = closing(builder.start());
        until(reader::isReading);
        awaitCaughtUp();
        return reader;
    }

    private BinlogInvalidator start() throws SQLException {
        return start(builder().invalidate("items", cache, "id"));
    }

    /** Waits until the saved position has passed all that is logged, so that nothing more will be invalidated. */
    private void awaitCaughtUp() throws SQLException {
        try (Database server = new Database(Source.parse(database.jdbcUrl(), "root", ""))) {
            Position written = server.head();
            sql("INSERT INTO marks VALUES ()");
            until(() -> valkey.keys(prefix + "binlog:*:position").stream()
                    .map(key -> Position.parse(
                            valkey.onEveryPrimary("GET", key).get(0).text()))
                    .anyMatch(saved -> written.isReachedBy(saved.file(), saved.offset())));
        }
    }

    /** Caches the keys, makes the change, and returns those that it invalidated. */
    private List<Object> invalidatedBy(List<?> keys, String... statements) throws SQLException {
        keys.forEach(key -> cache.get(key, unused -> "cached"));
        sql(statements);
        awaitCaughtUp();
        return keys.stream()
                .filter(key -> !cache.peek(key).isHit())
                .map(Object.class::cast)
                .toList();
    }

    private List<Object> invalidatedBy(String... statements) throws SQLException {
        return invalidatedBy(List.of(1, 2, 3, 4), statements);
    }

    @Test
    void everyKindOfChangeInvalidatesItsOwnKeys() throws SQLException {
        start();
        assertThat(invalidatedBy(
                        "UPDATE items SET name = 'v2' WHERE id = 1", "CREATE TABLE IF NOT EXISTS items_old (a INT)"))
                .containsExactly(1);
        assertThat(invalidatedBy(
                        "BEGIN",
                        "UPDATE items SET id = 4 WHERE id = 2",
                        "DELETE FROM items WHERE id = 1",
                        "COMMIT",
                        "FLUSH LOGS"))
                .containsExactly(1, 2, 4);
        assertThat(invalidatedBy(
                        "SET binlog_row_image = MINIMAL",
                        "INSERT INTO items VALUES (2, 'new')",
                        "UPDATE items SET name = 'x' WHERE id = 3"))
                .containsExactly(2, 3);
        assertThat(invalidatedBy("SET binlog_format = STATEMENT", "UPDATE items SET name = 'y' WHERE id = 3"))
                .contains(3);
        assertThat(invalidatedBy("TRUNCATE `items`")).hasSize(4);
    }

    @Test
    void keysOfEveryTypeMatchThoseOfTheApplication() throws SQLException {
        record Pair(long owner, String name) {}
        sql(
                "DROP TABLE items",
                "CREATE TABLE items (doc JSON, at TIMESTAMP(3) NULL, tiny TINYINT UNSIGNED, plain INT UNSIGNED, big BIGINT UNSIGNED, minus MEDIUMINT,"
                        + " name VARCHAR(20), old CHAR(9) CHARACTER SET latin1, hash BINARY(4), price DECIMAL(8, 2), day DATE, nothing INT)");
        BinlogBuilder builder = builder()
                .invalidate("shop.items", cache, "plain", "NAME")
                .invalidate("items", cache, List.of("minus"), values -> "item:" + values.get(0));
        Stream.of("tiny", "plain", "big", "minus", "name", "old", "hash", "price", "day", "nothing")
                .forEach(column -> builder.invalidate("items", cache, column));
        start(builder);
        List<Object> keys = List.of(
                200,
                4_000_000_000L,
                new BigInteger("18446744073709551615"),
                -5,
                "朱砂😀",
                "é€",
                new byte[] {1, 2, 0, 0},
                new BigDecimal("9.5"),
                LocalDate.of(1969, 7, 20),
                new Pair(4_000_000_000L, "朱砂😀"),
                "item:-5");
        assertThat(
                        invalidatedBy(
                                Stream.concat(keys.stream(), Stream.of("other")).toList(),
                                "INSERT INTO items VALUES ('{}', NOW(), 200, 4000000000, 18446744073709551615, -5, '朱砂😀', 'é€', X'0102', 9.50, '1969-07-20', NULL)"))
                .isEqualTo(keys);
    }

    @Test
    @EnabledIfSystemProperty(named = "mysql", matches = "true")
    void theLogFormatsThatOnlyMysqlHasAreRead() throws SQLException {
        sql("ALTER TABLE items ADD doc JSON", "UPDATE items SET doc = JSON_OBJECT('a', 1, 'b', REPEAT('x', 500))");
        start();
        assertThat(invalidatedBy(
                        "SET binlog_transaction_compression = ON", "UPDATE items SET name = 'v2' WHERE id = 1"))
                .containsExactly(1);
        assertThat(invalidatedBy("SET binlog_rows_query_log_events = ON", "UPDATE items SET name = 'v2' WHERE id = 2"))
                .containsExactly(2);
        assertThat(invalidatedBy("SET gtid_next = 'AUTOMATIC:tag'", "UPDATE items SET name = 'v2' WHERE id = 3"))
                .containsExactly(3);
        assertThat(invalidatedBy(
                        "SET binlog_row_value_options = PARTIAL_JSON",
                        "UPDATE items SET doc = JSON_SET(doc, '$.a', 2) WHERE id = 1"))
                .contains(1);
        assertThat(invalidatedBy(
                        "SET binlog_row_value_options = PARTIAL_JSON, binlog_transaction_compression = ON",
                        "UPDATE items SET doc = JSON_SET(doc, '$.a', 2) WHERE id = 2"))
                .contains(2);
        assertThat(invalidatedBy("DO SLEEP(1.2)")).as("a heartbeat").isEmpty();
    }

    @Test
    void aSchemaChangeIsFollowedAlsoByAReaderThatIsBehind() throws SQLException {
        BinlogInvalidator reader = start();
        assertThat(invalidatedBy(
                        "ALTER TABLE items ADD extra INT DEFAULT 3 FIRST", "UPDATE items SET name = 'v2' WHERE id = 1"))
                .contains(1);
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 2")).containsExactly(2);

        reader.close();
        cache.put(1, "old", Moment.now());
        sql("UPDATE items SET name = 'v3' WHERE id = 1", "ALTER TABLE items MODIFY id INT FIRST");
        start();
        assertThat(cache.getIfPresent(1)).isNull();
        assertThat(invalidatedBy("UPDATE items SET name = 'v4' WHERE id = 2")).containsExactly(2);
    }

    @Test
    void aCascadeThatTheLogDoesNotShowClearsTheCache() throws SQLException {
        sql(
                "CREATE TABLE aisles (id INT PRIMARY KEY, name TEXT)",
                "INSERT INTO aisles VALUES (7, 'a')",
                "CREATE TABLE shelves (id INT PRIMARY KEY, aisle INT, FOREIGN KEY (aisle) REFERENCES aisles (id) ON DELETE CASCADE ON UPDATE CASCADE)",
                "INSERT INTO shelves VALUES (8, 7)",
                "ALTER TABLE items ADD shelf INT DEFAULT 8, ADD FOREIGN KEY (shelf) REFERENCES shelves (id) ON DELETE SET NULL");
        start();
        assertThat(invalidatedBy("UPDATE aisles SET name = 'b'", "INSERT INTO aisles VALUES (9, 'c')"))
                .isEmpty();
        assertThat(invalidatedBy("DELETE FROM aisles")).hasSize(4);
    }

    @Test
    void aPreparedTransactionInvalidatesWhenItCommits() throws SQLException {
        start();
        sql("XA START 'x'", "UPDATE items SET name = 'v2' WHERE id = 2", "XA END 'x'", "XA PREPARE 'x'");
        awaitCaughtUp();
        assertThat(invalidatedBy("XA COMMIT 'x'")).containsExactly(2);
    }

    @Test
    void aRowThatIsLoggedLongBeforeItIsVisibleIsNotLeftStale() throws SQLException {
        start();
        Callable<String> read = () -> {
            try (Lookup<String> lookup = cache.lookup(1, null)) {
                String name = lookup.isHit() ? lookup.value() : sql("SELECT name FROM items WHERE id = 1");
                lookup.fill(name);
                return name;
            }
        };
        // With no replica to acknowledge it, the commit waits out this timeout after the binlog has been sent.
        String setting = MYSQL ? "SET GLOBAL rpl_semi_sync_source_" : "SET GLOBAL rpl_semi_sync_master_";
        sql(setting + "wait_point = AFTER_SYNC", setting + "timeout = 1000", setting + "enabled = ON");
        resources.push(() -> sql(setting + "enabled = OFF"));
        ExecutorService writer = Executors.newSingleThreadExecutor();
        resources.push(writer::shutdown);
        Future<String> update = writer.submit(() -> sql("UPDATE items SET name = 'v2' WHERE id = 1"));
        until(() -> read.call().equals("v2") && update.isDone());
    }

    @Test
    void insertsReachTheFilterAndAGapSuspendsIt() throws SQLException {
        BloomFilter filter = client.bloomFilter("ids", 1000).build();
        cache = client.cache("filtered", String.class).bloomFilter(filter).build();
        BinlogInvalidator reader = start();
        filter.rebuild(() -> Stream.of(1, 2, 3));
        assertThat(filter.mightContain(4)).isFalse();
        assertThat(invalidatedBy(
                        List.of(1),
                        "INSERT INTO items VALUES "
                                + IntStream.range(4, 3001)
                                        .mapToObj(id -> "(" + id + ", 'new')")
                                        .collect(Collectors.joining(","))))
                .isEmpty();
        assertThat(filter.isReady()).isTrue();
        assertThat(filter.mightContainAll(IntStream.range(4, 3001).boxed().toList()))
                .hasSize(2997);

        reader.close();
        cache.put(1, "old", Moment.now());
        String current = sql(
                "UPDATE items SET name = 'v2' WHERE id = 1",
                "FLUSH LOGS",
                MYSQL ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
        until(() -> current.equals(sql("PURGE BINARY LOGS TO '" + current + "'", "SHOW BINARY LOGS")));
        assertThat(start().gaps()).isEqualTo(1);
        assertThat(cache.getIfPresent(1)).isNull();
        assertThat(filter.isReady()).isFalse();
        assertThat(invalidatedBy("UPDATE items SET name = 'v3' WHERE id = 2")).containsExactly(2);
    }

    @Test
    void oneInstanceReadsAndAnotherGoesOnFromItsPosition() throws SQLException {
        FaultProxy proxy = closing(new FaultProxy());
        Cinnabar doomed = connect(
                "redis://127.0.0.1:" + proxy.portFor(valkey.primaryPorts().get(0)));
        BinlogInvalidator first = start(builder(doomed, database.jdbcUrl())
                .lease(Duration.ofSeconds(3))
                .invalidate("items", doomed.cache("items", String.class).build(), "id"));
        BinlogInvalidator second =
                closing(builder().invalidate("items", cache, "id").start());

        until(() -> first.isReading() != second.isReading());

        proxy.refuse();
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 2")).containsExactly(2);
        until(() -> second.isReading() && !first.isReading());
        assertThat(second.gaps()).isZero();
    }

    @Test
    void aRestartOfTheDatabaseLosesNothing() throws SQLException {
        BinlogInvalidator reader = start();
        cache.put(3, "kept", Moment.now());
        database.restart();
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 1")).containsExactly(1);
        assertThat(cache.getIfPresent(3)).isEqualTo("kept");
        assertThat(reader.gaps()).isEqualTo(1);
    }

    @Test
    void whatIsUnsuitableFailsTheStartAndIsNamed() throws SQLException {
        assertThatThrownBy(builder().invalidate("nothing", cache, "id")::start)
                .hasMessageContaining("no table shop.nothing");
        assertThatThrownBy(builder().invalidate("items", cache, "key")::start).hasMessageContaining("no column key");
        sql(
                "ALTER TABLE items ADD weight DOUBLE",
                "CREATE USER weak",
                "GRANT REPLICATION CLIENT, SELECT ON *.* TO weak");
        assertThatThrownBy(builder().invalidate("items", cache, "weight")::start)
                .hasMessageContaining("type double");
        assertThatThrownBy(BinlogInvalidator.builder(client, database.jdbcUrl(), "weak", "")
                        .clear("items", cache)::start)
                .hasMessageContainingAll("REPLICATION SLAVE", "Access denied");
        resources.push(() -> sql("SET GLOBAL binlog_format = ROW"));
        sql("SET GLOBAL binlog_format = MIXED");
        assertThatThrownBy(builder().clear("items", cache)::start)
                .hasMessageContaining("binlog_format MIXED. Set it to ROW");
    }
}
