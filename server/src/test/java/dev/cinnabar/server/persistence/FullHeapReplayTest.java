package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullHeapReplayTest {
    /** A replica logs whatever its primary accepted, so a log may hold more than clients could have written here. */
    @Test
    void theLimitsOnClientsWritesDoNotApplyToTheLog(@TempDir Path folder) {
        int keys = 4000;
        try (var roomy = CinnabarServer.builder().dir(folder).option("save", "").start();
                var client = new RespClient(roomy.port())) {
            for (int key = 0; key < keys; key++) {
                client.call("SETRANGE", key, 10_000, "x");
            }
            assertThat(client.run("RENAME 0 a-longer-name")).isEqualTo("+OK");
        }
        List<String> program = Jvm.server("-Xmx64m", "-XX:+UseSerialGC");
        try (var small = new ServerProcess(program, "--dir", folder.toString());
                var client = small.connect()) {
            assertThat(client.run("SET one more")).startsWith("-OOM");
            assertThat(client.run("STRLEN a-longer-name")).isEqualTo(":10001");
            assertThat(client.call("DBSIZE").number()).isEqualTo(keys);
        }
    }
}
