package dev.cinnabar.server.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class BullMqTest extends OnBothServers {
    private static final Path FOLDER = Path.of("src/test/node");

    @Test
    void plainDelayedRetriedAndDependentJobsComplete() throws Exception {
        if (!Files.isDirectory(FOLDER.resolve("node_modules"))) {
            throw Programs.missing("run npm install in " + FOLDER);
        }
        Process node = new ProcessBuilder(
                        Programs.require("node").toString(),
                        FOLDER.resolve("jobs.cjs").toString(),
                        "" + port)
                .redirectErrorStream(true)
                .start();
        closing(node::destroyForcibly);
        assertThat(node.inputReader(UTF_8).lines())
                .containsExactly("朱砂/0", "late/0", "flaky/2", "a/0+b/0", "{\"completed\":6,\"failed\":0}");
        assertThat(node.waitFor()).isZero();
    }
}
