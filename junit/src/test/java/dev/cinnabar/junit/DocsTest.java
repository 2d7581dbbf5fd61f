package dev.cinnabar.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cinnabar.lua.LuaFunction;
import dev.cinnabar.lua.LuaState;
import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.Fault;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.DocExamples;
import io.lettuce.core.RedisClient;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.support.caching.CacheAccessor;
import io.lettuce.core.support.caching.ClientSideCaching;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.exceptions.JedisAccessControlException;

/** Runs the Java examples of the README and of the pages on the server and on Lua. */
class DocsTest {
    private static final Path SOURCE = Path.of("src/test/java/dev/cinnabar/junit/DocsTest.java");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "server/embedding.md",
                "server/test-topologies.md",
                "server/administration.md",
                "server/persistence.md",
                "lua.md"
            })
    void everyExampleIsHere(String page) throws IOException {
        DocExamples.assertAllIn(Path.of("../docs", page), SOURCE);
    }

    @Test
    void theReadmesExamplesAreHereOrInTheStartersApplication(@TempDir Path sources) throws IOException {
        Files.copy(SOURCE, sources.resolve("server"));
        Files.copy(Path.of("../starter/src/it/src/main/java/example/Catalog.java"), sources.resolve("starter"));
        DocExamples.assertAllIn(Path.of("../README.md"), sources);
    }

    @Test
    void theArchitecturesExampleIsInTheServer() throws IOException {
        DocExamples.assertAllIn(Path.of("../docs/architecture.md"), Path.of("../server/src/main/java"));
    }

    @Test
    void keepingData(@TempDir Path folder) {
        try (var server = CinnabarServer.builder().dir(folder).start()) {
            try (var jedis = new Jedis(server.host(), server.port())) {
                jedis.set("greeting", "hello");
            }
            server.restart();
            try (var jedis = new Jedis(server.host(), server.port())) {
                assertEquals("hello", jedis.get("greeting"));
            }
        }
    }

    @Test
    void startingAServer() {
        try (var server = CinnabarServer.start();
                var jedis = new Jedis(server.host(), server.port())) {
            jedis.set("greeting", "hello");
            assertEquals("hello", jedis.get("greeting"));
        }
    }

    @Test
    void withoutASocket() {
        try (var server = CinnabarServer.start();
                var jedis = new Jedis(server::connect)) {
            jedis.set("greeting", "hello"); // runs on this thread
        }
    }

    @Test
    void movingTime() {
        var clock = new ManualClock();
        try (var server = CinnabarServer.builder().clock(clock).start();
                var jedis = new Jedis(server.host(), server.port())) {
            jedis.setex("code", 30, "4711");
            clock.advance(Duration.ofSeconds(31));
            assertNull(jedis.get("code"));
        }
    }

    @Nested
    @ExtendWith(CinnabarExtension.class)
    class LoginCodeTest {
        @Test
        void expires(CinnabarServer server, ManualClock clock) {
            try (var jedis = new Jedis(server.host(), server.port())) {
                jedis.setex("code", 30, "4711");
                clock.advance(Duration.ofSeconds(31));
                assertNull(jedis.get("code"));
            }
        }
    }

    @Nested
    class WithSettings {
        @RegisterExtension
        static final CinnabarExtension CINNABAR =
                new CinnabarExtension(builder -> builder.password("secret").clock(InstantSource.system()));

        @Test
        void thePasswordIsNeeded(CinnabarServer server) {
            try (var jedis = new Jedis(server.host(), server.port())) {
                assertThrows(JedisAccessControlException.class, jedis::ping);
            }
        }
    }

    @Test
    void aCluster() {
        try (var cluster = CinnabarCluster.start(); // three primaries, a replica each
                var client = RedisClusterClient.create(cluster.uri())) {
            var redis = client.connect().sync();
            redis.set("cart:7", "full");
            cluster.moveSlot(CinnabarCluster.slotOf("cart:7"), cluster.addPrimary());
            assertEquals("full", redis.get("cart:7"));
        }
    }

    @Test
    void aPrimaryBehindSentinels() {
        try (var sentinel = CinnabarSentinel.start(); // a primary, a replica, three Sentinels
                var pool = new JedisSentinelPool(sentinel.primaryName(), sentinel.addresses())) {
            CinnabarServer promoted = sentinel.failover();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> pool.getCurrentHostMaster().getPort() == promoted.port());
        }
    }

    @Nested
    @ExtendWith(CinnabarExtension.class)
    class WithParameters {
        @Test
        void faults(CinnabarServer server) {
            server.inject(Fault.error("SET", "READONLY You can't write against a read only replica."));
            server.inject(Fault.delay("GET", Duration.ofSeconds(2)));
            server.inject(Fault.disconnect("INCR").afterEffect().times(1));
            server.clearFaults();
            try (var jedis = new Jedis(server.host(), server.port())) {
                assertEquals("OK", jedis.set("visits", "1"));
                assertEquals(2, jedis.incr("visits"));
            }
        }

        @Test
        void aCrash(CinnabarCluster cluster) {
            CinnabarServer primary = cluster.primaryOf("cart:7");
            cluster.awaitReplication(); // without this, the last writes may be lost
            primary.close(); // its slots are out of reach, for as long as the test likes
            cluster.failover(primary);
            primary.restart(); // it comes back as a replica
            assertNotEquals(primary, cluster.primaryOf("cart:7"));
        }

        @Test
        void aReplicaTakesOver(CinnabarCluster cluster) {
            CinnabarServer promoted = cluster.failover(cluster.primaryOf("cart:7"));
            assertEquals(promoted, cluster.primaryOf("cart:7"));
        }

        @Test
        void clientSideCaching(CinnabarServer server) {
            try (var client = RedisClient.create(server.uri())) {
                var writer = client.connect().sync();
                writer.set("price", "250");
                Map<String, String> local = new ConcurrentHashMap<>();
                var cache = ClientSideCaching.enable(
                        CacheAccessor.forMap(local), client.connect(), TrackingArgs.Builder.enabled());
                cache.get("price"); // from the server once, then from the map until the key changes
                assertEquals(Map.of("price", "250"), local);
                writer.set("price", "300");
                await().atMost(Duration.ofMinutes(1)).until(local::isEmpty);
            }
        }
    }

    @Test
    void embeddingLua() {
        LuaState lua = new LuaState();
        lua.globals().putField("twice", LuaFunction.of((caller, args) -> 2 * (Double) args[0]));
        lua.globals().freeze();
        LuaFunction script = lua.compile("return twice(21)".getBytes(UTF_8), "@example");
        Object answer = lua.call(script); // 42.0
        assertEquals(42.0, answer);
    }
}
