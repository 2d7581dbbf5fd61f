package dev.cinnabar.server.topology;

import static dev.cinnabar.server.CinnabarCluster.slotOf;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.util.JedisClusterCRC16;

class ClusterTest {
    private static final int SLOT = slotOf("a");

    private final ManualClock clock = new ManualClock();
    private final CinnabarCluster cluster =
            CinnabarCluster.start(2, 1, CinnabarServer.builder().clock(clock).option("cluster-databases", "2"));
    private final CinnabarServer other = cluster.primaries().get(0);
    private final CinnabarServer owner = cluster.primaryOf("a");
    private final List<RespClient> clients = new ArrayList<>();

    @AfterEach
    void close() {
        clients.forEach(RespClient::close);
        cluster.close();
    }

    private RespClient connect(CinnabarServer node) {
        clients.add(new RespClient(node.port()));
        return clients.get(clients.size() - 1);
    }

    private static String redirect(String kind, CinnabarServer node) {
        return kind + " " + SLOT + " 127.0.0.1:" + node.port();
    }

    private RespClient blockOn(CinnabarServer node, Object... words) {
        RespClient blocked = connect(node);
        blocked.send(words);
        RespClient observer = connect(node);
        await().atMost(Duration.ofMinutes(1))
                .until(() -> observer.call("INFO", "clients").text().contains("blocked_clients:1"));
        return blocked;
    }

    @Test
    void slotsAreThoseThatJedisComputes() {
        var random = new Random(8);
        for (int i = 0; i < 20_000; i++) {
            String key = random.ints(random.nextInt(9), 0, 7)
                    .mapToObj(at -> "{}{}abé".substring(at, at + 1))
                    .collect(Collectors.joining());
            assertThat(slotOf(key)).as(key).isEqualTo(JedisClusterCRC16.getSlot(key));
        }
    }

    @Test
    void aServerOnItsOwnHasNoClusterSupport() {
        try (var server = CinnabarServer.start()) {
            for (String request : List.of("CLUSTER INFO", "CLUSTER KEYSLOT a", "CLUSTER MEET h 1", "ASKING")) {
                assertThat(connect(server).run(request)).contains("ERR This instance has cluster support disabled");
            }
        }
    }

    @Test
    void aReplicaServesReadsAfterReadonly() {
        connect(owner).run("SET a 1");
        cluster.awaitReplication();
        RespClient replica = connect(cluster.replicasOf(owner).get(0));
        assertThat(replica.call("GET", "a").text()).isEqualTo(redirect("MOVED", owner));
        replica.run("READONLY");
        assertThat(replica.call("GET", "a").text()).isEqualTo("1");
        assertThat(replica.call("SET", "a", 2).text()).isEqualTo(redirect("MOVED", owner));
    }

    @Test
    void aMoveTakesValuesDeadlinesAndAllDatabasesAlongToTheReplicas() {
        RespClient source = connect(owner);
        List.of("SETEX {a}text 60 x", "SETEX {a}gone 1 x", "XADD {a}log 1-1 f v", "SELECT 1", "RPUSH {a}list p q")
                .forEach(source::run);
        source.call("SET", "{a}large", "x".repeat(3 << 20));
        clock.advance(Duration.ofSeconds(2));
        cluster.moveSlot(SLOT, other);
        cluster.awaitReplication();

        assertThat(source.call("INFO", "keyspace").text()).doesNotContain("keys=");
        assertThat(connect(cluster.replicasOf(owner).get(0)).call("DBSIZE").number())
                .isZero();
        RespClient target = connect(cluster.failover(other));
        assertThat(target.call("KEYS", "*").texts()).containsExactlyInAnyOrder("{a}text", "{a}log");
        assertThat(target.call("PTTL", "{a}text").number()).isEqualTo(58_000);
        target.run("SELECT 1");
        assertThat(target.call("LRANGE", "{a}list", 0, -1).texts()).containsExactly("p", "q");
        assertThat(target.call("STRLEN", "{a}large").number()).isEqualTo(3 << 20);
    }

    @Test
    void aMoveStopsAfterTheNamedKeys() {
        RespClient source = connect(owner);
        source.run("MSET {a}1 x {a}2 y");
        cluster.beginSlotMove(SLOT, other, "{a}1");
        assertThat(source.call("GET", "{a}1").text()).isEqualTo(redirect("ASK", other));
        assertThat(source.call("GET", "{a}2").text()).isEqualTo("y");
        assertThatThrownBy(() -> cluster.moveSlot(SLOT, owner)).hasMessageContaining("half moved");
        assertThatThrownBy(() -> cluster.remove(other)).hasMessageContaining("half moved");
        cluster.moveSlot(SLOT, other);
        assertThat(connect(other).call("MGET", "{a}1", "{a}2").texts()).containsExactly("x", "y");
    }

    @Test
    void waitersAreSentOnWhenTheirNodeLosesTheSlot() {
        RespClient subscriber = connect(owner);
        subscriber.run("SSUBSCRIBE a");
        RespClient blocked = blockOn(owner, "BLPOP", "a", 0);
        cluster.moveSlot(SLOT, other);
        assertThat(blocked.read().text()).isEqualTo(redirect("MOVED", other));
        assertThat(subscriber.read().texts()).containsExactly("sunsubscribe", "a", "0");

        connect(other).run("XGROUP CREATE a g $ MKSTREAM");
        blocked = blockOn(other, "XREADGROUP", "GROUP", "g", "c", "BLOCK", 0, "STREAMS", "a", ">");
        cluster.beginSlotMove(SLOT, owner, "a");
        assertThat(blocked.read().text()).isEqualTo(redirect("ASK", owner));
        cluster.moveSlot(SLOT, owner);

        blocked = blockOn(owner, "BLPOP", "{a}list", 0);
        CinnabarServer promoted = cluster.failover(owner);
        assertThat(blocked.read().text()).isEqualTo(redirect("MOVED", promoted));
    }

    @Test
    void aMessageReachesEachNodeOnce() {
        List<RespClient> subscribers =
                cluster.nodes().stream().map(this::connect).toList();
        subscribers.forEach(subscriber -> subscriber.run("SUBSCRIBE news"));
        RespClient onReplica = connect(cluster.replicasOf(owner).get(0));
        onReplica.run("SSUBSCRIBE a");
        RespClient publisher = connect(owner);
        for (String message : List.of("1", "2")) {
            publisher.call("EVAL", "redis.call('PUBLISH', 'news', ARGV[1])", 0, message);
            publisher.call("SPUBLISH", "a", message);
            cluster.awaitReplication();
            subscribers.forEach(
                    client -> assertThat(client.read().texts()).containsExactly("message", "news", message));
            assertThat(onReplica.read().texts()).containsExactly("smessage", "a", message);
        }
    }

    @Test
    void aClosedPrimaryIsReplacedAndComesBackAsAReplica() {
        connect(owner).run("SET a 1");
        cluster.awaitReplication();
        owner.close();
        assertThat(connect(other).call("CLUSTER", "NODES").text()).contains(owner.port() + "@0 master,fail");
        assertThatThrownBy(() -> cluster.moveSlot(0, owner)).hasMessageContaining("is closed");
        CinnabarServer promoted = cluster.failover(owner);
        assertThatThrownBy(() -> cluster.failover(promoted)).hasMessageContaining("no running replica");
        assertThat(connect(promoted).call("INCR", "a").number()).isEqualTo(2);

        owner.restart();
        cluster.awaitReplication();
        assertThat(cluster.failover(promoted)).isSameAs(owner);
        assertThat(connect(owner).call("INCR", "a").number()).isEqualTo(3);
    }

    @Test
    void nodesComeAndGoWithoutLosingKeysOrFunctions() {
        connect(other)
                .call("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('one', function() return 1 end)");
        connect(owner).run("SET a 1");
        CinnabarServer added = cluster.addPrimary();
        assertThat(connect(added).call("FCALL", "one", 0).number()).isEqualTo(1);
        CinnabarServer replica = cluster.addReplica(added);
        cluster.remove(owner);
        assertThat(cluster.primaryOf("a")).isSameAs(added);
        assertThat(connect(added).call("GET", "a").text()).isEqualTo("1");
        cluster.remove(other);
        cluster.remove(replica);
        assertThat(cluster.nodes()).containsExactly(added);
        assertThat(connect(added).call("CLUSTER", "NODES").text()).endsWith("connected 0-16383\n");
        assertThatThrownBy(() -> cluster.remove(added)).hasMessageContaining("last primary");
    }

    @Test
    void mistakesAreNamed() {
        assertThatThrownBy(() -> cluster.moveSlot(16_384, other)).hasMessageContaining("from 0 to 16383");
        assertThatThrownBy(() -> cluster.beginSlotMove(SLOT, other, "b")).hasMessageContaining("'b' is in slot");
        assertThatThrownBy(() -> cluster.failover(cluster.replicasOf(owner).get(0)))
                .hasMessageContaining("not a primary");
        assertThatThrownBy(() -> CinnabarCluster.start(0, 0)).isInstanceOf(IllegalArgumentException.class);
    }
}
