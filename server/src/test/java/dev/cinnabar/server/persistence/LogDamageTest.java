package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.Rounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to a log that this server wrote. */
class LogDamageTest {
    @TempDir
    Path folder;

    private CinnabarServer start(String... options) {
        CinnabarServer.Builder builder = CinnabarServer.builder()
                .dir(folder)
                .option("loglevel", "nothing")
                .option("save", "");
        for (int i = 0; i < options.length; i += 2) {
            builder.option(options[i], options[i + 1]);
        }
        return builder.start();
    }

    private String session(String commands, String... options) {
        try (CinnabarServer server = start(options);
                RespClient client = new RespClient(server.port())) {
            String reply = "";
            for (String command : commands.split("; ", -1)) {
                reply = client.run(command);
                if (command.equals("BGREWRITEAOF")) {
                    Contents.awaitIdle(client);
                }
            }
            return reply;
        }
    }

    private Path file(String ending) {
        return folder.resolve("appendonlydir/appendonly.aof." + ending);
    }

    @Test
    void noFlippedBitInAnyFileChangesTheDataUnnoticed() throws IOException {
        session("SET base value; BGREWRITEAOF; MULTI; INCR n; RPUSH l x y; EXEC", "aof-use-rdb-preamble", "no");
        session("SET long " + "v".repeat(25) + "; SET last 1");
        try (CinnabarServer server = start("appendonly", "no", "enable-debug-command", "yes");
                RespClient client = new RespClient(server.port())) {
            String digest = client.run("DEBUG DIGEST");
            for (Path file : List.of(file("2.base.aof"), file("2.incr.aof"), file("manifest"))) {
                byte[] sound = Files.readAllBytes(file);
                for (int bit = 0; bit < sound.length * 8; bit += Rounds.of(5, 1)) {
                    byte[] bad = sound.clone();
                    bad[bit / 8] ^= (byte) (1 << bit % 8);
                    Files.write(file, bad);
                    String reply = client.run("DEBUG LOADAOF");
                    if (reply.equals("+OK")) {
                        // Only the manifest's field names and the log's very last byte can change without harm.
                        assertThat(file.equals(file("manifest")) || bit / 8 == sound.length - 1)
                                .as(file + " " + bit)
                                .isTrue();
                        assertThat(client.run("DEBUG DIGEST"))
                                .as(file + " " + bit)
                                .isEqualTo(digest);
                    } else {
                        assertThat(reply).contains("appendonlydir");
                    }
                }
                Files.write(file, sound);
            }
        }
    }

    @Test
    void aLogCutAnywhereAfterItsFirstLineLoadsAndGoesOn() throws IOException {
        session("INCR n; MULTI; INCR n; INCR n; EXEC");
        byte[] sound = Files.readAllBytes(file("1.incr.aof"));
        for (int length = 15; length <= sound.length; length += 3) {
            Files.write(file("1.incr.aof"), Arrays.copyOf(sound, length));
            String reply = session("INCRBY n 10");
            assertThat(reply).isIn(":10", ":11", ":13");
            assertThat(session("INCRBY n 0")).isEqualTo(reply);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aManifestThatHasLostItsLastLineIsRefused(boolean hasChecksum) throws IOException {
        session("SET a 1");
        String first = Files.readAllLines(file("manifest")).get(0);
        Files.writeString(file("manifest"), (hasChecksum ? first : first.replaceFirst(" size .*", "")) + "\n");
        assertThatThrownBy(this::start).hasMessageContaining("appendonly.aof.manifest");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100})
    void anIncrementThatIsEmptyOrAllZerosIsRefused(int zeros) throws IOException {
        session("SET a 1");
        Files.write(file("1.incr.aof"), new byte[zeros]);
        assertThatThrownBy(this::start).hasMessageContaining("1.incr.aof has been emptied");
    }

    @Test
    void aLogThatWasEditedOnPurposeLoadsWhenToldAndIsThenSound() throws IOException {
        session("SET a 1; FLUSHALL");
        Path log = file("1.incr.aof");
        Files.writeString(log, Files.readString(log).replace("*1\r\n$8\r\nFLUSHALL\r\n", ""));
        assertThatThrownBy(this::start).hasMessageContaining("--aof-load-unverified yes");
        assertThat(session("INCR a", "aof-load-unverified", "yes")).isEqualTo(":2");
        assertThat(session("INCR a")).isEqualTo(":3");
    }

    @Test
    void aCommandWithALongReplyIsReplayedWhole() {
        String element = " " + "x".repeat(50_000);
        session("RPUSH l" + element.repeat(5) + "; LPOP l 4; SET s" + element + "; APPEND s" + element
                + "; GETSET s 1; INCR s");
        assertThat(session("LLEN l") + session("GET s")).isEqualTo(":1\"2\"");
    }

    @Test
    void aCommandThatThisServerCannotRunStopsTheStart() {
        session("SELECT 9; SET a 1");
        assertThatThrownBy(() -> start("databases", "4")).hasMessageContaining("DB index is out of range");
    }

    @Test
    void aTransactionLongerThanTheReadBufferIsVerifiedAndRunOnce() throws IOException {
        String script = "EVAL for\ti=1,40000\tdo\tredis.call('INCR','n')end 0";
        session(script + "; " + script);
        assertThat(session("GET n")).isEqualTo("\"80000\"");
        String log = Files.readString(file("1.incr.aof"));
        Files.writeString(file("1.incr.aof"), log.replaceFirst("\nn\r", "\nm\r"));
        assertThatThrownBy(this::start).hasMessageContaining("checksum");
    }
}
