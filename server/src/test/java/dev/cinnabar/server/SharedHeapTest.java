package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.lang.ref.Reference;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Embedded servers raise no OutOfMemoryError in their host, which here would exit on one. */
class SharedHeapTest {
    private static final int MEGABYTE = 1 << 20;

    /** An application that fills most of its heap, too quickly for the JVM to have collected the old generation. */
    static final class FullHost {
        public static void main(String[] arguments) throws InterruptedException {
            var own = Stream.generate(() -> new byte[16_368])
                    .limit(Runtime.getRuntime().maxMemory() / 16_384 * 70 / 100)
                    .toList();
            try {
                serve(arguments, null);
            } finally {
                Reference.reachabilityFence(own);
            }
        }
    }

    /** An application with the default test cluster, whose ports it lists at the key {@code ports}. */
    static final class ClusterHost {
        public static void main(String[] arguments) throws InterruptedException {
            serve(arguments, CinnabarCluster.start());
        }
    }

    private static void serve(String[] arguments, CinnabarCluster cluster) throws InterruptedException {
        var server = CinnabarServer.builder()
                .option("port", arguments[List.of(arguments).indexOf("--port") + 1])
                .start();
        if (cluster != null) {
            try (var client = new RespClient(server.port())) {
                var ports = Stream.concat(Stream.of("b", "c", "a").map(cluster::primaryOf), cluster.nodes().stream());
                client.call(
                        "RPUSH",
                        "ports",
                        String.join(" ", ports.map(node -> "" + node.port()).toList()));
            }
        }
        Thread.sleep(Long.MAX_VALUE);
    }

    private static ServerProcess start(Class<?> host, String collector) {
        var program = Jvm.command(
                host.getName(), "-Xmx128m", "-XX:+Use" + collector + "GC", "-XX:+ExitOnOutOfMemoryError", "-Xlog:gc");
        return new ServerProcess(program);
    }

    @ParameterizedTest
    @ValueSource(strings = {"G1", "Serial", "Parallel"})
    void aLargeValueIsRefusedInAFullHost(String collector) {
        try (var host = start(FullHost.class, collector);
                var client = host.connect()) {
            assertThat(client.run("SETRANGE first " + 45 * MEGABYTE + " x")).startsWith("-OOM");
            int key = 0;
            for (int megabytes : new int[] {36, 30, 20, 10, 5, 5, 5, 5, 2, 2, 2}) {
                assertThat(client.run("SETRANGE " + key++ + " " + megabytes * MEGABYTE + " x"))
                        .matches("-OOM.*|:\\d+");
            }
            assertThat(client.call("DBSIZE").number()).isPositive();
            assertThat(host.output()).doesNotContain("OutOfMemoryError", "System.gc()");
        }
    }

    @Test
    void theNodesOfAClusterShareOneHeap() {
        try (var host = start(ClusterHost.class, "G1");
                var client = host.connect()) {
            String[] ports = client.call("BLPOP", "ports", 0).texts().get(1).split(" ", -1);
            String value = "v".repeat(20_000);
            for (int shard = 0; shard < 3; shard++) {
                try (var primary = new RespClient(Integer.parseInt(ports[shard]))) {
                    String reply = "OK";
                    for (int key = 0; reply.equals("OK"); key++) {
                        reply = primary.call("SET", "{" + "bca".charAt(shard) + "}" + key, value)
                                .text();
                    }
                    assertThat(reply).startsWith("OOM");
                }
            }
            long used = 0;
            for (String port : List.of(ports).subList(3, ports.length)) {
                try (var node = new RespClient(Integer.parseInt(port))) {
                    used += Long.parseLong(node.run("INFO memory").replaceFirst("(?s).*used_memory:(\\d+).*", "$1"));
                }
            }
            assertThat(used).isBetween(30L * MEGABYTE, 100L * MEGABYTE);
            assertThat(host.output()).doesNotContain("OutOfMemoryError", "System.gc()");
        }
    }
}
