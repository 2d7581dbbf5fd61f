package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.RespClient;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BusyScriptTest {
    private static final String ENDLESS = "while true do pcall(function() while true do end end) end";
    private static final String WRITES_HALF = "redis.call('SET', 'half', 1) " + ENDLESS;

    @TempDir
    Path dir;

    private CinnabarServer start() {
        return CinnabarServer.builder()
                .option("busy-reply-threshold", "5")
                .option("dir", dir.toString())
                .option("appendonly", "yes")
                .start();
    }

    private static void runUntilBusy(RespClient runner, RespClient other, Object... request) {
        runner.send(request);
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(5))
                .until(() -> other.run("PING").startsWith("-BUSY"));
    }

    @Test
    void killStopsAScriptThatCatchesEveryError() {
        try (var server = start();
                var runner = new RespClient(server.port());
                var other = new RespClient(server.port())) {
            runUntilBusy(runner, other, "EVAL", ENDLESS, 0);
            assertThat(other.run("FUNCTION KILL")).startsWith("-BUSY");
            assertThat(other.run("SCRIPT KILL")).isEqualTo("+OK");
            assertThat(runner.read().text()).startsWith("ERR Script killed by user with SCRIPT KILL");
            assertThat(other.run("SCRIPT KILL")).startsWith("-NOTBUSY");
            assertThat(runner.run("PING")).isEqualTo("+PONG");
        }
    }

    @Test
    void shutdownNoSaveKeepsEarlierWritesAndNoneOfTheScripts() {
        try (var server = start();
                var runner = new RespClient(server.port());
                var other = new RespClient(server.port())) {
            runner.run("SET whole 1");
            runUntilBusy(runner, other, "EVAL", WRITES_HALF, 0);
            assertThat(other.run("SCRIPT KILL")).startsWith("-UNKILLABLE");
            assertThat(other.run("SHUTDOWN")).startsWith("-BUSY");
            other.send("SHUTDOWN", "NOSAVE");
            assertThatThrownBy(runner::read).isInstanceOf(UncheckedIOException.class);
        }
        assertKeysAfterRestart("[\"whole\"]");
    }

    @Test
    void closeEndsAScriptThatHasNotWritten() {
        closeDuring(ENDLESS);
    }

    @Test
    void closeDropsTheWritesOfAScriptThatDoesNotEnd() {
        closeDuring(WRITES_HALF);
    }

    private void closeDuring(String script) {
        try (var server = start();
                var runner = new RespClient(server.port());
                var other = new RespClient(server.port())) {
            runner.call(
                    "EVAL",
                    "redis.call('SET', 'whole', 1) redis.set_repl(redis.REPL_NONE) redis.call('SET', 'local', 1)",
                    0);
            runUntilBusy(runner, other, "EVAL", script, 0);
        }
        assertKeysAfterRestart("[\"whole\"]");
    }

    private void assertKeysAfterRestart(String expected) {
        try (var server = start();
                var client = new RespClient(server.port())) {
            assertThat(client.run("KEYS *")).isEqualTo(expected);
        }
    }
}
