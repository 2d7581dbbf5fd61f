package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import io.lettuce.core.RedisClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.JedisSentinelPool;

/** Three real Sentinels supervise two of our servers. */
class SentinelTest {
    private final List<ServerProcess> sentinels = new ArrayList<>();

    @AfterEach
    void stopSentinels() {
        sentinels.forEach(ServerProcess::close);
    }

    private void tellSentinels(String line) {
        sentinels.forEach(sentinel -> tell(sentinel, line));
    }

    private static void tell(ServerProcess sentinel, String line) {
        try (var client = sentinel.connect()) {
            assertThat(client.run("SENTINEL " + line)).isEqualTo("+OK");
        }
    }

    private void awaitSentinels(String line, String part) {
        for (var sentinel : sentinels) {
            try (var client = sentinel.connect()) {
                await(line + " to show " + part, () -> client.run(line).contains(part));
            }
        }
    }

    /** Clients fail for a moment, and then go on with no help. */
    private static void awaitWrite(String who, Callable<Object> write) {
        await(who + " to write", () -> {
            try {
                return write.call() != null;
            } catch (RuntimeException notYet) {
                return false;
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"valkey-sentinel", "redis-sentinel"})
    @SuppressWarnings("deprecation") // JedisSentinelPool is what most applications still use.
    void aKilledPrimaryIsReplacedAndRejoinsAsAReplica(String program, @TempDir Path folder) throws Exception {
        for (int i = 0; i < 3; i++) {
            Path file = Files.createFile(folder.resolve(i + ".conf"));
            sentinels.add(new ServerProcess(List.of(Programs.require(program).toString(), file.toString())));
        }
        Path replicaFile = Files.createFile(folder.resolve("replica.conf"));
        Set<String> addresses =
                sentinels.stream().map(each -> "127.0.0.1:" + each.port()).collect(Collectors.toSet());
        try (var primary = new ServerProcess(Jvm.server());
                var replica = CinnabarServer.builder().configFile(replicaFile).start();
                var writer = primary.connect()) {
            try (var setup = new RespClient(replica.port())) {
                setup.run("REPLICAOF 127.0.0.1 " + primary.port());
                setup.run("CONFIG REWRITE");
            }
            assertThat(writer.run("WAIT 1 0")).isEqualTo(":1");
            // PING-PERIOD stays: a promotion needs an INFO younger than five of them, and one comes each second.
            tellSentinels("DEBUG INFO-PERIOD 200 PUBLISH-PERIOD 200 ASK-PERIOD 100 TILT-TRIGGER 60000");
            tellSentinels("MONITOR main 127.0.0.1 " + primary.port() + " 4");
            // All judge and vote, but only one can reach its quorum and stand for election, so no vote is split.
            tell(sentinels.get(0), "SET main quorum 2");
            tellSentinels("SET main failover-timeout 5000");
            awaitSentinels("INFO sentinel", "slaves=1,sentinels=3");
            awaitSentinels("SENTINEL REPLICAS main", "\"master-link-status\", \"ok\"");

            var factory = new LettuceConnectionFactory(new RedisSentinelConfiguration("main", addresses));
            factory.start();
            try (var pool = new JedisSentinelPool("main", addresses);
                    var lettuce = RedisClient.create("redis-sentinel://" + String.join(",", addresses) + "#main")) {
                var commands = lettuce.connect().sync();
                var template = new StringRedisTemplate(factory);
                Map<String, Callable<Object>> clients = Map.of(
                        "Lettuce", () -> commands.sadd("clients", "lettuce"),
                        "Spring", () -> template.opsForSet().add("clients", "spring"),
                        "Jedis",
                                () -> {
                                    try (var jedis = pool.getResource()) {
                                        return jedis.sadd("clients", "jedis");
                                    }
                                });
                clients.forEach(SentinelTest::awaitWrite);
                writer.run("DEL clients");

                int confirmed = writeUntilKilled(primary, writer);
                // Short only while the primary is really dead, so that a slow machine causes no other failover.
                tellSentinels("SET main down-after-milliseconds 1000");
                awaitSentinels("SENTINEL GET-MASTER-ADDR-BY-NAME main", "\"" + replica.port() + "\"");
                tellSentinels("SET main down-after-milliseconds 30000");
                clients.forEach(SentinelTest::awaitWrite);
                assertThat(commands.scard("clients")).isEqualTo(3);
                assertThat(commands.llen("ledger")).isGreaterThanOrEqualTo(confirmed);
                assertThat(replicaFile).content().doesNotContain("replicaof");
            } finally {
                factory.destroy();
            }

            primary.restart();
            awaitWrite("the new primary, and the old one", () -> {
                try (var rejoined = primary.connect()) {
                    return rejoined.run("ROLE").contains(replica.port() + ", \"connected\"") ? true : null;
                }
            });
            Contents.assertSame(Contents.of(primary.port()), Contents.of(replica.port()), "the old primary");
        }
    }

    /** Returns how many writes WAIT had confirmed. */
    private static int writeUntilKilled(ServerProcess primary, RespClient writer) {
        var confirmed = new AtomicInteger();
        var writing = CompletableFuture.runAsync(() -> {
            while (writer.run("RPUSH ledger entry").startsWith(":")
                    && writer.run("WAIT 1 0").equals(":1")) {
                confirmed.incrementAndGet();
            }
        });
        await("some writes", () -> confirmed.get() >= 100);
        primary.kill();
        assertThat(writing).failsWithin(Duration.ofSeconds(60));
        return confirmed.get();
    }
}
