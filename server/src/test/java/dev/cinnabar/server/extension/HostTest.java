package dev.cinnabar.server.extension;

import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an extension that keeps an index needs. */
class HostTest extends ServerFixture {
    /** A note outside the keys, and commands that try the host. */
    private static final class Probe implements SavedState, Host.KeyObserver {
        private final List<String> heard = new CopyOnWriteArrayList<>();
        private final CompletableFuture<Void> work = new CompletableFuture<>();
        private String note = "";
        private Runnable resume;

        Probe(Registry registry) {
            Host host = registry.host();
            Supplier<Long> bytes = registry.memorySetting("probe-bytes", 0, 0, Long.MAX_VALUE);
            registry.memory(bytes::get);
            registry.state(this);
            registry.info("probe", fields -> fields.accept("note", note));
            registry.onStart(() -> host.observe(this, true));
            registry.command("probe|note", 3, "").flags(WRITE).run((call, reply) -> {
                note = call.text(2);
                call.stateChanged();
                reply.ok();
            });
            registry.command("probe|heard", 2, "").run((call, reply) -> {
                reply.simple(String.join(" ", heard));
                heard.clear();
            });
            registry.command("probe|fields", 2, "").run((call, reply) -> {
                reply.open();
                long cursor = 0;
                do {
                    cursor = host.scan(
                            0,
                            cursor,
                            1,
                            key -> key.forEachField((field, value) -> reply.bulk(key.name() + "." + field)));
                } while (cursor != 0);
                reply.closeArray();
            });
            registry.command("probe|wait", 3, "").run((call, reply) -> {
                CommandHandler echo = (again, answer) -> answer.bulk(again.at(2));
                if (call.mayWait()) {
                    call.await(work, (again, unused) -> again.await(CompletableFuture.runAsync(() -> {}), echo));
                } else {
                    reply.simple("at once");
                }
            });
            registry.command("probe|pause", 2, "").run((call, reply) -> {
                resume = host.pauseWriter();
                reply.ok();
            });
            registry.command("probe|finish", 2, "").run((call, reply) -> {
                work.complete(null);
                Optional.ofNullable(resume).ifPresent(host::execute);
                reply.ok();
            });
        }

        @Override
        public String name() {
            return "probenote";
        }

        @Override
        public List<List<Slice>> asCommands() {
            return note.isEmpty()
                    ? List.of()
                    : List.of(Stream.of("PROBE", "NOTE", note).map(Slice::of).toList());
        }

        @Override
        public void write(ValueOutput out) {
            out.writeString(Slice.of(note));
        }

        @Override
        public Runnable read(ValueInput in, int version) {
            String loaded = in.readString().toString();
            return () -> note = loaded;
        }

        @Override
        public void clear() {
            note = "";
        }

        @Override
        public void changed(int database, Slice key) {
            heard.add(database + ":" + key);
        }

        @Override
        public void replaced(int database) {
            heard.add(database + ":*");
        }
    }

    @Override
    protected CinnabarServer.Builder builder() {
        return CinnabarServer.builder().extension(FaultyExtensionTest.extension("probe", Probe::new));
    }

    @Test
    void anObserverHearsOfEveryChange() {
        expect("""
                HSET a f 1 g 2
                RENAME a b
                MOVE b 1
                SWAPDB 0 1
                HPEXPIRE b 10 FIELDS 1 f
                SET c x PX 10""");
        assertThat(client.call("PROBE", "HEARD").text().split(" "))
                .containsOnly("0:a", "0:b", "1:b", "0:*", "1:*", "0:c");
        clock.advance(Duration.ofSeconds(1));
        expect("PROBE FIELDS -> [\"b.g\"]\nHLEN b\nGET c");
        assertThat(client.call("PROBE", "HEARD").text().split(" ")).containsOnly("0:b", "0:c");
        expect("FLUSHDB\nPROBE HEARD -> +0:*");
    }

    @Test
    void aClientWaitsWhileOthersGoOn() {
        var waiter = blockedOn("PROBE WAIT mine\r\nPING");
        blockedOn("PROBE WAIT leaves").close();
        expect(
                "MULTI\nPROBE WAIT x\nEXEC -> [+at once]\nEVAL return(redis.call('probe','wait','x')) 0 -> +at once\nPROBE FINISH");
        assertThat(waiter.read().text()).isEqualTo("mine");
        assertThat(waiter.read().text()).isEqualTo("PONG");
        awaitBlockedClients(0);
    }

    @Test
    void aPausedWriterGoesOnWhenItIsResumed() {
        var writer = connect();
        expect(writer, "PROBE PAUSE");
        writer.send("INCR", "n");
        awaitBlockedClients(1);
        expect("INCR n -> :1\nPROBE FINISH");
        assertThat(writer.read().number()).isEqualTo(2);
    }

    @Test
    void memoryOutsideKeysCounts() {
        expect("CONFIG SET maxmemory 10mb\nSET a 1\nCONFIG SET probe-bytes 11mb");
        assertThat(client.run("SET a 1")).startsWith("-OOM");
    }

    @ParameterizedTest
    @CsvSource({"yes, PING", "yes, BGREWRITEAOF", "no, BGREWRITEAOF"})
    void stateSurvivesARestart(String preamble, String command, @TempDir Path folder) {
        try (var durable =
                builder().dir(folder).option("aof-use-rdb-preamble", preamble).start()) {
            try (var writer = new RespClient(durable.port())) {
                expect(writer, "PROBE NOTE kept\n" + command);
                Contents.awaitIdle(writer);
            }
            durable.restart();
            try (var reader = new RespClient(durable.port())) {
                assertThat(reader.run("INFO probe")).contains("# probe", "note:kept");
            }
        }
        assertThatThrownBy(() -> CinnabarServer.builder().dir(folder).start()).hasMessageFindingMatch("(?i)probe");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "theirs"})
    void aReplicaTakesItsPrimarysState(String note) {
        client.call("PROBE", "NOTE", note);
        try (var replica = builder().start();
                var reader = new RespClient(replica.port())) {
            expect(reader, "PROBE NOTE own\nREPLICAOF " + server.host() + " " + server.port());
            Contents.await("the snapshot", () -> reader.run("INFO probe").contains("note:" + note + "\r"));
            expect("PROBE NOTE later");
            Contents.await("the command", () -> reader.run("INFO probe").contains("note:later"));
        }
    }
}
