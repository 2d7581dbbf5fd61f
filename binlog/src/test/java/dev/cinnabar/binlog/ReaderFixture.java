package dev.cinnabar.binlog;

import dev.cinnabar.testing.StandaloneTopology;
import dev.cinnabar.testing.Topology;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.cache.Lookup;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the tests of each database share: a Redis server, a cache of the table {@code items}, and ways to wait. */
abstract class ReaderFixture {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static Topology redis;
    static int tests;

    final String prefix = "t" + ++tests + ":";
    final Deque<AutoCloseable> resources = new ArrayDeque<>();
    Cinnabar client;
    Cache<Object, String> cache;

    abstract String jdbcUrl();

    abstract Connection connectAsAdministrator() throws SQLException;

    /** Waits until the saved position has passed all that is logged, so that nothing more will be invalidated. */
    abstract void awaitCaughtUp() throws SQLException;

    @BeforeAll
    static void startRedis() {
        redis = StandaloneTopology.any();
    }

    @AfterAll
    static void stopRedis() throws Exception {
        if (redis != null) {
            redis.close();
        }
    }

    @BeforeEach
    void buildCache() {
        client = connect(redis.uri());
        cache = client.cache("items", String.class).build();
    }

    Stream<String> savedPositions() {
        return redis.keys(prefix + "binlog:*:position").stream()
                .map(key -> redis.onEveryPrimary("GET", key).get(0).text());
    }

    /** Reads row 1 through the cache. */
    String readThroughCache() throws SQLException {
        try (Lookup<String> lookup = cache.lookup(1, null)) {
            String name = lookup.isHit() ? lookup.value() : sql("SELECT name FROM items WHERE id = 1");
            lookup.fill(name);
            return name;
        }
    }

    Future<String> inBackground(String... statements) {
        ExecutorService writer = Executors.newSingleThreadExecutor();
        resources.push(writer::shutdown);
        return writer.submit(() -> sql(statements));
    }

    Cinnabar connect(String uri) {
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

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Runs statements in one session, and returns the first value of the last result. */
    String sql(String... statements) throws SQLException {
        return execute(connectAsAdministrator(), statements);
    }

    static String execute(Connection connection, String... statements) throws SQLException {
        try (connection;
                Statement statement = connection.createStatement()) {
            for (String text : statements) {
                statement.execute(text);
            }
            ResultSet result = statement.getResultSet();
            return result != null && result.next() ? result.getString(1) : null;
        }
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }

    BinlogBuilder builder(Cinnabar instance, String url) {
        return BinlogInvalidator.builder(instance, url, "reader", "secret")
                .repeatAfter(Duration.ofMillis(20))
                .lease(Duration.ofMillis(600));
    }

    BinlogBuilder builder() {
        return builder(client, jdbcUrl());
    }

    BinlogInvalidator start(BinlogBuilder builder) throws SQLException {
        BinlogInvalidator reader = closing(builder.start());
        until(reader::isReading);
        awaitCaughtUp();
        return reader;
    }

    BinlogInvalidator start() throws SQLException {
        return start(builder().invalidate("items", cache, "id"));
    }

    /** Caches the keys, makes the change, and returns those that it invalidated. */
    List<Object> invalidatedBy(List<?> keys, String... statements) throws SQLException {
        keys.forEach(key -> cache.get(key, unused -> "cached"));
        sql(statements);
        awaitCaughtUp();
        return keys.stream()
                .filter(key -> !cache.peek(key).isHit())
                .map(Object.class::cast)
                .toList();
    }

    @Test
    @SuppressWarnings("unchecked") // The proxy passes everything on to the cache.
    void theLagGrowsWhileAnInvalidationIsHeldUp() throws SQLException {
        Semaphore gate = new Semaphore(1);
        Cache<Object, String> slow = (Cache<Object, String>) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Cache.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("invalidateAll")) {
                        gate.acquire();
                        gate.release();
                    }
                    return method.getName().equals("equals") ? proxy == arguments[0] : method.invoke(cache, arguments);
                });
        start(builder().invalidate("items", slow, "id"));
        List<DoubleSupplier> gauges = new ArrayList<>();
        client.internal().metrics().watch((id, meter) -> {
            if (id.name().equals("cinnabar.binlog.lag.seconds")) {
                gauges.add((DoubleSupplier) meter);
            }
            return () -> {};
        });
        DoubleSupplier lag = gauges.get(0);
        until(() -> lag.getAsDouble() == 0);

        gate.acquireUninterruptibly();
        try {
            sql("UPDATE items SET name = 'late' WHERE id = 1");
            until(() -> lag.getAsDouble() > 0.3 && lag.getAsDouble() < 3600);
        } finally {
            gate.release();
        }
        until(() -> lag.getAsDouble() == 0);
    }

    List<Object> invalidatedBy(String... statements) throws SQLException {
        return invalidatedBy(List.of(1, 2, 3, 4), statements);
    }
}
