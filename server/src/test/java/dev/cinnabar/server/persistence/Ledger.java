package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Keeps what a server has acknowledged in a second server, to judge what the first holds after a crash. */
final class Ledger implements AutoCloseable {
    private static final int IN_FLIGHT = 4;

    private final CinnabarServer model = CinnabarServer.start();
    private final RespClient modelClient = new RespClient(model.port());
    private final ArrayDeque<List<List<String>>> unanswered = new ArrayDeque<>();
    private final Writes writes;
    private final Random random;
    private int acknowledged;

    Ledger(long seed) {
        writes = new Writes(seed).withFieldExpiry().withBloomFilters();
        random = new Random(seed);
    }

    int acknowledged() {
        return acknowledged;
    }

    /** Writes, with snapshots and rewrites in between, until the server dies or refuses. */
    void writeUntilCrash(int port, Runnable afterEachWrite) {
        List<List<List<String>>> confirmed = new ArrayList<>();
        try (RespClient client = new RespClient(port);
                RespClient admin = new RespClient(port)) {
            while (true) {
                if (random.nextInt(25) == 0) {
                    admin.call("CONFIG", "SET", "aof-use-rdb-preamble", random.nextBoolean() ? "yes" : "no");
                    admin.call(random.nextInt(3) == 0 ? "BGSAVE" : "BGREWRITEAOF");
                }
                while (unanswered.size() < IN_FLIGHT) {
                    unanswered.add(writes.next());
                    unanswered.getLast().forEach(command -> client.send(command.toArray()));
                }
                for (int left = unanswered.element().size(); left > 0; left--) {
                    if (client.read().toString().contains("MISCONF")) {
                        return;
                    }
                }
                confirmed.add(unanswered.remove());
                afterEachWrite.run();
            }
        } catch (UncheckedIOException crashed) {
            assertThat(crashed.getCause()).isNotInstanceOf(SocketTimeoutException.class);
        } finally {
            confirmed.forEach(unit -> Writes.apply(modelClient, unit));
            acknowledged += confirmed.size();
        }
    }

    /** The server must hold all acknowledged writes, and of the others the first few, each whole. */
    void verify(int port, String what) {
        Map<String, String> found = Contents.of(port);
        Map<String, String> expected = Contents.of(model.port());
        while (!unanswered.isEmpty() && !found.equals(expected)) {
            Writes.apply(modelClient, unanswered.remove());
            expected = Contents.of(model.port());
        }
        Contents.assertSame(found, expected, what);
        unanswered.clear();
    }

    @Override
    public void close() {
        modelClient.close();
        model.close();
    }
}
