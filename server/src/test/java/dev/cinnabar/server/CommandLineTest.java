package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    private static final List<String> PROGRAM = Jvm.server();

    @TempDir
    Path folder;

    private Process launch(String... arguments) throws IOException {
        return new ProcessBuilder(
                        Stream.concat(PROGRAM.stream(), Stream.of(arguments)).toList())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
    }

    private List<String> run(int status, String... arguments) throws Exception {
        Process process = launch(arguments);
        List<String> lines = process.inputReader().lines().toList();
        assertThat(process.waitFor()).as(lines.toString()).isEqualTo(status);
        return lines;
    }

    @Test
    void printsHelpAndItsVersion() throws Exception {
        assertThat(run(0, "--help").get(0)).startsWith("Usage: cinnabar");
        assertThat(run(0, "--version")).singleElement().asString().startsWith("Cinnabar server v=");
    }

    @Test
    void eachMistakeGetsOneLine() throws Exception {
        Files.writeString(folder.resolve("bad.conf"), "# comment\n\nport seven\n");
        assertThat(run(1, "bad.conf"))
                .containsExactly("cinnabar: bad.conf, line 3, 'port': argument couldn't be parsed into an integer");
        assertThat(run(1, "--prot", "1")).containsExactly("cinnabar: option --prot: unknown option");
        assertThat(run(1, "--requirepass=secret"))
                .containsExactly("cinnabar: option --requirepass: put a space before its value, in place of the '='");
        try (var other = CinnabarServer.start()) {
            assertThat(run(1, "--port", "" + other.port()))
                    .singleElement()
                    .asString()
                    .contains("can't listen on 127.0.0.1:" + other.port());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void readsAFileSavedOnWindowsAndStopsCleanly(boolean bySignal) throws Exception {
        int port = ServerProcess.freePort();
        Files.writeString(
                folder.resolve("redis.conf"),
                "\uFEFFDatabases 3\r\n\tport 1 \r\nrequirepass \"a b\"\r\ndaemonize yes\r\n");
        Process process =
                launch("redis.conf", "--port", "" + port, "--save", "", "--appendonly", "no", "--daemonize", "no");
        try {
            assertThat(process.inputReader()
                            .lines()
                            .anyMatch(line -> line.endsWith("ready to accept connections on port " + port)))
                    .isTrue();
            try (var client = new RespClient(port)) {
                client.call("AUTH", "a b");
                assertThat(client.call("CONFIG", "GET", "databases").texts()).containsExactly("databases", "3");
                if (bySignal) {
                    process.toHandle().destroy();
                } else {
                    client.send("SHUTDOWN");
                }
                assertThat(process.waitFor()).isZero();
            }
        } finally {
            process.destroyForcibly();
        }
    }
}
