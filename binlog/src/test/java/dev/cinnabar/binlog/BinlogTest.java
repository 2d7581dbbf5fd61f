package dev.cinnabar.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.DatabaseProcess;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.bloom.BloomFilter;
import dev.cinnabar.toolkit.cache.Moment;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Year;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** On a real MariaDB, or with {@code -Dmysql} on MySQL 8.4 or later. */
class BinlogTest extends ReaderFixture {
    private static final boolean MYSQL = Boolean.getBoolean("mysql");
    private static DatabaseProcess database;

    @TempDir
    static Path certificates;

    /** If set, the time at which the administrator's changes are logged. */
    private Instant frozenAt;

    @BeforeAll
    static void startDatabase() throws Exception {
        String[] tls = {
            "--ssl-cert=" + certificate("server"),
            "--ssl-key=" + certificates.resolve("server.key"),
            "--tls-version=TLSv1.3"
        };
        database = MYSQL
                ? DatabaseProcess.mysql(
                        tls[0],
                        tls[1],
                        tls[2],
                        "--gtid-mode=" + System.getProperty("gtid", "ON"),
                        "--enforce-gtid-consistency",
                        "--plugin-load=semisync_source.so")
                : new DatabaseProcess(tls);
        execute(
                DriverManager.getConnection(database.jdbcUrl(), "root", ""),
                "CREATE USER reader IDENTIFIED BY 'secret'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader",
                "GRANT SELECT ON shop.* TO reader",
                "CREATE TABLE marks (id INT PRIMARY KEY AUTO_INCREMENT)");
    }

    /** A self-signed certificate for 127.0.0.1, with its key beside it. */
    private static Path certificate(String name) throws Exception {
        Path file = certificates.resolve(name + ".pem");
        List<String> command = new ArrayList<>(List.of(
                Programs.require("openssl").toString(),
                "req",
                "-out",
                file.toString(),
                "-keyout",
                certificates.resolve(name + ".key").toString()));
        command.addAll(List.of(
                "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ", -1)));
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        return file;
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
        Connection connection = DriverManager.getConnection(jdbcUrl(), "root", "");
        if (frozenAt != null) {
            try (Statement statement = connection.createStatement()) {
                statement.execute("SET timestamp = " + frozenAt.getEpochSecond());
            }
        }
        return connection;
    }

    @Test
    void theLagGrowsForAChangeInTheSameSecondAsTheOneBefore() throws SQLException {
        frozenAt = Instant.now().minusSeconds(10);
        theLagGrowsWhileAnInvalidationIsHeldUp();
    }

    @BeforeEach
    void createTable() throws SQLException {
        sql(
                "DROP TABLE IF EXISTS items, shelves, aisles",
                "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20))",
                "INSERT INTO items VALUES (1, 'v1'), (2, 'v1'), (3, 'v1')");
    }

    private static MysqlSource source(String url) {
        return (MysqlSource) Source.parse(url, "root", "");
    }

    @Override
    void awaitCaughtUp() throws SQLException {
        try (MysqlDatabase server = new MysqlDatabase(source(jdbcUrl()))) {
            Position written = server.head();
            sql("INSERT INTO marks VALUES ()");
            until(() -> savedPositions()
                    .map(Position::parse)
                    .anyMatch(saved -> written.isReachedBy(saved.file(), saved.offset())));
        }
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
    void aKeyIsInvalidatedAsTheApplicationSpellsIt() throws SQLException {
        enum Colour {
            GREEN
        }
        UUID id = UUID.fromString("6ccd780c-baba-1026-9564-5b8c65602400");
        UUID other = UUID.fromString("0f8fad5b-d9cb-469f-a165-70867728950e");
        sql("DROP TABLE items", """
                CREATE TABLE items (packed BINARY(16), swapped BINARY(16), wide BINARY(255), shouted CHAR(36) COLLATE utf8mb4_bin,
                  yes BOOLEAN, no BIT(1), bits BIT(12), colour ENUM('it''s', 'a,b', 'GREEN'), at DATETIME(6), whole DATETIME,
                  born YEAR, ancient DATE, mail VARCHAR(300), seen TIMESTAMP(3) NULL)""");
        BinlogBuilder builder = builder()
                .invalidate("items", cache, "packed", "yes")
                .invalidate("items", cache, List.of("seen"), values -> values.get(0));
        Stream.of("packed", "shouted", "yes", "no", "bits", "colour", "at", "whole", "born", "ancient", "mail")
                .forEach(column -> builder.invalidate("items", cache, column));
        Stream.of("swapped", "wide").forEach(column -> builder.invalidate("items", cache, column, "born"));
        start(builder);
        List<Object> keys = List.of(
                id,
                List.of(id, true),
                List.of(id, 2024),
                List.of(other, 2024),
                other,
                true,
                false,
                2049,
                Colour.GREEN,
                LocalDateTime.parse("2024-02-29T23:59:58.123456"),
                Instant.parse("2024-02-29T23:59:58.123456Z"),
                LocalDateTime.parse("1999-12-31T10:00"),
                Year.of(2024),
                LocalDate.of(1000, 1, 1),
                "Ann@Example.org",
                "ann@example.org",
                Instant.parse("2020-01-02T03:04:05.678Z"));
        assertThat(invalidatedBy(
                        Stream.concat(keys.stream(), Stream.of("other")).toList(), "SET time_zone = '+00:00'", """
                INSERT INTO items VALUES (X'6ccd780cbaba102695645b8c65602400', X'1026baba6ccd780c95645b8c65602400',
                  X'0f8fad5bd9cb469fa16570867728950e', '0F8FAD5B-D9CB-469F-A165-70867728950E', TRUE, 0, 2049, 'GREEN',
                  '2024-02-29 23:59:58.123456', '1999-12-31 10:00:00', 2024, '1000-01-01', 'Ann@Example.org', '2020-01-02 03:04:05.678')"""))
                .isEqualTo(keys);
    }

    @Test
    void aKeyFunctionGetsEachUsualSpellingOfAText() throws SQLException {
        sql("DROP TABLE items", "CREATE TABLE items (name VARCHAR(30), day VARCHAR(9)) COLLATE utf8mb4_general_ci");
        start(builder()
                .invalidate("items", cache, List.of("name"), values -> "user:" + values.get(0))
                .invalidate("items", cache, List.of("day"), values -> DayOfWeek.valueOf((String) values.get(0))));
        List<Object> keys = List.of("user:José", "user:josé", "user:jose", "user:JOSE", DayOfWeek.MONDAY);
        assertThat(invalidatedBy(
                        Stream.concat(keys.stream(), Stream.of("other")).toList(),
                        "INSERT INTO items VALUES ('José', 'MONDAY')"))
                .isEqualTo(keys);
    }

    @Test
    @DisabledIfSystemProperty(named = "mysql", matches = "true")
    void mariadbsOwnUuidTypeIsAKey() throws SQLException {
        sql("DROP TABLE items", "CREATE TABLE items (id UUID PRIMARY KEY)");
        start();
        List<UUID> keys = Stream.of(
                        "6ccd780c-baba-1026-9564-5b8c65602400",
                        "0f8fad5b-d9cb-469f-a165-70867728950e",
                        "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
                        "00000000-0000-0000-0000-000000000001")
                .map(UUID::fromString)
                .toList();
        for (UUID key : keys) {
            assertThat(invalidatedBy(keys, "INSERT INTO items VALUES ('" + key + "')"))
                    .containsExactly(key);
        }
    }

    /** The key comes last, and there are several rows, so any column that is measured wrongly shows. */
    @Test
    void aKeyIsFoundBehindColumnsOfEveryType() throws SQLException {
        List<String> columns = new ArrayList<>(List.of(
                "FLOAT DEFAULT 1.5",
                "DOUBLE DEFAULT 2.5",
                "BIT(9) DEFAULT 5",
                "BIT(64) DEFAULT 5",
                "YEAR DEFAULT 2000",
                "SET('a', 'b') DEFAULT 'b'",
                "CHAR(200) DEFAULT 'wide'",
                "CHAR(3) DEFAULT 'abc'",
                "VARCHAR(300) DEFAULT 'long'",
                "TINYBLOB DEFAULT ('a')",
                "TEXT DEFAULT ('b')",
                "MEDIUMBLOB DEFAULT ('c')",
                "LONGTEXT DEFAULT ('d')",
                "JSON DEFAULT ('[1]')",
                "POINT DEFAULT (POINT(1, 2))",
                "SMALLINT DEFAULT 1",
                "INT"));
        IntStream.rangeClosed(1, 19)
                .forEach(digits -> columns.add("DECIMAL(" + 2 * digits + ", " + digits + ") DEFAULT -1.5"));
        IntStream.rangeClosed(0, 6)
                .forEach(digits -> columns.addAll(List.of(
                        "TIME(" + digits + ") DEFAULT '01:02:03'",
                        "DATETIME(" + digits + ") DEFAULT '2020-01-01'",
                        "TIMESTAMP(" + digits + ") NULL DEFAULT '2020-01-01'")));
        if (!MYSQL) {
            columns.addAll(List.of(
                    "VARCHAR(20) COMPRESSED DEFAULT 'e'",
                    "VARCHAR(500) COMPRESSED DEFAULT 'f'",
                    "TEXT COMPRESSED DEFAULT (REPEAT('g', 900))",
                    "INET6 DEFAULT '::1'"));
            resources.push(() -> sql("SET GLOBAL mysql56_temporal_format = ON"));
        }
        String definition = IntStream.range(0, columns.size())
                .mapToObj(index -> "c" + index + " " + columns.get(index))
                .collect(Collectors.joining(", ", "(", ", id INT)"));
        start();
        for (String format : MYSQL ? List.of("DO 0") : List.of("DO 0", "SET GLOBAL mysql56_temporal_format = OFF")) {
            sql(
                    format,
                    "DROP TABLE IF EXISTS items, shelves",
                    "CREATE TABLE items " + definition,
                    "CREATE TABLE shelves " + definition);
            awaitCaughtUp();
            assertThat(invalidatedBy("INSERT INTO items (id) VALUES (1), (2)", "UPDATE items SET id = 4 WHERE id = 2"))
                    .containsExactly(1, 2, 4);
            assertThat(invalidatedBy("INSERT INTO shelves (id) VALUES (1), (2)", "DELETE FROM shelves"))
                    .as("a table that is not mapped")
                    .isEmpty();
        }
    }

    @Test
    void anEventThatKeepsBreakingTheReaderIsSkippedAsAGap() throws SQLException {
        BinlogInvalidator reader = start(builder().invalidate("items", cache, List.of("id"), values -> {
            if (values.contains(2L)) {
                throw new StackOverflowError("in the key function");
            }
            return values.get(0);
        }));
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 2")).contains(2);
        assertThat(reader.gaps()).isEqualTo(2);
        assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 1")).containsExactly(1);
    }

    /** The binlog's connection is tried by itself, since the driver's would refuse a bad certificate first. */
    @Test
    void theBinlogsConnectionIsAsStrictAboutTlsAsItsUrl() throws Exception {
        String ca = "&serverSslCert=" + certificates.resolve("server.pem");
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(certificates.resolve("server.pem"));
                OutputStream out = Files.newOutputStream(certificates.resolve("ca.p12"))) {
            store.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, "secret".toCharArray());
        }
        String byAddress = "jdbc:mariadb://127.0.0.1:" + database.port() + "/shop?";
        String byOtherName = byAddress.replace("127.0.0.1", "localhost");
        Position head;
        try (MysqlDatabase server = new MysqlDatabase(source(jdbcUrl()))) {
            head = server.head();
        }
        for (String url : List.of(
                byAddress + "useSsl=true" + ca,
                byAddress + "sslMode=trust",
                byAddress + "useSsl=true&trustServerCertificate=true",
                byOtherName + "sslMode=verify-ca" + ca,
                byAddress + "sslMode=verify-full&serverSslCert=" + Files.readString(certificates.resolve("server.pem")),
                byAddress.replace("mariadb", "mysql")
                        + "sslMode=VERIFY_IDENTITY&trustCertificateKeyStorePassword=secret&trustCertificateKeyStoreUrl="
                        + certificates.resolve("ca.p12").toUri())) {
            EventStream.requireAccess(source(url), head);
        }
        for (String url : List.of(
                byAddress + "useSsl=true",
                byAddress + "sslMode=verify-ca&serverSslCert=" + certificate("stranger"),
                byOtherName + "useSsl=true" + ca,
                byAddress + "sslMode=trust&enabledSslProtocolSuites=TLSv1.2")) {
            assertThatThrownBy(() -> EventStream.requireAccess(source(url), head), url)
                    .hasCauseInstanceOf(SSLException.class);
        }
        if (!MYSQL) {
            start(builder(client, byAddress + "useSsl=true" + ca).invalidate("items", cache, "id"));
            assertThat(invalidatedBy("UPDATE items SET name = 'v2' WHERE id = 1"))
                    .containsExactly(1);
        }
    }

    @Test
    @DisabledIfSystemProperty(named = "mysql", matches = "true")
    void aReplicaThatDoesNotLogWhatItReplicatesFailsTheStart() throws SQLException {
        resources.push(() -> sql("STOP SLAVE", "RESET SLAVE ALL"));
        sql("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = " + database.port(), "START SLAVE SQL_THREAD");
        assertThatThrownBy(builder().clear("items", cache)::start).hasMessageContaining("log_slave_updates");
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
        if (sql("SELECT @@gtid_mode").equals("ON")) {
            assertThat(invalidatedBy("SET gtid_next = 'AUTOMATIC:tag'", "UPDATE items SET name = 'v2' WHERE id = 3"))
                    .containsExactly(3);
        }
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
        // With no replica to acknowledge it, the commit waits out this timeout after the binlog has been sent.
        String setting = MYSQL ? "SET GLOBAL rpl_semi_sync_source_" : "SET GLOBAL rpl_semi_sync_master_";
        sql(setting + "wait_point = AFTER_SYNC", setting + "timeout = 1000", setting + "enabled = ON");
        resources.push(() -> sql(setting + "enabled = OFF"));
        Future<String> update = inBackground("UPDATE items SET name = 'v2' WHERE id = 1");
        until(() -> readThroughCache().equals("v2") && update.isDone());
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
                "redis://127.0.0.1:" + proxy.portFor(redis.primaryPorts().get(0)));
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
                "ALTER TABLE items ADD weight DOUBLE, ADD seen TIMESTAMP NULL",
                "CREATE USER weak",
                "GRANT REPLICATION CLIENT, SELECT ON *.* TO weak");
        assertThatThrownBy(builder().invalidate("items", cache, "weight")::start)
                .hasMessageContaining("type double");
        assertThatThrownBy(builder().invalidate("items", cache, "seen")::start).hasMessageContaining("time zone");
        assertThatThrownBy(BinlogInvalidator.builder(client, database.jdbcUrl(), "weak", "")
                        .clear("items", cache)::start)
                .hasMessageContainingAll("REPLICATION SLAVE", "Access denied");
        resources.push(() -> sql("SET GLOBAL binlog_format = ROW"));
        sql("SET GLOBAL binlog_format = MIXED");
        assertThatThrownBy(builder().clear("items", cache)::start)
                .hasMessageContaining("binlog_format MIXED. Set it to ROW");
    }
}
