package dev.cinnabar.server;

import static dev.cinnabar.server.persistence.Contents.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** A base for tests that talk to a fresh server on a manual clock. */
public abstract class ServerFixture {
    protected final ManualClock clock = new ManualClock(Instant.ofEpochSecond(1_800_000_000));
    protected final CinnabarServer server = builder().clock(clock).start();
    private final List<RespClient> clients = new ArrayList<>();
    protected final RespClient client = connect();

    protected CinnabarServer.Builder builder() {
        return CinnabarServer.builder();
    }

    /** For a test of what Valkey does and Redis does not. */
    protected final void presentValkey() {
        expect("CONFIG SET extended-redis-compatibility no");
    }

    protected RespClient open() {
        return new RespClient(server.port());
    }

    protected final RespClient connect() {
        var opened = open();
        clients.add(opened);
        return opened;
    }

    /** Runs lines of the form {@code GET k -> "v"}; a line without an arrow must not fail. */
    protected final void expect(String script) {
        expect(client, script);
    }

    protected static void expect(RespClient on, String script) {
        script.lines().map(line -> line.strip().split(" -> ", 2)).forEach(step -> {
            if (step.length == 2) {
                assertThat(on.run(step[0])).as(step[0]).isEqualTo(step[1]);
            } else {
                assertThat(on.run(step[0])).as(step[0]).doesNotStartWith("-");
            }
        });
    }

    /** Sends a command on a new connection, and returns once the server has blocked on it. */
    protected final RespClient blockedOn(String command) {
        int before = blockedClients();
        var waiter = connect();
        waiter.sendRaw(command + "\r\n");
        awaitBlockedClients(before + 1);
        return waiter;
    }

    protected final void awaitBlockedClients(int count) {
        await(count + " blocked clients", () -> blockedClients() == count);
    }

    private int blockedClients() {
        return Integer.parseInt(client.run("INFO clients").replaceFirst("(?s).*\nblocked_clients:(\\d+).*", "$1"));
    }

    @AfterEach
    final void closeServer() {
        clients.forEach(RespClient::close);
        server.close();
    }
}
