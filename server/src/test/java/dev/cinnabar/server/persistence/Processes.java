package dev.cinnabar.server.persistence;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.ArrayList;
import java.util.List;

/** Starts this server in a JVM of its own. */
public final class Processes {
    private Processes() {}

    public static ServerProcess withHeap(String heap, String... options) {
        List<String> program = new ArrayList<>(Jvm.server("-Xmx" + heap, "-XX:+UseG1GC"));
        program.addAll(List.of("--enable-debug-command", "yes"));
        return new ServerProcess(program, options);
    }

    /** Kills a server that has a log, and returns what a new server that has loaded that log replies to a command. */
    public static String killAndAskItsLog(ServerProcess server, String command) {
        server.kill();
        try (var replayed = CinnabarServer.builder()
                        .dir(server.folder())
                        .option("appendonly", "yes")
                        .option("enable-debug-command", "yes")
                        .start();
                var reader = new RespClient(replayed.port())) {
            return reader.run(command);
        }
    }
}
