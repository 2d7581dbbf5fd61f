package dev.cinnabar.server.topology;

import static dev.cinnabar.testing.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarSentinel;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.JedisSentinelPool;

/** Real clients count on while the topology changes under them. */
@SuppressWarnings("deprecation") // JedisCluster and JedisSentinelPool are what existing programs use.
class TopologyClientsTest {
    private static final int PATIENCE_MILLIS = 60_000;
    private static final int SLOT = CinnabarCluster.slotOf("n");

    private static ConditionFactory eventually() {
        return await().atMost(Duration.ofMillis(PATIENCE_MILLIS));
    }

    private static CinnabarServer notOwner(CinnabarCluster cluster) {
        return cluster.primaries().stream()
                .filter(node -> !node.equals(cluster.primaryOf(SLOT)))
                .findFirst()
                .orElseThrow();
    }

    /** No increment may fail, be lost or count twice. */
    private static void countThroughChanges(CinnabarCluster cluster, LongSupplier increment) {
        CinnabarServer target = notOwner(cluster);
        List<Runnable> changes = List.of(
                () -> {},
                () -> cluster.beginSlotMove(SLOT, target, "n"),
                () -> cluster.moveSlot(SLOT, target),
                () -> cluster.failover(target));
        for (int i = 0; i < changes.size(); i++) {
            changes.get(i).run();
            assertThat(increment.getAsLong()).isEqualTo(i + 1);
        }
    }

    /** A request may fail while the client finds the new primary, but none that is answered is lost. */
    private static void countThroughFailovers(CinnabarSentinel sentinel, LongSupplier increment) {
        assertThat(increment.getAsLong()).isEqualTo(1);
        sentinel.failover();
        long count = eventually().ignoreExceptions().until(increment::getAsLong, unused -> true);
        assertThat(count).isGreaterThan(1);
        sentinel.awaitReplication();
        sentinel.primary().close();
        sentinel.failover();
        assertThat(eventually().ignoreExceptions().until(increment::getAsLong, unused -> true))
                .isGreaterThan(count);
    }

    private static JedisCluster jedis(CinnabarCluster cluster, String password) {
        var config = DefaultJedisClientConfig.builder()
                .timeoutMillis(PATIENCE_MILLIS)
                .password(password);
        return new JedisCluster(
                Set.of(new HostAndPort("127.0.0.1", cluster.nodes().get(0).port())), config.build(), 20);
    }

    @Test
    void jedisCluster() {
        try (var cluster = CinnabarCluster.start(3, 1, CinnabarServer.builder().password("secret"));
                var jedis = jedis(cluster, "secret")) {
            countThroughChanges(cluster, () -> jedis.incr("n"));
            cluster.awaitReplication();
            cluster.primaryOf("n").close();
            cluster.failover(cluster.primaryOf("n"));
            assertThat(jedis.incr("n")).isEqualTo(5);
        }
    }

    @Test
    void writesThatRaceWithChangesAreNeitherLostNorRepeated() {
        try (var cluster = CinnabarCluster.start(2, 2);
                var jedis = jedis(cluster, null)) {
            var changes = CompletableFuture.runAsync(() -> {
                for (int i = 0; i < 10; i++) {
                    CinnabarServer target = notOwner(cluster);
                    if (i % 2 == 0) {
                        cluster.beginSlotMove(SLOT, target, "n");
                    }
                    cluster.moveSlot(SLOT, target);
                    cluster.failover(target);
                }
            });
            for (long expected = 1; !changes.isDone(); expected++) {
                assertThat(jedis.incr("n")).isEqualTo(expected);
            }
            changes.join();
        }
    }

    @Test
    void lettuceCluster() {
        try (var cluster = CinnabarCluster.start();
                var client = RedisClusterClient.create(cluster.uri());
                var connection = client.connect()) {
            countThroughChanges(cluster, () -> connection.sync().incr("n"));
            cluster.awaitReplication();
            client.refreshPartitions();
            connection.setReadFrom(ReadFrom.REPLICA);
            assertThat(connection.sync().get("n")).isEqualTo("4");
            assertThat(ClusterPartitionParser.parse(connection.sync().clusterShards()))
                    .hasSize(6);
        }
    }

    @Test
    void redissonCluster() {
        try (var cluster = CinnabarCluster.start()) {
            var config = new Config().setNettyThreads(2).setThreads(2);
            config.useClusterServers()
                    .addNodeAddress(cluster.uri())
                    // A scan that finds a new primary drops the replies under way, so only redirections lead here.
                    .setScanInterval(Integer.MAX_VALUE)
                    .setMasterConnectionMinimumIdleSize(1)
                    .setSlaveConnectionMinimumIdleSize(1)
                    .setRetryAttempts(30)
                    .setTimeout(PATIENCE_MILLIS);
            countAndLock(config, increment -> countThroughChanges(cluster, increment));
        }
    }

    /** One client counts through the changes, and a second finds its way in what they have left. */
    private static void countAndLock(Config config, Consumer<LongSupplier> count) {
        config.setSlavesSyncTimeout(PATIENCE_MILLIS);
        withRedisson(config, redisson -> count.accept(redisson.getAtomicLong("n")::incrementAndGet));
        withRedisson(config, redisson -> {
            redisson.getLock("{n}lock").lock();
            assertThat(redisson.getLock("{n}lock").isHeldByCurrentThread()).isTrue();
        });
    }

    private static void withRedisson(Config config, Consumer<RedissonClient> test) {
        RedissonClient redisson = Redisson.create(config);
        try {
            test.accept(redisson);
        } finally {
            redisson.shutdown(0, 10, TimeUnit.SECONDS);
        }
    }

    @Test
    void valkeyCli() {
        try (var cluster = CinnabarCluster.start()) {
            String port = "" + cluster.nodes().get(1).port();
            countThroughChanges(cluster, () -> Long.parseLong(cli("-c", "-p", port, "INCR", "n")));
            assertThat(cli("--cluster", "check", "127.0.0.1:" + port))
                    .contains("All nodes agree", "All 16384 slots covered");
        }
    }

    private static String cli(String... arguments) {
        var command = new ArrayList<>(List.of(Programs.require("valkey-cli").toString()));
        command.addAll(List.of(arguments));
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void jedisSentinelPool() {
        try (var sentinel = CinnabarSentinel.start(2, CinnabarServer.builder().password("secret"));
                var pool = new JedisSentinelPool(
                        sentinel.primaryName(),
                        sentinel.addresses(),
                        new JedisPoolConfig(),
                        PATIENCE_MILLIS,
                        "secret")) {
            countThroughFailovers(sentinel, () -> {
                try (var jedis = pool.getResource()) {
                    return jedis.incr("n");
                }
            });
        }
    }

    @Test
    void lettuceSentinel() {
        try (var sentinel = CinnabarSentinel.start(2);
                var client = RedisClient.create(sentinel.uri());
                var connection = client.connect()) {
            countThroughFailovers(sentinel, () -> connection.sync().incr("n"));
            sentinel.awaitReplication();
            try (var reader = MasterReplica.connect(client, StringCodec.UTF8, RedisURI.create(sentinel.uri()))) {
                reader.setReadFrom(ReadFrom.REPLICA);
                assertThat(reader.sync().get("n")).isEqualTo(connection.sync().get("n"));
            }
        }
    }

    @Test
    void redissonSentinel() {
        try (var sentinel = CinnabarSentinel.start(2)) {
            var config = new Config().setNettyThreads(2).setThreads(2);
            config.useSentinelServers()
                    .setMasterName(sentinel.primaryName())
                    .addSentinelAddress(sentinel.sentinels().get(0).uri())
                    .setScanInterval(200)
                    .setMasterConnectionMinimumIdleSize(1)
                    .setSlaveConnectionMinimumIdleSize(1);
            countAndLock(config, increment -> countThroughFailovers(sentinel, increment));
        }
    }

    @Test
    void aClientThatSubscribesOnlyAfterAFailoverHearsOfIt() {
        try (var sentinel = CinnabarSentinel.start();
                var late = new RespClient(sentinel.sentinels().get(0).port());
                var current = new RespClient(sentinel.sentinels().get(1).port())) {
            int before = sentinel.primary().port();
            late.run("SENTINEL GET-MASTER-ADDR-BY-NAME mymaster");
            int after = sentinel.failover().port();
            late.run("SUBSCRIBE +switch-master");
            assertThat(late.read().texts()).endsWith("mymaster 127.0.0.1 " + before + " 127.0.0.1 " + after);

            current.run("SENTINEL GET-MASTER-ADDR-BY-NAME mymaster");
            current.run("SUBSCRIBE +switch-master");
            assertThat(current.call("PING").texts()).startsWith("pong");
        }
    }

    @Test
    void aSentinelHoldsNoDataAndAnnouncesAFailoverThatAClientAskedFor() {
        try (var sentinel = CinnabarSentinel.start(0);
                var listener = new RespClient(sentinel.sentinels().get(0).port());
                var client = new RespClient(sentinel.sentinels().get(1).port())) {
            assertThat(client.run("GET n")).contains("unknown command 'GET'");
            assertThat(client.call("ROLE").items().get(0).text()).isEqualTo("sentinel");
            assertThat(client.call("INFO").text()).contains("redis_mode:sentinel", "name=mymaster,status=ok");
            assertThat(client.run("SENTINEL REPLICAS other")).contains("No such master");
            assertThat(client.run("SENTINEL FAILOVER mymaster")).contains("NOGOODSLAVE");

            int before = sentinel.primary().port();
            int after = sentinel.addReplica().port();
            listener.run("SUBSCRIBE +switch-master");
            assertThat(client.run("SENTINEL FAILOVER mymaster")).isEqualTo("+OK");
            assertThat(listener.read().texts()).endsWith("mymaster 127.0.0.1 " + before + " 127.0.0.1 " + after);
            assertThat(sentinel.primary().port()).isEqualTo(after);
        }
    }
}
