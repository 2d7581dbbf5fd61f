package dev.cinnabar.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A Redis-protocol server in a process of its own, on a loopback port, with a temporary folder. */
public final class ServerProcess implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofSeconds(90);

    private final List<String> command = new ArrayList<>();
    private final int port = freePort();
    private final Path folder;
    private Process process;

    /**
     * Runs {@code program} with a port, a folder and no snapshots, followed by {@code options}, and waits until it
     * answers.
     */
    public ServerProcess(List<String> program, String... options) {
        try {
            folder = Files.createTempDirectory("cinnabar-test");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        command.addAll(program);
        command.addAll(List.of("--bind", "127.0.0.1", "--port", "" + port, "--dir", folder.toString(), "--save", ""));
        command.addAll(List.of(options));
        try {
            process = launch();
        } catch (RuntimeException e) {
            deleteTree(folder);
            throw e;
        }
    }

    public static ServerProcess valkey(String... options) {
        return Peer.VALKEY.start(options);
    }

    /** For a test of a client, which any server will do for: Valkey if it is there, or else ours from the class path. */
    public static ServerProcess any(String... options) {
        if (Peer.VALKEY.isAvailable()) {
            return valkey(options);
        }
        List<String> program = new ArrayList<>(Jvm.server("-XX:+UseSerialGC", "-Xmx512m"));
        program.addAll(List.of("--appendonly", "no"));
        return new ServerProcess(program, options);
    }

    public static ServerProcess redis(String... options) {
        return Peer.REDIS.start(options);
    }

    /** A port that stays free until the caller uses it. */
    public static int freePort() {
        return Ports.next();
    }

    public int port() {
        return port;
    }

    public Path folder() {
        return folder;
    }

    public long pid() {
        return process.pid();
    }

    public RespClient connect() {
        return new RespClient(port);
    }

    /** Ends the process as {@code kill -9} does. The folder stays. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Kills the process if it runs, and starts it again on the same port and folder. */
    public void restart() {
        kill();
        process = launch();
    }

    /** What the process has printed. */
    public String output() {
        try {
            return Files.readString(folder.resolve("output.log"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Process launch() {
        Process started;
        try {
            started = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            folder.resolve("output.log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        long deadline = System.nanoTime() + START_LIMIT.toNanos();
        while (!answers()) {
            if (!started.isAlive() || System.nanoTime() > deadline) {
                started.destroyForcibly().onExit().join();
                throw new IllegalStateException(command + " did not start:\n" + output());
            }
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
        return started;
    }

    private boolean answers() {
        try (RespClient client = connect()) {
            return !client.run("PING").startsWith("-LOADING");
        } catch (UncheckedIOException notYet) {
            return false;
        }
    }

    @Override
    public void close() {
        kill();
        deleteTree(folder);
    }

    static void deleteTree(Path folder) {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
