package dev.cinnabar.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Command lines for short-lived JVMs on the test's own class path. */
public final class Jvm {
    private Jvm() {}

    /** The optimising compiler is off, as it would cost more than it saves. {@code options} are the JVM's. */
    public static List<String> command(String mainClass, String... options) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dfull=" + Rounds.FULL));
        command.addAll(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass));
        return List.copyOf(command);
    }

    /** Runs our server, which must be on the class path. */
    public static List<String> server(String... options) {
        return command("dev.cinnabar.server.Main", options);
    }
}
