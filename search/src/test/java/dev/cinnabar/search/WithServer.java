package dev.cinnabar.search;

import dev.cinnabar.server.CinnabarServer;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;

/** A server and a client for each test. */
abstract class WithServer {
    final AtomicLong now = new AtomicLong(1_800_000_000_000L);
    final CinnabarServer server = builder().start();
    final Client client = new Client(server);

    /** The time limit is off, so that a busy machine fails no test. */
    final CinnabarServer.Builder builder() {
        return CinnabarServer.builder()
                .clock(() -> Instant.ofEpochMilli(now.get()))
                .option("search-timeout", "0");
    }

    @AfterEach
    void stop() {
        client.close();
        server.close();
    }
}
