package dev.cinnabar.server;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EmbeddedServerTest {
    private static List<Thread> threadsOf(int port) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("cinnabar-" + port))
                .toList();
    }

    @Test
    void hundredsRunSideBySideAndLeaveNothingBehind() {
        var servers = Stream.generate(CinnabarServer::start).limit(200).toList();
        for (var server : servers) {
            try (var client = new RespClient(server.port())) {
                assertThat(client.run("INCR n")).isEqualTo(":1");
            }
        }
        servers.forEach(CinnabarServer::close);
        int port = servers.get(0).port();
        assertThat(threadsOf(port)).isEmpty();
        assertThatThrownBy(() -> new RespClient(port)).hasMessageContaining("refused");
    }

    @Test
    void aClosedServerCanBeCollected() {
        var clock = startUseAndClose();
        await("the collection", () -> {
            System.gc();
            return clock.get() == null;
        });
    }

    private static WeakReference<ManualClock> startUseAndClose() {
        var clock = new ManualClock();
        try (var server = CinnabarServer.builder().clock(clock).start();
                var client = new RespClient(server.port())) {
            client.run("SET k v EX 10");
        }
        return new WeakReference<>(clock);
    }

    @Test
    void theBuilderTakesAPasswordAndAnyOption() {
        try (var server = CinnabarServer.builder()
                        .password("pass word")
                        .option("databases", "2")
                        .start();
                var client = new RespClient(server.port())) {
            assertThat(server.uri()).isEqualTo("redis://127.0.0.1:" + server.port());
            assertThat(client.run("AUTH wrong")).startsWith("-WRONGPASS");
            assertThat(client.call("AUTH", "pass word")).hasToString("+OK");
            assertThat(client.run("SELECT 2")).isEqualTo("-ERR DB index is out of range");
        }
    }

    @Test
    void aBadOptionOrABusyPortFailsTheStart() {
        assertThatThrownBy(() ->
                        CinnabarServer.builder().option("databases", "many").start())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("option 'databases': argument couldn't be parsed into an integer");
        try (var first = CinnabarServer.start()) {
            assertThatThrownBy(() -> CinnabarServer.builder().port(first.port()).start())
                    .hasMessageContaining("can't listen on 127.0.0.1:" + first.port());
        }
    }

    @Test
    void shutdownEndsTheServerButNotTheJvm() {
        try (var server = CinnabarServer.start();
                var client = new RespClient(server.port())) {
            assertThatThrownBy(() -> client.run("SHUTDOWN")).hasMessageContaining("closed");
            await("the thread to end", () -> threadsOf(server.port()).isEmpty());
        }
    }

    @Test
    void getAndAnOverwritingSetAllocateNothing() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (var server = CinnabarServer.start();
                var client = new RespClient(server.port())) {
            String batch = IntStream.range(1000, 4000)
                    .mapToObj(i -> "*3\r\n$3\r\nSET\r\n$4\r\n" + i + "\r\n$5\r\nvalue\r\n*2\r\n$3\r\nGET\r\n$4\r\n" + i
                            + "\r\n")
                    .collect(Collectors.joining());
            long thread = threadsOf(server.port()).get(0).getId();
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 20; round++) {
                long before = threads.getThreadAllocatedBytes(thread);
                client.sendRaw(batch);
                IntStream.range(0, 6000).forEach(i -> client.read());
                least = Math.min(least, threads.getThreadAllocatedBytes(thread) - before);
            }
            // The smallest object takes 16 bytes; the JDK's selector makes a few for each poll.
            assertThat(least).isLessThan(6000);
        }
    }
}
