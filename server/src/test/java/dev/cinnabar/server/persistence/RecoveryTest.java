package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.testing.RespClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a start makes of the files that it finds. */
class RecoveryTest {
    private static final String SET_A = "*3\r\n$3\r\nSET\r\n$1\r\na\r\n$1\r\n1\r\n";
    private static final String TRANSACTION =
            "*1\r\n$5\r\nMULTI\r\n*2\r\n$4\r\nINCR\r\n$1\r\na\r\n*2\r\n$4\r\nINCR\r\n$1\r\na\r\n*1\r\n$4\r\nEXEC\r\n";

    private final ManualClock clock = new ManualClock(Instant.ofEpochSecond(1_800_000_000));

    @TempDir
    Path folder;

    private CinnabarServer start(String... options) {
        CinnabarServer.Builder builder =
                CinnabarServer.builder().dir(folder).clock(clock).option("loglevel", "nothing");
        for (int i = 0; i < options.length; i += 2) {
            builder.option(options[i], options[i + 1]);
        }
        return builder.start();
    }

    /** Starts a server, runs commands, stops it without a last save, and returns the last reply. */
    private String session(String commands, String... options) {
        try (CinnabarServer server = start(options);
                RespClient client = new RespClient(server.port())) {
            String reply = "";
            for (String command : commands.split("; ", -1)) {
                reply = client.run(command);
                if (!reply.equals("+QUEUED") && !command.equals("MULTI")) {
                    Contents.awaitIdle(client);
                }
            }
            assertThatThrownBy(() -> client.run("SHUTDOWN NOSAVE")).isInstanceOf(UncheckedIOException.class);
            return reply;
        }
    }

    private Path increment() {
        return folder.resolve("appendonlydir/appendonly.aof.1.incr.aof");
    }

    @Test
    void aFolderWithOnlyAnRdbFileIsLoadedAndThenLogged() {
        session("SET a 1; SAVE", "appendonly", "no");
        assertThat(session("INCR a")).isEqualTo(":2");
        assertThat(session("INCR a")).isEqualTo(":3");
    }

    @Test
    void turningTheLogOffAndOnNeverBringsBackOlderData() {
        session("SET a 1; SAVE; INCR a");
        assertThat(session("INCR a; SAVE", "appendonly", "no")).isEqualTo("+OK");
        assertThat(session("INCR a")).isEqualTo(":4");
        session("CONFIG SET appendonly no; INCR a; BGSAVE");
        assertThat(session("INCR a")).isEqualTo(":6");
        session("CONFIG SET appendonly no; INCR a; CONFIG SET appendonly yes; INCR a");
        assertThat(session("INCR a")).isEqualTo(":9");
        session("MULTI; INCR a; CONFIG SET appendonly no; CONFIG SET appendonly yes; INCR a; EXEC; INCR a");
        assertThat(session("INCR a; BGREWRITEAOF; INCR a; SAVE; INCR a; BGREWRITEAOF", "appendonly", "no"))
                .isNotEmpty();
        assertThat(session("GET a")).isEqualTo("\"15\"");
    }

    @Test
    void withTheLogOffABackupThatWasPutInPlaceIsLoaded() throws IOException {
        session("SET a backup; SAVE");
        byte[] backup = Files.readAllBytes(folder.resolve("dump.rdb"));
        session("SET a later; SAVE");
        Files.write(folder.resolve("dump.rdb"), backup);
        assertThat(session("GET a", "appendonly", "no")).isEqualTo("\"backup\"");
    }

    @Test
    void withBothOffNothingIsWritten() {
        session("SET a 1; FLUSHALL", "appendonly", "no", "save", "");
        start("appendonly", "no", "save", "").close();
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anEmbeddedServerWithoutAFolderStaysInMemory() {
        try (CinnabarServer server =
                        CinnabarServer.builder().option("loglevel", "nothing").start();
                RespClient client = new RespClient(server.port())) {
            for (String command : List.of("SAVE", "BGSAVE", "BGREWRITEAOF", "CONFIG SET appendonly yes")) {
                assertThat(client.run(command)).contains("give it a folder");
            }
            assertThat(client.run("SET a 1")).isEqualTo("+OK");
        }
    }

    @Test
    void twoServersCannotShareAFolder() {
        try (CinnabarServer first = start()) {
            assertThatThrownBy(this::start).hasMessageContaining("another server is using the folder");
            assertThatThrownBy(() -> CrashTest.process("--dir", folder.toString()))
                    .hasMessageContaining("another server is using the folder");
            assertThat(Contents.of(first.port())).isEmpty();
        }
        assertThat(session("PING")).isEqualTo("+PONG");
    }

    @Test
    void aTornTailIsCutBackToTheLastWholeCommandOrTransaction() throws IOException {
        session("PING");
        for (int length = 0; length < TRANSACTION.length(); length++) {
            Files.writeString(increment(), SET_A + TRANSACTION.substring(0, length) + "\0".repeat(length % 3));
            assertThat(session("GET a")).isEqualTo("\"1\"");
            assertThat(increment()).hasContent(SET_A);
        }
        Files.writeString(increment(), SET_A + "#TS:1\r\n" + TRANSACTION + "*2");
        assertThatThrownBy(() -> start("aof-load-truncated", "no")).hasMessageContaining("cut short after offset");
        assertThat(session("GET a")).isEqualTo("\"3\"");
    }

    @ParameterizedTest
    @CsvSource({"*3, x3", "SET, SUT", "$3, $2", "$3, $999", "MULTI, MULTJ", "EXEC, EXED"})
    void damageElsewhereStopsTheStartAndChangesNothing(String sound, String damaged) throws IOException {
        session("PING");
        String log = SET_A + (SET_A + TRANSACTION).replace(sound, damaged) + SET_A;
        Files.writeString(increment(), log);
        assertThatThrownBy(this::start)
                .hasMessageContaining(increment().toString())
                .hasMessageMatching("(?s).*offset [1-9].*");
        assertThat(Files.readString(increment())).isEqualTo(log);
    }

    /** Writes a log without checksums, as Redis does. Words are separated by bars. */
    private void writeLog(String... commands) throws IOException {
        session("PING");
        StringBuilder log = new StringBuilder();
        for (String command : commands) {
            String[] words = command.split("\\|", -1);
            log.append('*').append(words.length).append("\r\n");
            for (String word : words) {
                log.append('$')
                        .append(word.length())
                        .append("\r\n")
                        .append(word)
                        .append("\r\n");
            }
        }
        Files.writeString(increment(), log);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET|a|1|NEWOPTION",
                "MSET|a|1|b",
                "SELECT|99",
                "EXPIRE|a|9|NEWOPTION",
                "XTRIM|s|MAXLEN|1|MINID|1",
                "RESTORE|b|0|a newer format",
                "BITFIELD|b|OVERFLOW|NEWOPTION",
                "BF.INSERT|b|NEWOPTION|ITEMS|x",
                "CF.INSERT|b|NEWOPTION|ITEMS|x",
                "TDIGEST.CREATE|b|NEWOPTION|1",
                "FUNCTION|LOAD|#!js name=lib\nreturn",
                "FUNCTION|LOAD|#!lua name=lib\nnot Lua",
                "FUNCTION|LOAD|#!lua name=lib\nredis.newFunction()"
            })
    void aCommandThatThisServerDoesNotSupportStopsTheStart(String command) throws IOException {
        writeLog("SET|a|1", command);
        assertThatThrownBy(this::start).hasMessageContaining("fails with").hasMessageContaining("aof-load-unverified");
        assertThat(session("GET a", "aof-load-unverified", "yes")).isEqualTo("\"1\"");
    }

    @Test
    void aCommandThatFailsOnTheDataIsSkippedWhateverItsErrorSays() throws IOException {
        String library = "FUNCTION|LOAD|#!lua name=unknown_syntax\nredis.register_function('f', function() end)";
        writeLog(library, library, "SET|a|text", "INCR|a", "LPUSH|a|x", "RENAME|b|c", "SET|a|1");
        assertThat(session("GET a")).isEqualTo("\"1\"");
    }

    @Test
    void aLogOrManifestChangedAtRandomLoadsOrIsRefusedByNameAndLeftAlone() throws IOException {
        session("SET a 1; MULTI; INCR a; RPUSH l x y; EXEC; SELECT 2; HSETEX h EX 99 FIELDS 1 f v; ZADD z 1 m");
        Random random = new Random(Long.getLong("seed", 1));
        try (CinnabarServer server = start("appendonly", "no", "save", "", "enable-debug-command", "yes");
                RespClient client = new RespClient(server.port())) {
            for (Path file : List.of(increment(), folder.resolve("appendonlydir/appendonly.aof.manifest"))) {
                byte[] sound = Files.readAllBytes(file);
                for (int round = 0; round < 600; round++) {
                    byte[] bad =
                            Arrays.copyOf(sound, sound.length - (round % 4 == 0 ? random.nextInt(sound.length) : 0));
                    for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                        int other = random.nextBoolean() ? random.nextInt() : sound[random.nextInt(sound.length)];
                        bad[random.nextInt(bad.length)] = (byte) other;
                    }
                    Files.write(file, bad);
                    assertThat(client.run("DEBUG LOADAOF"))
                            .as(file + ", round " + round)
                            .containsAnyOf("+OK", "appendonlydir");
                    assertThat(file).hasBinaryContent(bad);
                }
                Files.write(file, sound);
            }
        }
    }

    @Test
    void aLogOfManyKeysIsReplayedWholeAndDamageLateInItIsFound() throws IOException {
        session("PING");
        String keys = IntStream.range(10_000, 30_000)
                .mapToObj(i ->
                        "*2\r\n$4\r\nINCR\r\n$5\r\n" + i + "\r\n" + (i % 1000 == 0 ? "#TS:1\r\n" + TRANSACTION : ""))
                .collect(Collectors.joining());
        Files.writeString(increment(), keys + keys + "*2\r\n$4\r\nIN");
        assertThat(session("MGET 10000 29999 a")).isEqualTo("[\"2\", \"2\", \"80\"]");
        Files.writeString(increment(), keys + SET_A.replace("$3", "$x") + keys);
        assertThatThrownBy(this::start).hasMessageContaining("at offset " + keys.length());
    }

    @Test
    void aCommandThatBuildsOnAWriteWhichAScriptLeftOutDoesNotStopTheStart() {
        String unlogged = "EVAL redis.set_repl(redis.REPL_NONE)redis.call('SET','unlogged',1) 0";
        assertThat(session(unlogged + "; SET a 1; RENAME unlogged b; INCR a")).isEqualTo(":2");
        assertThat(session("MGET a b")).isEqualTo("[\"2\", nil]");
    }

    @Test
    void aMissingPartOrManifestStopsTheStart() throws IOException {
        session("SET a 1");
        Path aside = Files.move(increment(), folder.resolve("aside"));
        assertThatThrownBy(this::start).hasMessageContaining("incr.aof: no such file");
        Files.move(aside, increment());
        Files.delete(folder.resolve("appendonlydir/appendonly.aof.manifest"));
        assertThatThrownBy(this::start).hasMessageContaining("manifest is missing");
    }

    @Test
    void anOldSingleFileLogIsLoadedWithOrWithoutAnRdbPreamble(@TempDir Path other) throws IOException {
        session("SET b 7; SAVE", "appendonly", "no");
        Path single = Files.move(folder.resolve("dump.rdb"), folder.resolve("appendonly.aof"));
        Files.writeString(single, SET_A + TRANSACTION, StandardOpenOption.APPEND);
        assertThat(session("INCR b; MGET a b")).isEqualTo("[\"3\", \"8\"]");
        assertThat(session("MGET a b")).isEqualTo("[\"3\", \"8\"]");
        folder = other;
        Files.writeString(folder.resolve("appendonly.aof"), SET_A);
        assertThat(session("GET a")).isEqualTo("\"1\"");
    }

    @Test
    void whatDependsOnTimeOrChanceIsReplayedAsItHappened() {
        Map<String, String> expected;
        try (CinnabarServer server = start("save", "");
                RespClient client = new RespClient(server.port())) {
            for (String command : ("SADD s a b c d e f g; SPOP s 3; SET t v EX 100; SET short 1 PX 10; INCR short;"
                            + " XADD x * f v; XGROUP CREATE x g 0; XREADGROUP GROUP g c STREAMS x >; HSET h f v g w;"
                            + " HEXPIRE h 100 FIELDS 1 f; INCRBYFLOAT n 0.1; SET gone 5 PX 10; PUBLISH channel hello")
                    .split("; ", -1)) {
                assertThat(client.run(command)).doesNotStartWith("-");
            }
            client.call("RESTORE", "copy", 50_000, client.call("DUMP", "s").text());
            clock.advance(Duration.ofSeconds(1));
            assertThat(client.run("INCR gone")).isEqualTo(":1");
            expected = Contents.of(server.port());
        }
        clock.advance(Duration.ofSeconds(5));
        try (CinnabarServer server = start()) {
            Contents.assertSame(Contents.of(server.port()), expected, "replayed");
        }
    }

    @Test
    void saveRulesAndShutdownWriteTheRdbFile() {
        try (CinnabarServer server = start("appendonly", "no", "save", "60 2");
                RespClient client = new RespClient(server.port())) {
            client.run("MSET a 1 b 2");
            clock.advance(Duration.ofSeconds(61));
            Contents.awaitInfo(client, "rdb_changes_since_last_save", "0");
            assertThat(client.run("LASTSAVE")).isEqualTo(":1800000061");
            client.run("SET c 3 PX 10");
            client.run("SET d 4");
        }
        clock.advance(Duration.ofSeconds(1));
        assertThat(session("DBSIZE", "appendonly", "no")).isEqualTo(":3");
    }

    @Test
    void theRdbFileKeepsWhatEvictionGoesBy() {
        String[] byUse = {"appendonly", "no", "maxmemory-policy", "allkeys-lfu", "lfu-log-factor", "0"};
        session("SET a 1; GET a; GET a; SAVE", byUse);
        assertThat(session("OBJECT FREQ a", byUse)).isEqualTo(":7");
        String[] byAge = {"appendonly", "no", "maxmemory-policy", "allkeys-lru"};
        try (CinnabarServer server = start(byAge);
                RespClient client = new RespClient(server.port())) {
            client.run("GET a");
            clock.advance(Duration.ofSeconds(30));
        }
        assertThat(session("OBJECT IDLETIME a", byAge)).isEqualTo(":30");
    }

    @Test
    void otherClientsAreToldThatTheServerIsLoading() throws IOException {
        try (CinnabarServer server = start("enable-debug-command", "yes", "save", "");
                RespClient loader = new RespClient(server.port());
                RespClient other = new RespClient(server.port())) {
            String pause = "*3\r\n$5\r\nDEBUG\r\n$5\r\nSLEEP\r\n$4\r\n0.03\r\n";
            Files.writeString(increment(), (pause + SET_A.repeat(10_000)).repeat(4));
            Contents.await("a request meets the load", () -> {
                loader.send("DEBUG", "LOADAOF");
                String reply = other.run("GET a");
                assertThat(loader.read().text()).isEqualTo("OK");
                return reply.startsWith("-LOADING");
            });
            assertThat(other.run("GET a")).isEqualTo("\"1\"");
        }
    }

    @Test
    void theLogIsRewrittenWhenItHasGrown() throws IOException {
        try (CinnabarServer server = start("auto-aof-rewrite-min-size", "10kb", "save", "");
                RespClient client = new RespClient(server.port())) {
            IntStream.range(0, 1000).forEach(i -> client.run("INCR counter"));
            Contents.await("the old files are gone", () -> Files.notExists(increment()));
        }
        assertThat(session("GET counter")).isEqualTo("\"1000\"");
    }

    /** The samples were written by the first release, and must load in every later one. */
    private Path copySample(String sample, String names) throws Exception {
        Path fixtures = Path.of(getClass().getResource(sample).toURI());
        for (String name : names.split(" ", -1)) {
            try (Stream<Path> files = Files.walk(fixtures.resolve(name))) {
                for (Path file : files.toList()) {
                    Files.copy(file, folder.resolve(fixtures.relativize(file).toString()));
                }
            }
        }
        return fixtures;
    }

    @Test
    void aLogInWhichTheFirstReleaseRecordedAFailedCommandLoads() throws Exception {
        copySample("failed-command", "appendonlydir");
        assertThat(session("EXISTS h after")).isEqualTo(":2");
        assertThat(session("EXISTS h after")).isEqualTo(":2");
    }

    /** The first sample has RDB 80 and a Bloom filter. In the second, the log is newer than the RDB file. */
    @ParameterizedTest
    @CsvSource({
        "format-1, dump.rdb",
        "format-1, appendonlydir",
        "format-1, dump.rdb appendonlydir",
        "rdb-11, dump.rdb appendonlydir"
    })
    void filesOfTheFirstFormatLoad(String sample, String name) throws Exception {
        Path fixtures = copySample(sample, name);
        start("save", "").close(); // the second start finds what the first has made of them
        try (CinnabarServer loaded = start();
                CinnabarServer rebuilt = CinnabarServer.builder().clock(clock).start();
                RespClient client = new RespClient(rebuilt.port())) {
            for (String line : Files.readAllLines(fixtures.resolve("commands.txt"))) {
                client.sendRaw(line + "\r\n");
                assertThat(client.read().isError()).as(line).isFalse();
            }
            Contents.assertSame(Contents.of(loaded.port()), Contents.of(rebuilt.port()), name);
        }
    }

    @Test
    void anRdbFileThatIsCutOrChangedAtAnyByteIsRefused() throws Exception {
        byte[] sound = Files.readAllBytes(
                Path.of(getClass().getResource("format-1/dump.rdb").toURI()));
        Random random = new Random(1);
        try (CinnabarServer server = start("appendonly", "no", "save", "", "enable-debug-command", "yes");
                RespClient client = new RespClient(server.port())) {
            client.run("SET a untouched");
            for (int at = 0; at < sound.length; at++) {
                byte[] changed = sound.clone();
                changed[at] ^= (byte) (1 + random.nextInt(255));
                for (byte[] bad : List.of(changed, Arrays.copyOf(sound, at))) {
                    Files.write(folder.resolve("dump.rdb"), bad);
                    assertThat(client.run("DEBUG RELOAD NOSAVE"))
                            .as("byte " + at)
                            .contains("dump.rdb does not load, at offset");
                }
            }
            assertThat(client.run("GET a")).isEqualTo("\"untouched\"");
        }
    }
}
