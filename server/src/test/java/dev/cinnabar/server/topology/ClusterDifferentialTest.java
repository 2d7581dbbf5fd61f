package dev.cinnabar.server.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.ClusterTopology;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Recording;
import dev.cinnabar.testing.RespClient;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The same requests go to a real Valkey Cluster and to ours, before a slot moves and halfway through the move. */
class ClusterDifferentialTest {
    private static final int SLOT = CinnabarCluster.slotOf("b");
    /**
     * A bar separates words. {@code b} and {@code f} are on the first of three primaries, and {@code a} on the last. The
     * script with MGET is the last, because after it Valkey 9.1 refuses other scripts' local keys too.
     */
    private static final String REQUESTS = """
            SET|{b}1|x
            GET|a
            MGET|b|f
            MGET|{b}1|{b}2
            MGET|{b}2|{b}3
            GET|{b}2
            ASKING
            GET|{b}1
            GET|{b}1
            ASKING
            MGET|{b}1|{b}2
            ASKING
            MULTI
            GET|{b}1
            STRLEN|{b}1
            EXEC
            MULTI
            GET|b
            GET|f
            EXEC
            MULTI
            GET|a
            EXEC
            MULTI
            GET|{b}2
            EXEC
            EXEC
            WATCH|a
            SELECT|0
            SELECT|1
            MOVE|{b}1|1
            COPY|{b}1|{b}9|DB|1
            SWAPDB|0|0
            REPLICAOF|no|one
            SORT|f|BY|w*
            SORT|f|BY|nosort|GET|#
            SORT|f|BY|{f}*|GET|{f}*->x
            SORT|f|GET|*{f}
            SPUBLISH|a|m
            SPUBLISH|b|m
            EVAL|return 1|2|b|f
            EVAL|return 1|1|a
            EVAL|return redis.pcall('GET', 'a')|0
            EVAL|return redis.pcall('GET', '{b}1')|1|f
            EVAL|#!lua\\nreturn redis.pcall('GET', '{b}1')|1|f
            EVAL|#!lua\\nredis.pcall('GET', 'f') return redis.pcall('GET', '{b}1')|0
            EVAL|#!lua flags=allow-cross-slot-keys\\nreturn redis.pcall('GET', '{b}1')|1|f
            EVAL|#!lua flags=no-cluster\\nreturn 1|0
            EVAL|return redis.pcall('MGET', 'b', 'f')|0
            CLUSTER|KEYSLOT|x{}{b}
            CLUSTER|COUNTKEYSINSLOT|3300
            CLUSTER|COUNTKEYSINSLOT|16384
            CLUSTER|GETKEYSINSLOT|3300|5
            CLUSTER|GETKEYSINSLOT|3300|0
            CLUSTER|GETKEYSINSLOT|3300|-1
            CLUSTER|REPLICAS|nobody
            CONFIG|GET|cluster-enabled
            INFO|cluster
            """;

    @Test
    void repliesAreValkeys() {
        List<String> replies = new ArrayList<>();
        try (var ours =
                CinnabarCluster.start(3, 0, CinnabarServer.builder().option("extended-redis-compatibility", "no"))) {
            List<Integer> ports =
                    ours.primaries().stream().map(CinnabarServer::port).toList();
            replies.addAll(replies(ports));
            ours.beginSlotMove(SLOT, ours.primaries().get(1), "{b}1");
            replies.addAll(replies(ports));
        }
        if (Peer.VALKEY.isAvailable()) {
            try (var real = new ClusterTopology()) {
                List<String> expected = replies(real.primaryPorts());
                real.beginMigration(SLOT);
                expected.addAll(replies(real.primaryPorts()));
                assertThat(replies).containsExactlyElementsOf(expected);
            }
        }
        var recording = new Recording(Peer.VALKEY);
        recording.add(REQUESTS, replies.toString());
        recording.finish();
    }

    private static List<String> replies(List<Integer> ports) {
        List<String> replies = new ArrayList<>();
        for (int port : ports.subList(0, 2)) {
            try (var client = new RespClient(port)) {
                for (String request : REQUESTS.lines().toList()) {
                    String reply = client.call(
                                    (Object[]) request.replace("\\n", "\n").split("\\|", -1))
                            .toString();
                    for (int i = 0; i < ports.size(); i++) {
                        reply = reply.replace(":" + ports.get(i), ":node" + i);
                    }
                    replies.add(ports.indexOf(port) + " " + request + " -> " + reply);
                }
                replies.add(client.call("HELLO").texts().subList(8, 12).toString());
            }
        }
        return replies;
    }
}
