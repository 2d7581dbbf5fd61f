package dev.cinnabar.toolkit.counter;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CountersTest {
    private static final String ADD_VIEWS = "UPDATE product SET views = views + ? WHERE id = ?";
    private static final Duration NEVER = Duration.ofDays(1);

    private final String prefix = Deployment.newPrefix();

    @OnEveryDeployment
    void countsExactlyAndExpires(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Counters counters = cinnabar.counters("c");
            assertThat(counters.add("a", Long.MAX_VALUE - 3)).isEqualTo(Long.MAX_VALUE - 3);
            assertThat(List.of(counters.add("a", 2, "r"), counters.add("a", 2, "r")))
                    .containsOnly(Long.MAX_VALUE - 1);
            assertThatThrownBy(() -> counters.add("a", 2)).hasMessageContaining("overflow");
            assertThat(counters.getAll(List.of("a", "b"))).isEqualTo(Map.of("a", Long.MAX_VALUE - 1, "b", 0L));
            assertThat(List.of(counters.reset("a"), counters.get("a"))).containsExactly(Long.MAX_VALUE - 1, 0L);
            Counters brief = counters.expiringAfter(Duration.ofMillis(100));
            assertThat(brief.add("b", 5)).isEqualTo(5);
            eventually().until(() -> brief.add("b", 1) == 1);
        }
    }

    @OnEveryDeployment
    void writeBehindNeitherLosesNorDoublesWhenFlushersRaceAndFail(Deployment deployment) throws SQLException {
        JdbcDataSource database = newDatabase();
        try (Connection connection = database.getConnection();
                Statement sql = connection.createStatement();
                Cinnabar first = deployment.builder(prefix).connect();
                Cinnabar second = deployment.builder(prefix).connect()) {
            createTables(sql);
            CountSink jdbc = CountSink.jdbc(database, ADD_VIEWS);
            AtomicInteger writes = new AtomicInteger();
            CountSink crashing = (source, number, amounts) -> {
                int turn = writes.getAndIncrement() % 3;
                if (turn > 0) {
                    jdbc.write(source, number, amounts);
                }
                if (turn < 2) {
                    throw new SQLException(turn == 0 ? "Crashed before the commit" : "Crashed after the commit");
                }
            };
            List<WriteBehindCounters> instances = Stream.of(first, second)
                    .map(client -> client.writeBehindCounters("views", Duration.ofMillis(5), crashing))
                    .toList();
            Crowd.run(3000, n -> {
                instances.get(n % 2).add("" + n % 1500, 2);
                return n;
            });
            eventually().until(() -> writes.get() >= 3);
            instances.forEach(WriteBehindCounters::close);
            WriteBehindCounters last = first.writeBehindCounters("views", NEVER, jdbc);
            last.add("7", 100, "r");
            last.add("7", 100, "r");
            last.flush();
            assertThat(last.pending("7")).isZero();
            try (ResultSet row = sql.executeQuery("SELECT MIN(views), MAX(views), SUM(views) FROM product")) {
                row.next();
                assertThat(List.of(row.getLong(1), row.getLong(2), row.getLong(3)))
                        .containsExactly(4L, 104L, 6100L);
            }

            WriteBehindCounters halfway = first.writeBehindCounters("other", NEVER, jdbc);
            halfway.add("1", 5);
            halfway.add("not a number", 1);
            halfway.flush();
            assertThat(halfway.setAside()).containsOnlyKeys("not a number");
            try (ResultSet row = sql.executeQuery("SELECT views FROM product WHERE id = 1")) {
                row.next();
                assertThat(row.getLong(1)).isEqualTo(9);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void writeBehindDoublesNothingWhenRedisGoesBackToBeforeAFlush(boolean byFailover) throws SQLException {
        JdbcDataSource database = newDatabase();
        try (Connection connection = database.getConnection();
                Statement sql = connection.createStatement();
                ServerProcess primary = ServerProcess.any("--repl-diskless-sync-delay", "0");
                ServerProcess replica = ServerProcess.any("--replicaof", "127.0.0.1", "" + primary.port());
                RespClient toPrimary = primary.connect();
                RespClient toReplica = replica.connect();
                FaultProxy proxy = new FaultProxy();
                Cinnabar cinnabar = Deployment.through(proxy, "redis://127.0.0.1:" + primary.port())
                        .connect()) {
            createTables(sql);
            WriteBehindCounters views =
                    cinnabar.writeBehindCounters("views", NEVER, CountSink.jdbc(database, ADD_VIEWS));
            // Both a sealed batch and a pending amount will come back.
            views.add("1", 1);
            WriteBehindCounters crashing = cinnabar.writeBehindCounters("views", NEVER, (source, number, amounts) -> {
                throw new SQLException("Crashed");
            });
            assertThatThrownBy(crashing::flush).hasMessageContaining("stay in Redis");
            views.add("1", 2);
            if (byFailover) {
                eventually().until(() -> toReplica.call("KEYS", "*").items().size() == 3);
                toReplica.call("REPLICAOF", "NO", "ONE");
                proxy.detour(primary.port(), replica.port());
            } else {
                eventually().until(() -> !toPrimary.call("SAVE").isError()); // The replica may be taking a snapshot.
            }
            views.add("1", 10);
            views.flush();
            views.add("1", 100);
            views.flush();
            primary.restart();

            eventually().until(() -> views.pending("1") == 3);
            views.add("1", 1000);
            assertThat(views.pending("1")).isEqualTo(1003);
            views.flush();
            assertThat(views.pending("1")).isZero();
            try (ResultSet row = sql.executeQuery("SELECT views FROM product WHERE id = 1")) {
                row.next();
                assertThat(row.getLong(1)).isEqualTo(1113);
            }
        }
    }

    private JdbcDataSource newDatabase() {
        JdbcDataSource database = new JdbcDataSource();
        database.setURL("jdbc:h2:mem:" + prefix.replace(":", "") + ";LOCK_TIMEOUT=30000");
        return database;
    }

    private static void createTables(Statement sql) throws SQLException {
        sql.execute("CREATE TABLE cinnabar_batches (source VARCHAR(255) PRIMARY KEY, batch BIGINT NOT NULL)");
        sql.execute(
                "CREATE TABLE product (id INT PRIMARY KEY, views BIGINT) AS SELECT X - 1, 0 FROM SYSTEM_RANGE(1, 1500)");
    }

    @OnEveryDeployment
    void idsAreUniqueAndRiseEvenAfterRedisLosesItsData(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            List<IdGenerator> generators = List.of(cinnabar.ids("orders"), cinnabar.ids("orders"));
            List<long[]> runs = Crowd.run(
                    8,
                    n -> LongStream.generate(generators.get(n % 2)::next)
                            .limit(20_000)
                            .toArray());
            runs.forEach(run -> assertThat(run).isSorted());
            assertThat(runs.stream().flatMapToLong(Arrays::stream).distinct().count())
                    .isEqualTo(160_000);
            cinnabar.internal().call("DEL", cinnabar.internal().keys("ids").key("orders"));
            long next = cinnabar.ids("orders").next();
            assertThat(runs).allMatch(run -> run[run.length - 1] < next);
            assertThat(IdGenerator.timeOf(next)).isBetween(Instant.now().minusSeconds(600), Instant.now());
        }
    }

    @OnEveryDeployment
    void visitorsCountOnceOverDays(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            UniqueVisitors visitors = cinnabar.uniqueVisitors("site", ZoneOffset.UTC, Duration.ofDays(3));
            LocalDate today = LocalDate.now(ZoneOffset.UTC);
            List.of("ann", "bob", "ann").forEach(visitor -> visitors.visit(visitor, today));
            List.of("ann", "cat").forEach(visitor -> visitors.visit(visitor, today.minusDays(1)));
            visitors.visit("too old", today.minusDays(10));
            assertThat(visitors.between(today, today)).isEqualTo(2);
            assertThat(visitors.between(today.minusDays(20), today)).isEqualTo(3);
        }
    }

    @OnEveryDeployment
    void aStreakCrossesTheYear(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            ZoneId nearNoon = ZoneOffset.ofHours(
                    12 - Instant.now().atOffset(ZoneOffset.UTC).getHour());
            CheckIns checkIns = cinnabar.checkIns("app", nearNoon);
            LocalDate today = LocalDate.now(nearNoon);
            Crowd.run(370, back -> checkIns.checkIn("ann", today.minusDays(back + 1L)));
            assertThat(checkIns.streak("ann")).isEqualTo(370);
            assertThat(List.of(checkIns.checkIn("ann"), checkIns.checkIn("ann")))
                    .containsExactly(true, false);
            assertThat(List.of(checkIns.streak("ann"), checkIns.streak("bob"))).containsExactly(371, 0);
            LocalDate leapDay = LocalDate.of(2024, 2, 29);
            checkIns.checkIn("bob", leapDay);
            assertThat(checkIns.days("bob", YearMonth.from(leapDay))).containsExactly(leapDay);
            assertThat(checkIns.hasCheckedIn("bob", leapDay.plusDays(1))).isFalse();
        }
    }

    @Test
    void aCountThatOverflowsItsColumnIsSetAsideAndTheOthersArrive() throws SQLException {
        JdbcDataSource database = newDatabase();
        try (Connection keeper = database.getConnection();
                Statement sql = keeper.createStatement();
                Cinnabar cinnabar = Deployment.anyServer().connect()) {
            createTables(sql);
            sql.execute("UPDATE product SET views = " + Long.MAX_VALUE + " WHERE id = 2");
            WriteBehindCounters views =
                    cinnabar.writeBehindCounters("views", NEVER, CountSink.jdbc(database, ADD_VIEWS));
            for (int round = 0; round < 2; round++) {
                List.of("1", "2", "3").forEach(id -> views.add(id, 5));
                views.flush();
            }
            try (ResultSet sum = sql.executeQuery("SELECT SUM(views) FROM product WHERE id <> 2")) {
                sum.next();
                assertThat(sum.getLong(1)).isEqualTo(20);
            }
            assertThat(views.setAside()).isEqualTo(Map.of("2", 10L));
            assertThat(views.takeSetAside("2")).isEqualTo(10);
            assertThat(views.setAside()).isEmpty();
        }
    }
}
