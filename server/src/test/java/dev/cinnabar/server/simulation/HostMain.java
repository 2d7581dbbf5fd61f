package dev.cinnabar.server.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cinnabar.server.internal.Server;
import dev.cinnabar.server.internal.base.config.ConfigSource;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Instant;
import java.util.List;

/**
 * The program behind a {@link Host}. It runs one server after another as the command line would, but on a clock that it
 * is told. Each line of its input is an order, with tabs between the words, and gets one line in answer.
 */
final class HostMain {
    private static volatile Instant now = Instant.EPOCH;
    private static Server server;

    private HostMain() {}

    public static void main(String[] arguments) throws IOException {
        PrintStream answers = System.out;
        System.setOut(System.err);
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = orders.readLine(); line != null; line = orders.readLine()) {
            try {
                obey(List.of(line.split("\t", -1)));
                answers.println("ok");
            } catch (RuntimeException | Error e) {
                e.printStackTrace();
                answers.println(e.toString().replace('\n', ' '));
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static void obey(List<String> order) {
        List<String> rest = order.subList(1, order.size());
        switch (order.get(0)) {
            case "time" -> now = Instant.ofEpochMilli(Long.parseLong(rest.get(0)));
            case "start" -> {
                System.gc(); // a new process would begin with an empty heap
                server = new Server(() -> now, false, config -> new ConfigSource(config).commandLine(rest));
            }
            case "stop" -> {
                Server stopping = server;
                server = null;
                stopping.stop();
                if (!stopping.awaitEnd()) {
                    throw new IllegalStateException("the server did not end in order");
                }
            }
            default -> throw new IllegalArgumentException(order.get(0));
        }
    }
}
