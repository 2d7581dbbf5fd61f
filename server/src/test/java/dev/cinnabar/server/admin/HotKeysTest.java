package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarCluster;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HotKeysTest extends ServerFixture {
    private Map<String, Reply> results() {
        return CommandDocsTest.fields(client.call("HOTKEYS", "GET").items().get(0));
    }

    @Test
    void sharesACommandsBytesAmongItsKeys() {
        expect("HOTKEYS START METRICS 2 CPU NET COUNT 2");
        client.call("GET", "a"); // 20 bytes in, 5 out
        client.call("MGET", "a", "b"); // 28 in, 14 out
        client.call("EXISTS", "c", "d", "e");
        expect("HOTKEYS STOP");
        client.call("GET", "b");

        assertThat(results().get("by-net-bytes")).hasToString("[\"a\", :46, \"b\", :21]");
        assertThat(results().get("by-cpu-time-us").items()).hasSize(4);
    }

    @Test
    void findsTheHotKeyAmongMoreKeysThanItKeeps() {
        expect("HOTKEYS START METRICS 1 NET COUNT 1");
        for (int batch = 0; batch < 200; batch++) {
            client.send("GET", "hot");
            for (int i = 0; i < 100; i++) {
                client.send("GET", "cold" + (batch * 100 + i));
            }
            for (int i = 0; i <= 100; i++) {
                client.read();
            }
        }
        assertThat(results().get("by-net-bytes").items().get(0).text()).isEqualTo("hot");
    }

    @Test
    void stopsAfterItsDuration() {
        expect("HOTKEYS START METRICS 1 CPU DURATION 5");
        assertThat(results().get("tracking-active")).hasToString(":1");
        clock.advance(Duration.ofSeconds(5));
        assertThat(results().get("tracking-active")).hasToString(":0");
        assertThat(results().get("collection-duration-ms")).hasToString(":5000");
    }

    @Test
    void inAClusterKeepsToTheChosenSlots() {
        try (var cluster = CinnabarCluster.start(1, 0);
                var node = new RespClient(cluster.primaryOf("b").port())) {
            expect(node, """
                    HOTKEYS START METRICS 1 NET SLOTS 3 3300 3299 7
                    GET b
                    GET f""");
            var results =
                    CommandDocsTest.fields(node.call("HOTKEYS", "GET").items().get(0));
            assertThat(results.get("selected-slots")).hasToString("[[:7], [:3299, :3300]]");
            assertThat(results.get("by-net-bytes").items()).hasSize(2).first().hasToString("\"b\"");
        }
    }
}
