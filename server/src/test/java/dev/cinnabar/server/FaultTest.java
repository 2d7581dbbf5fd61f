package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FaultTest extends ServerFixture {
    private static final Duration FOREVER = Duration.ofDays(1);
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Test
    void anErrorBeforeTheEffectChangesNothingAndOneAfterItDoes() {
        server.inject(Fault.error("incr", "ERR before").times(1));
        server.inject(Fault.error("INCR", "ERR after").afterEffect().times(2));
        server.inject(Fault.error("Config Get", "ERR no"));
        expect("""
                INCR n -> -ERR before
                GET n -> nil
                INCR n -> -ERR after
                INCR n -> -ERR after
                INCR n -> :3
                CONFIG GET port -> -ERR no
                CONFIG RESETSTAT -> +OK""");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDisconnectionComesAfterTheEarlierRepliesAndStopsThePipeline(boolean afterEffect) {
        var fault = Fault.disconnect("INCR");
        server.inject(afterEffect ? fault.afterEffect() : fault);
        client.sendRaw("SET a 1\r\nINCR n\r\nSET b 1\r\n");
        assertThat(client.read()).hasToString("+OK");
        assertThatThrownBy(client::read).isInstanceOf(UncheckedIOException.class);
        expect(connect(), "EXISTS b -> :0\nEXISTS n -> :" + (afterEffect ? 1 : 0));
    }

    @Test
    void aDelayedCommandWaitsWhileOthersGoOn() {
        server.inject(Fault.delay("INCR", FOREVER).times(1));
        var slow = blockedOn("INCR n");
        expect("INCR n -> :1");
        server.clearFaults();
        assertThat(slow.read()).hasToString(":2");
    }

    @Test
    void aDelayedReplyIsNotSentAlthoughTheCommandHasRun() throws IOException {
        server.inject(Fault.delay("INCR", FOREVER).afterEffect());
        try (var slow = new Socket(server.host(), server.port())) {
            slow.getOutputStream().write("INCR n\r\n".getBytes(UTF_8));
            await().atMost(PATIENCE).until(() -> client.run("EXISTS n").equals(":1"));
            assertThat(slow.getInputStream().available()).isZero();
            server.clearFaults();
            assertThat(slow.getInputStream().readNBytes(4)).asString().isEqualTo(":1\r\n");
        }
    }

    @Test
    void delaysEndByThemselves() {
        server.inject(Fault.delay("SET", Duration.ofMillis(5)));
        server.inject(Fault.delay("*", Duration.ofMillis(5)).afterEffect());
        expect("SET k 1\nSET k 2\nGET k -> \"2\"");
    }

    @Test
    void aBlockedCommandIsStruckWhenItIsServed() {
        server.inject(Fault.error("BLPOP", "ERR lost").afterEffect());
        var waiter = blockedOn("BLPOP q 0");
        expect("RPUSH q a b");
        assertThat(waiter.read()).hasToString("-ERR lost");
        expect(waiter, "LLEN q -> :1");
    }

    @Test
    void aTransactionTakesEffectAtExec() {
        server.inject(Fault.error("*", "ERR lost").afterEffect().times(2));
        expect("MULTI -> -ERR lost\nINCR n -> +QUEUED\nEXEC -> -ERR lost\nGET n -> \"1\"");
    }

    @Test
    void mistakesAreRefused() {
        assertThatThrownBy(() -> server.inject(Fault.disconnect("SETT"))).hasMessageContaining("no command 'sett'");
        assertThatThrownBy(() -> Fault.error("GET", "ERR a\r\n+OK")).isInstanceOf(IllegalArgumentException.class);
        server.close();
        assertThatThrownBy(() -> server.inject(Fault.disconnect("SET"))).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void droppingConnectionsKeepsTheData() {
        expect("SET k 1");
        server.dropConnections();
        assertThatThrownBy(() -> client.run("PING")).isInstanceOf(UncheckedIOException.class);
        expect(connect(), "EXISTS k -> :1");
    }

    @Test
    void aRealClientFindsTheServerAgainAfterARestart() {
        try (var lettuce = RedisClient.create(server.uri())) {
            var commands = lettuce.connect().sync();
            commands.set("k", "1");
            server.inject(Fault.error("GET", "ERR gone after the restart"));
            server.restart();
            await().atMost(PATIENCE).ignoreExceptions().until(() -> commands.get("k") == null);
            server.close();
            server.restart();
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .until(() -> commands.ping().equals("PONG"));
        }
    }
}
