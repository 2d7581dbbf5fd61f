package dev.cinnabar.server.persistence;

import dev.cinnabar.testing.Jvm;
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
}
