package dev.cinnabar.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.PostgresProcess;
import dev.cinnabar.toolkit.Cinnabar;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.postgresql.replication.LogSequenceNumber;

/** On a real PostgreSQL. The reader has no privilege but REPLICATION. */
class PostgresTest extends ReaderFixture {
    private static PostgresProcess database;

    @BeforeAll
    static void startDatabase() throws SQLException {
        database = new PostgresProcess();
        execute(
                DriverManager.getConnection(database.jdbcUrl(), "postgres", ""),
                "CREATE USER reader REPLICATION",
                "CREATE USER weak",
                "CREATE TABLE marks (id int)");
    }

    @AfterAll
    static void stopDatabase() {
        if (database != null) {
            database.close();
        }
    }

    @Override
    String jdbcUrl() {
        return database.jdbcUrl();
    }

    @Override
    Connection connectAsAdministrator() throws SQLException {
        return DriverManager.getConnection(jdbcUrl(), "postgres", "");
    }

    @BeforeEach
    void createTable() throws SQLException {
        sql(
                "DROP PUBLICATION IF EXISTS cinnabar",
                "DROP TABLE IF EXISTS items, others CASCADE",
                "CREATE TABLE items (id int PRIMARY KEY, name text)",
                "INSERT INTO items VALUES (1, 'v1'), (2, 'v1'), (3, 'v1')",
                "CREATE PUBLICATION cinnabar FOR TABLE items, marks");
    }

    private void replaceTable(String... definition) throws SQLException {
        sql("DROP TABLE items");
        sql(definition);
        sql("ALTER PUBLICATION cinnabar ADD TABLE items");
    }

    @Override
    void awaitCaughtUp() throws SQLException {
        long written =
                LogSequenceNumber.valueOf(sql("SELECT pg_current_wal_lsn()")).asLong();
        sql("INSERT INTO marks VALUES (1)");
        until(() -> savedPositions()
                .anyMatch(saved -> LogSequenceNumber.valueOf(saved).asLong() > written));
    }

    private int slots() throws SQLException {
        return Integer.parseInt(sql("SELECT count(*) FROM pg_replication_slots"));
    }

    /** For a change that the log does not show. */
    private void assertClearedBy(String... statements) throws SQLException {
        awaitCaughtUp();
        cache.get(99, unused -> "cached");
        sql(statements);
        until(() -> !cache.peek(99).isHit());
    }

    @Test
    void everyKindOfChangeInvalidatesItsOwnKeys() throws SQLException {
        sql("CREATE TABLE others (id int)", "ALTER PUBLICATION cinnabar ADD TABLE others");
        start();
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 1")).containsExactly(1);
        assertThat(invalidatedBy(
                        "BEGIN", "UPDATE items SET id = 4 WHERE id = 2", "DELETE FROM items WHERE id = 1", "COMMIT"))
                .containsExactly(1, 2, 4);
        assertThat(invalidatedBy("INSERT INTO items VALUES (2, NULL)")).containsExactly(2);
        assertThat(invalidatedBy(
                        "BEGIN",
                        "DELETE FROM items",
                        "ROLLBACK",
                        "INSERT INTO others VALUES (1)",
                        "TRUNCATE others",
                        "VACUUM ANALYZE items"))
                .isEmpty();
        assertThat(invalidatedBy("TRUNCATE items")).hasSize(4);
    }

    @Test
    void aKeyIsInvalidatedAsTheApplicationSpellsIt() throws SQLException {
        enum Colour {
            GREEN
        }
        replaceTable(
                "CREATE TYPE colour AS ENUM ('GREEN')",
                "CREATE DOMAIN sku AS bigint",
                "CREATE EXTENSION citext",
                """
                CREATE TABLE items (doc jsonb, id uuid, yes boolean, sku sku, price numeric(8, 2), day date, at timestamp, name varchar,
                  code char(5), hash bytea, colour colour, mail citext, nothing int, seen timestamptz)""",
                "ALTER TABLE items REPLICA IDENTITY FULL");
        BinlogBuilder builder = builder()
                .invalidate("items", cache, "sku", "NAME")
                .invalidate("items", cache, List.of("seen"), values -> values.get(0));
        Stream.of("id", "yes", "sku", "price", "day", "at", "name", "code", "hash", "colour", "mail", "nothing")
                .forEach(column -> builder.invalidate("items", cache, column));
        start(builder);
        List<Object> keys = List.of(
                UUID.fromString("0f8fad5b-d9cb-469f-a165-70867728950e"),
                true,
                -5,
                new BigDecimal("9.5"),
                LocalDate.of(1969, 7, 20),
                LocalDateTime.parse("2024-02-29T23:59:58.120"),
                "朱砂😀",
                "ab",
                "ab   ",
                new byte[] {1, 2, 0},
                Colour.GREEN,
                "ann@example.org",
                List.of(-5, "朱砂😀"),
                Instant.parse("2020-01-02T01:04:05Z"));
        List<Object> cached = Stream.concat(keys.stream(), Stream.of("other")).toList();
        assertThat(invalidatedBy(cached, """
                INSERT INTO items VALUES ('{}', '0F8FAD5B-D9CB-469F-A165-70867728950E', true, -5, 9.50, '1969-07-20', '2024-02-29 23:59:58.12',
                  '朱砂😀', 'ab', '\\x010200', 'GREEN', 'Ann@Example.org', NULL, '2020-01-02 03:04:05+02')""")).isEqualTo(keys);
        assertThat(invalidatedBy(cached, "DELETE FROM items")).isEqualTo(keys);
    }

    @Test
    void aKeyOutsideTheReplicaIdentityIsRefusedOrClearsTheCache() throws SQLException {
        assertThatThrownBy(builder().invalidate("items", cache, "name")::start)
                .hasMessageContaining("ALTER TABLE public.items REPLICA IDENTITY FULL");
        // The key is large enough to be stored apart, so an update that leaves it alone does not send it again.
        String large = "k".repeat(5000);
        sql(
                "ALTER TABLE items REPLICA IDENTITY FULL, ALTER name SET STORAGE EXTERNAL",
                "INSERT INTO items VALUES (4, '" + large + "')");
        start(builder().invalidate("items", cache, "name"));
        List<String> keys = List.of("v1", "v2", large);
        assertThat(invalidatedBy(keys, "UPDATE items SET name = 'v2' WHERE id = 1"))
                .containsExactly("v1", "v2");
        assertThat(invalidatedBy(keys, "UPDATE items SET id = 5 WHERE id = 4")).containsExactly(large);
        assertThat(invalidatedBy(
                        keys,
                        "BEGIN",
                        "ALTER TABLE items REPLICA IDENTITY DEFAULT",
                        "UPDATE items SET name = 'v3' WHERE id = 2",
                        "ALTER TABLE items REPLICA IDENTITY FULL",
                        "COMMIT"))
                .contains("v1");
    }

    @Test
    void partitionsCountAsTheirTable() throws SQLException {
        replaceTable(
                "CREATE TABLE items (id int PRIMARY KEY, name text) PARTITION BY LIST (id)",
                "CREATE TABLE items_1 PARTITION OF items FOR VALUES IN (1)",
                "CREATE TABLE items_2 (name text, id int NOT NULL)",
                "ALTER TABLE items ATTACH PARTITION items_2 FOR VALUES IN (2)");
        start();
        assertThat(invalidatedBy("INSERT INTO items VALUES (1, 'v1')")).containsExactly(1);
        assertThat(invalidatedBy("UPDATE items SET id = 2")).containsExactly(1, 2);
        assertThat(invalidatedBy(
                        "CREATE TABLE items_3 PARTITION OF items FOR VALUES IN (3)",
                        "INSERT INTO items VALUES (3, 'v1')"))
                .contains(3);
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 3")).containsExactly(3);
        assertThat(invalidatedBy("TRUNCATE items_2")).contains(2);
        assertClearedBy("DROP TABLE items_3");
    }

    @Test
    void namesAreReadAsSqlReadsThem() throws SQLException {
        sql(
                "CREATE SCHEMA \"Shop\"",
                "GRANT USAGE ON SCHEMA \"Shop\" TO reader",
                "CREATE TABLE \"Shop\".\"Items\" (\"Id\" int PRIMARY KEY, id int)",
                "CREATE TABLE \"Shop\".items (id int PRIMARY KEY)",
                "CREATE PUBLICATION \"Mine\" FOR TABLE \"Shop\".\"Items\", \"Shop\".items, items, marks");
        start(builder()
                .publication("Mine")
                .invalidate(" Shop.Items ", cache, "Id")
                .invalidate("ITEMS", cache, "ID"));
        assertThat(invalidatedBy(
                        "INSERT INTO \"Shop\".\"Items\" VALUES (1, 2)",
                        "INSERT INTO \"Shop\".items VALUES (3)",
                        "INSERT INTO items VALUES (4)"))
                .containsExactly(1, 4);
    }

    @Test
    void changesOfDefinitionThatTheLogDoesNotShowClearTheCache() throws SQLException {
        start();
        assertClearedBy("ALTER TABLE items ALTER name TYPE text USING upper(name)");
        assertClearedBy("BEGIN", "DROP TABLE items", "CREATE TABLE items (name text, id int PRIMARY KEY)", "COMMIT");
        assertClearedBy("INSERT INTO items VALUES ('unpublished', 99)");
        sql("ALTER PUBLICATION cinnabar ADD TABLE items", "INSERT INTO items VALUES ('v1', 1)");
        awaitCaughtUp();
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 1")).containsExactly(1);
    }

    @Test
    void aLargeTransactionInvalidatesItsOwnKeys() throws SQLException {
        start();
        assertThat(invalidatedBy(
                        List.of(1, 4, 9000, 20_000, 20_001),
                        "INSERT INTO items SELECT generate_series(4, 20000), 'new'"))
                .containsExactly(4, 9000, 20_000);
    }

    @Test
    void aRowThatIsLoggedLongBeforeItIsVisibleIsNotLeftStale() throws Exception {
        start();
        resources.push(() -> sql("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()"));
        sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'", "SELECT pg_reload_conf()");
        String waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
        until(
                () -> { // The setting takes a moment to apply.
                    Future<String> probe = inBackground("INSERT INTO marks VALUES (1)");
                    until(() -> probe.isDone() || sql("SELECT pid " + waiting) != null);
                    return !probe.isDone();
                });
        assertThat(readThroughCache()).isEqualTo("v1");
        Future<String> update = inBackground("UPDATE items SET name = 'v2' WHERE id = 1");
        until(() -> !cache.peek(1).isHit());
        Thread.sleep(300); // Many times the delay of the second invalidation.
        assertThat(readThroughCache()).isEqualTo("v1");
        sql("SELECT count(pg_cancel_backend(pid)) " + waiting);
        update.get();
        until(() -> readThroughCache().equals("v2"));
    }

    @Test
    void anotherInstanceTakesOverAndNothingStaysStale() throws SQLException {
        FaultProxy proxy = closing(new FaultProxy());
        Cinnabar doomed = connect(
                "redis://127.0.0.1:" + proxy.portFor(redis.primaryPorts().get(0)));
        BinlogInvalidator first = start(builder(doomed, jdbcUrl())
                .lease(Duration.ofSeconds(2))
                .invalidate("items", doomed.cache("items", String.class).build(), "id"));
        BinlogInvalidator second =
                closing(builder().invalidate("items", cache, "id").start());
        assertThat(readThroughCache()).isEqualTo("v1");

        proxy.refuse();
        sql("UPDATE items SET name = 'v2' WHERE id = 1");
        until(() -> second.isReading() && readThroughCache().equals("v2"));
        awaitCaughtUp();
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 2")).containsExactly(2);
        proxy.restore();
        until(() -> !first.isReading() && slots() == 1);
    }

    @Test
    void theServerKeepsNoLogForAReaderThatIsIdleCutOffOrClosed() throws SQLException {
        FaultProxy proxy = closing(new FaultProxy());
        String url = jdbcUrl().replace(":" + database.port(), ":" + proxy.portFor(database.port()));
        BinlogInvalidator reader = start(builder(client, url).invalidate("items", cache, "id"));
        String end = sql("CREATE TABLE others AS SELECT generate_series(1, 1000)", "SELECT pg_current_wal_lsn()");
        until(() -> "t".equals(sql("SELECT bool_and(confirmed_flush_lsn >= '" + end + "') FROM pg_replication_slots")));
        String idle = "SELECT 1 FROM pg_stat_replication WHERE reply_time > backend_start + interval '2.5 s'";
        until(() -> sql(idle) != null);
        assertThat(reader.gaps()).as("an idle stream stays open").isEqualTo(1);

        assertThat(readThroughCache()).isEqualTo("v1");
        proxy.refuse(); // To the server, this is a killed process.
        until(() -> slots() == 0);
        sql("UPDATE items SET name = 'v2' WHERE id = 1");
        proxy.restore();
        until(() -> readThroughCache().equals("v2") && reader.isReading());

        reader.close();
        until(() -> slots() == 0);
    }

    @Test
    void aTransactionThatIsOpenAtTheStartIsNotMissedNorHoldsUpClosing() throws SQLException {
        until(() -> slots() == 0);
        Connection open = closing(connectAsAdministrator());
        open.setAutoCommit(false);
        closing(open.createStatement()).execute("UPDATE items SET name = 'v2' WHERE id = 1");
        String waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'transactionid'";
        try (BinlogInvalidator reader =
                builder().invalidate("items", cache, "id").start()) {
            until(() -> sql(waiting) != null);
            assertThat(reader.isReading()).isFalse();
        }
        until(() -> slots() == 0);

        closing(builder().invalidate("items", cache, "id").start());
        until(() -> sql(waiting) != null);
        assertThat(readThroughCache()).isEqualTo("v1");
        open.commit();
        until(() -> readThroughCache().equals("v2"));
    }

    @Test
    void whatIsUnsuitableFailsTheStartAndIsNamed() throws SQLException {
        sql(
                "ALTER TABLE items ADD weight float, ADD twice int GENERATED ALWAYS AS (id * 2) STORED",
                "CREATE TABLE others (id int PRIMARY KEY)",
                "CREATE VIEW names AS SELECT name FROM items");
        Map.of(
                        "no table nothing", builder().clear("nothing", cache),
                        "no column key", builder().invalidate("items", cache, "key"),
                        "type float8", builder().invalidate("items", cache, "weight"),
                        "is generated", builder().invalidate("items", cache, "twice"),
                        "is a view", builder().clear("names", cache),
                        "ALTER TABLE public.marks REPLICA IDENTITY FULL",
                                builder().clear("marks", cache),
                        "ALTER PUBLICATION \"cinnabar\" ADD TABLE public.others",
                                builder().clear("others", cache),
                        "CREATE PUBLICATION \"absent\" FOR TABLE public.items",
                                builder().publication("absent").clear("items", cache),
                        "a user with REPLICATION",
                                BinlogInvalidator.builder(client, jdbcUrl(), "weak", "")
                                        .clear("items", cache))
                .forEach((message, builder) -> assertThatThrownBy(builder::start)
                        .isInstanceOf(BinlogException.class)
                        .hasMessageContaining(message));
        assertThatThrownBy(() -> builder().publication("a', b")).isInstanceOf(IllegalArgumentException.class);

        BinlogBuilder items = builder().clear("items", cache);
        sql("ALTER PUBLICATION cinnabar SET TABLE items WHERE (id > 1)");
        assertThatThrownBy(items::start).hasMessageContaining("does not hold all rows");
        sql("ALTER PUBLICATION cinnabar SET (publish = 'insert')");
        assertThatThrownBy(items::start).hasMessageContaining("of inserts, updates, deletes and truncates");
        resources.push(database::restart);
        database.restart("wal_level=replica");
        assertThatThrownBy(items::start).hasMessageContaining("wal_level replica. Set it to logical");
        database.restart("synchronous_standby_names='*'");
        assertThatThrownBy(items::start).hasMessageContaining("synchronous_standby_names");
    }
}
