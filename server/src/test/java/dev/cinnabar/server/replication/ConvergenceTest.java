package dev.cinnabar.server.replication;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.server.persistence.Writes;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.Peer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Under random writes a replica ends equal to its primary, whoever made either. */
class ConvergenceTest {
    /** Writes whose effect depends on the time or on chance. Keys named "brief" are gone within moments. */
    private static final List<String> UNREPEATABLE = List.of(
            "SET brief# 1 PX 2",
            "INCR brief#-counter",
            "RPUSH brief#-list a",
            "SETEX string# 100000 v",
            "EXPIRE hash# 100000",
            "GETEX string# EX 200000",
            "SPOP set#",
            "SPOP set# 7",
            "INCRBYFLOAT float# 0.25",
            "HINCRBYFLOAT hash# float 1.5",
            "HEXPIRE hash# 100000 FIELDS 2 m1 m#",
            "HSETEX brief#-hash PX 2 FIELDS 1 f v",
            "XADD timed# MAXLEN ~ 20 * a b",
            "XGROUP CREATE timed# g 0 MKSTREAM",
            "XREADGROUP GROUP g c# COUNT 2 STREAMS timed# >",
            "XAUTOCLAIM timed# g thief 0 0 COUNT 3",
            "BLPOP list# 0.001",
            "BZPOPMAX zset# 0.001",
            "SORT integers LIMIT 0 9 STORE sorted#",
            "EVAL redis.call('SET',KEYS[1],redis.call('TIME')[2]..math.random(9)) 1 random#");

    private static void write(Node primary, Writes writes, Random random) {
        for (int round = 0; round < 8; round++) {
            writes.applyTo(primary.client, 50);
            for (int i = 0; i < 25; i++) {
                String line =
                        UNREPEATABLE.get(random.nextInt(UNREPEATABLE.size())).replace("#", "" + random.nextInt(4));
                assertThat(primary.run(line)).doesNotContain("unknown command");
                if (line.matches("(INCR|RPUSH) .*")) {
                    primary.client.call("PEXPIRE", line.split(" ", -1)[1], 2);
                }
            }
        }
    }

    /** Valkey and Redis do not tell their replicas of a stream's consumer until it has been given an entry. */
    private static Map<String, String> contents(Node node, String primaryMake) {
        var all = Contents.of(node.port);
        if (!primaryMake.equals("ours")) {
            all.replaceAll((key, value) -> value.replaceAll("consumers, \\d+", ""));
        }
        return all;
    }

    @ParameterizedTest
    @CsvSource({
        "ours, ours, yes",
        "ours, ours, no",
        "valkey, ours, yes",
        "redis, ours, no",
        "ours, valkey, yes",
        "ours, redis, no",
        "ours, redis, yes"
    })
    void aReplicaAndItsOwnReplicaEndEqualToThePrimary(String primaryMake, String replicaMake, String diskless) {
        long seed = Long.getLong("differential.seed", (primaryMake + replicaMake + diskless).hashCode());
        var writes = new Writes(seed).withFieldExpiry();
        var random = new Random(seed);
        try (var primary = Node.of(primaryMake);
                var replica = Node.of(replicaMake);
                var chained = Node.ours();
                var proxy = new FaultProxy()) {
            primary.set("repl-diskless-sync " + diskless + " repl-backlog-size 64mb");
            replica.set("repl-diskless-load " + (diskless.equals("yes") ? "swapdb" : "disabled"));
            replica.run("SET left-over 1");
            write(primary, writes, random);
            replica.dial(proxy.portFor(primary.port));
            write(primary, writes, random);
            replica.catchUpWith(primary);
            chained.dial(replica.port);
            write(primary, writes, random);
            proxy.refuse();
            write(primary, writes, random);
            replica.awaitInfo("master_link_status", "down");
            proxy.restore();
            write(primary, writes, random);

            for (int database = 0; database < 3; database++) {
                primary.run("SELECT " + database);
                await(
                        "brief keys to expire",
                        () -> primary.client.call("KEYS", "brief*").items().isEmpty());
            }
            var expected = contents(primary, primaryMake);
            assertThat(expected).hasSizeGreaterThan(10);
            for (var follower : List.of(replica, chained)) {
                follower.catchUpWith(primary);
                Contents.assertSame(contents(follower, primaryMake), expected, "seed " + seed);
                assertThat(follower.info("unexpected_error_replies")).isEqualTo("0");
            }
            assertThat(primary.info("sync_full")).isEqualTo("1");
            assertThat(primary.info("sync_partial_ok")).isEqualTo("1");
        }
    }

    static Stream<String> availableMakes() {
        return Stream.concat(
                Stream.of("ours"),
                Stream.of(Peer.VALKEY, Peer.REDIS)
                        .filter(Peer::isAvailable)
                        .map(peer -> peer.name().toLowerCase(Locale.ROOT)));
    }

    @ParameterizedTest
    @MethodSource("availableMakes")
    void failoverMovesTheRoleThereAndBackWithoutAFullSync(String make) {
        try (var first = Node.of(make);
                var second = Node.ours()) {
            first.run("SELECT 2");
            first.run("INCR moves");
            second.run("SELECT 2");
            second.follow(first);
            for (var pair : List.of(List.of(first, second), List.of(second, first))) {
                assertThat(pair.get(0).run("FAILOVER")).isEqualTo("+OK");
                pair.get(1).awaitInfo("role", "master");
                pair.get(1).run("INCR moves");
                pair.get(0).catchUpWith(pair.get(1));
            }
            assertThat(second.run("GET moves")).isEqualTo("\"3\"");
            assertThat(first.info("sync_full") + second.info("sync_full")).isEqualTo("10");
        }
    }
}
