package dev.cinnabar.server.extension;

import static dev.cinnabar.server.extension.CommandSpec.Access.UPDATES;
import static dev.cinnabar.server.extension.CommandSpec.Flag.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.RespClient;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FaultyExtensionTest extends ServerFixture {
    private static final Map<String, CommandHandler> FAULTS = Map.of(
            "silent", (call, reply) -> {},
            "half",
                    (call, reply) -> {
                        reply.array(2);
                        reply.ok();
                    },
            "twice",
                    (call, reply) -> {
                        reply.ok();
                        reply.ok();
                    },
            "unclosed", (call, reply) -> reply.open(),
            "exception", (call, reply) -> call.text(-1),
            "assertion",
                    (call, reply) -> {
                        throw new AssertionError();
                    },
            "linkage",
                    (call, reply) -> {
                        throw new NoClassDefFoundError();
                    },
            "unflagged",
                    (call, reply) -> {
                        call.put(1, Averages.TYPE, new Averages.Average(), null);
                        reply.ok();
                    });

    static Extension extension(String name, Consumer<Registry> declarations) {
        return new Extension() {
            @Override
            public String name() {
                return name;
            }

            @Override
            public void install(Registry registry) {
                declarations.accept(registry);
            }
        };
    }

    @Override
    protected CinnabarServer.Builder builder() {
        return CinnabarServer.builder().extension(new Averages()).extension(extension("faulty", registry -> {
            FAULTS.forEach((name, handler) -> registry.command(name, 2, "Fails").run(handler));
            registry.command("halfway", 4, "Fails after changes")
                    .flags(WRITE)
                    .keys(1, 3, 1, UPDATES)
                    .run((call, reply) -> {
                        call.update(1, Averages.TYPE, null).sum =
                                ThreadLocalRandom.current().nextDouble();
                        call.put(2, Averages.TYPE, new Averages.Average(), null);
                        call.delete(call.at(3), null);
                        throw new ErrorReply("ERR too late");
                    });
            registry.command("observe", 1, "Starts an observer that fails").run((call, reply) -> {
                registry.host()
                        .observe(
                                new Host.KeyObserver() {
                                    @Override
                                    public void changed(int database, Slice key) {
                                        throw new AssertionError();
                                    }

                                    @Override
                                    public void replaced(int database) {
                                        throw new IllegalStateException();
                                    }
                                },
                                true);
                registry.host().execute(() -> {
                    throw new AssertionError();
                });
                reply.ok();
            });
        }));
    }

    @Test
    void aFaultIsOneErrorAndTheConnectionGoesOn() {
        FAULTS.keySet().forEach(name -> {
            expect(name + " k -> -ERR internal error in '" + name + "', see the server's log\nEXISTS k -> :0");
            expect("MULTI\n" + name + " k\nPING");
            assertThat(client.call("EXEC").texts()).hasSize(2).endsWith("PONG");
        });
    }

    @Test
    void aFailingObserverOrTaskStopsNoWrite() {
        expect("OBSERVE\nMSET a 1 b 2\nDBSIZE -> :2\nFLUSHDB\nDBSIZE -> :0");
    }

    @Test
    void theLogGetsWhatAFailedCommandHasChanged(@TempDir Path folder) {
        try (var durable = builder().dir(folder).start()) {
            String before;
            try (var writer = new RespClient(durable.port())) {
                expect(
                        writer,
                        "AVG.ADD a 1\nEXPIRE a 1000\nSET c x\nHALFWAY a b c -> -ERR too late\nKEYS * -> [\"a\"]");
                before = writer.run("DUMP a") + writer.run("PEXPIRETIME a");
            }
            durable.restart();
            try (var reader = new RespClient(durable.port())) {
                assertThat(reader.run("DUMP a") + reader.run("PEXPIRETIME a")).isEqualTo(before);
                expect(reader, "DBSIZE -> :1");
            }
        }
    }

    @Test
    void aClashOrABadDeclarationStopsTheStart() {
        CommandHandler ok = (call, reply) -> reply.ok();
        Map<String, Consumer<Registry>> faults = Map.of(
                "'get' exists", registry -> registry.command("GET", 2, "").run(ok),
                "'replicaof' exists",
                        registry -> registry.command("replicaof", 2, "").run(ok),
                "'config|mine' exists",
                        registry -> registry.command("config|mine", 2, "").run(ok),
                "no handler", registry -> registry.command("mine", 2, ""),
                "usage",
                        registry ->
                                registry.command("mine", 2, "").usage("[<a>").run(ok),
                "'my-averag' exists", registry -> registry.type(Averages.TYPE),
                "maxmemory is declared twice", registry -> registry.flagSetting("maxmemory", true));
        faults.forEach((problem, declarations) -> assertThatThrownBy(() ->
                        builder().extension(extension("bad", declarations)).start())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("'bad'", problem));
    }

    @Test
    void theCommandTableGrows() {
        var many = extension(
                "many",
                registry -> IntStream.range(0, 1500)
                        .forEach(i -> registry.command("c" + i, 1, "").run((call, reply) -> reply.integer(i))));
        try (var large = builder().extension(many).start();
                var other = new RespClient(large.port())) {
            expect(other, "C1499 -> :1499\nPING");
            assertThat(other.run("C1500")).contains("unknown command");
        }
    }
}
