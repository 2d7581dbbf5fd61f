package dev.cinnabar.server.admin;

import static dev.cinnabar.server.persistence.Contents.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Programs;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a process meets outside its settings: encodings, folders, limits and signals. Valkey is the control. */
@EnabledOnOs(OS.LINUX)
class ProcessEnvironmentTest {
    /** Two Chinese characters in GBK and an é in Latin-1, with a char for each byte. */
    private static final String PASSWORD = "\u00c3\u00dc\u00c2\u00eb\u00e9";

    @TempDir
    private Path folder;

    /** Valkey is the control. */
    static List<String> programs() {
        return Peer.VALKEY.isAvailable() ? List.of("cinnabar", Peer.VALKEY.program()) : List.of("cinnabar");
    }

    private static List<String> program(String name) {
        return name.equals("cinnabar")
                ? Jvm.server()
                : List.of(Programs.require(name).toString());
    }

    /** Runs a shell script in which {@code "$@"} is the program. */
    private static List<String> inShell(String script, List<String> program) {
        return Stream.concat(Stream.of("sh", "-c", script, "sh"), program.stream())
                .toList();
    }

    @Test
    void aPasswordIsItsBytes() throws IOException {
        Path file = Files.writeString(
                folder.resolve("redis.conf"),
                "requirepass %1$s\nuser shop on >%1$s ~%1$s +@all\n".formatted(PASSWORD),
                ISO_8859_1);
        var builder = CinnabarServer.builder().configFile(file);
        String changed = PASSWORD + "\u00ff";
        for (String password : List.of(PASSWORD, changed)) {
            try (var server = builder.start();
                    var client = new RespClient(server.port())) {
                for (int count = 1; count <= changed.length(); count++) {
                    assertThat(client.call("AUTH", "\u00ef\u00bf\u00bd".repeat(count))
                                    .text())
                            .startsWith("WRONGPASS");
                }
                assertThat(client.call("AUTH", "shop", PASSWORD)).hasToString("+OK");
                assertThat(client.call("GET", PASSWORD)).hasToString("nil");
                assertThat(client.call("AUTH", password)).hasToString("+OK");
                client.call("CONFIG", "SET", "requirepass", changed);
                assertThat(client.call("AUTH", changed)).hasToString("+OK");
                assertThat(client.call("CONFIG", "GET", "requirepass").texts()).endsWith(changed);
                assertThat(client.run("CONFIG REWRITE")).isEqualTo("+OK");
                assertAReplicaLogsIn(server.port(), changed);
            }
        }
    }

    private static void assertAReplicaLogsIn(int port, String password) {
        try (var replica = CinnabarServer.start();
                var client = new RespClient(replica.port())) {
            client.call("CONFIG", "SET", "primaryauth", password);
            client.call("REPLICAOF", "127.0.0.1", port);
            await("the link is up", () -> client.run("INFO replication").contains("master_link_status:up"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "exec \"$@\" --requirepass $name",
                "echo logfile $name >a.conf; exec \"$@\" a.conf",
                "echo dbfilename $name >a.conf; exec \"$@\" a.conf --port $port",
                "mkdir $name; trap 'cd ..; rm -r $name' EXIT; cd $name; \"$@\" --port 0"
            })
    void whatAnAsciiLocaleCannotExpressIsRefused(String script) throws Exception {
        String start = "export LC_ALL=C; name=$(printf 'caf\\303\\251'); port=" + ServerProcess.freePort() + "; ";
        Process process = new ProcessBuilder(inShell(start + script, Jvm.server()))
                .directory(folder.toFile())
                .start();
        try {
            assertThat(process.onExit()).succeedsWithin(Duration.ofSeconds(60));
            assertThat(process.errorReader().lines()).singleElement().asString().endsWith("LC_ALL=C.UTF-8");
            assertThat(process.exitValue()).isOne();
        } finally {
            process.destroyForcibly();
        }
    }

    @ParameterizedTest
    @MethodSource("programs")
    void idleClientsCannotTakeTheFilesThatASaveNeeds(String name) {
        List<RespClient> idle = new ArrayList<>();
        try (var server = new ServerProcess(inShell("ulimit -n 256; exec \"$@\"", program(name)));
                var client = server.connect()) {
            assertThat(client.run("SET a 1")).isEqualTo("+OK");
            Stream.generate(server::connect).limit(300).forEach(idle::add);
            assertThat(idle.get(299).read()).hasToString("-ERR max number of clients reached");
            assertThat(client.run("SAVE")).isEqualTo("+OK");
            assertThat(client.run("SET a 2")).isEqualTo("+OK");
            assertThat(client.run("CONFIG SET maxclients 1000")).contains("not able to handle");
            assertThat(Integer.parseInt(
                            client.call("CONFIG", "GET", "maxclients").texts().get(1)))
                    .isBetween(100, 224);
            assertThat(server.output()).contains("maxclients has been reduced");
        } finally {
            idle.forEach(RespClient::close);
        }
    }

    @ParameterizedTest
    @MethodSource("programs")
    void filesAreInDirAndTheLogCanBeRotated(String name) throws Exception {
        Files.writeString(folder.resolve("more.conf"), "logfile the.log\npidfile the.pid\nunixsocket the.sock\n");
        String[] options = {"--dir", folder.toString(), "--include", "more.conf", "--enable-debug-command", "yes"};
        try (var server = new ServerProcess(program(name), options);
                var client = server.connect()) {
            assertThat(folder.resolve("the.pid")).hasContent("" + server.pid());
            assertThat(folder.resolve("the.sock")).exists();
            Files.move(folder.resolve("the.log"), folder.resolve("the.log.1"));
            assertThat(new ProcessBuilder("sh", "-c", "kill -HUP " + server.pid())
                            .start()
                            .waitFor())
                    .isZero();
            assertThat(client.run("DEBUG SLEEP 0.3")).isEqualTo("+OK");
            assertThat(client.run("DEBUG LOG rotated")).isEqualTo("+OK");
            assertThat(Files.readAllLines(folder.resolve("the.log")))
                    .anyMatch(line -> line.matches(server.pid()
                            + ":M \\d\\d [A-Z][a-z]{2} \\d{4} \\d\\d:\\d\\d:\\d\\d\\.\\d{3} # DEBUG LOG: .*rotated.*"));
        }
    }

    @Test
    void aChangedSettingThatHasNoEffectIsLoggedOnce() throws IOException {
        Path data = folder.resolve("not yet there");
        try (var server = CinnabarServer.builder()
                        .dir(data)
                        .option("logfile", "the.log")
                        .option("hz", "50")
                        .option("dynamic-hz", "yes")
                        .start();
                var client = new RespClient(server.port())) {
            client.run("CONFIG SET hz 60 activedefrag yes timeout 5");
            client.run("CONFIG SET hz 70");
            assertThat(Files.readAllLines(data.resolve("the.log")))
                    .map(line -> line.replaceFirst(".* no effect in Cinnabar: ", ""))
                    .containsExactly("hz", "activedefrag");
        }
    }
}
