package dev.cinnabar.toolkit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.testing.Jvm;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;

/** An application instance in a JVM of its own, whose connections keep being cut. It reports by printing lines. */
public final class Instance implements AutoCloseable {
    private final Path output;
    private final Process process;

    /** What the instance does. It is made by its constructor without arguments, and runs until it is killed. */
    public interface Application {
        void run(Cinnabar cinnabar, String role) throws Exception;
    }

    public Instance(Class<? extends Application> application, Deployment deployment, String prefix, String role)
            throws IOException {
        output = Files.createTempFile("cinnabar-instance", ".txt");
        List<String> command = new ArrayList<>(Jvm.command(
                Instance.class.getName(),
                "-Xmx128m",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
        command.addAll(List.of(application.getName(), deployment.topology().uri(), prefix, role));
        process = new ProcessBuilder(command)
                .redirectOutput(output.toFile())
                .redirectErrorStream(true)
                .start();
    }

    public static void main(String[] args) throws Exception {
        FaultProxy proxy = new FaultProxy();
        Cinnabar cinnabar =
                Deployment.through(proxy, args[1]).keyPrefix(args[2]).connect();
        var unused = Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(() -> proxy.cut(Traffic.ALL), 300, 700, MILLISECONDS);
        new Thread(Instance::haltWithParent).start();
        Class.forName(args[0])
                .asSubclass(Application.class)
                .getConstructor()
                .newInstance()
                .run(cinnabar, args[3]);
    }

    private static void haltWithParent() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    /** As {@link Deployment#eventually}, for waits on other JVMs, which start slowly and share the cores with the poll. */
    public static ConditionFactory eventually() {
        return Deployment.eventually().atMost(Duration.ofMinutes(3)).pollInterval(Duration.ofMillis(25));
    }

    /** Repeats a call until Redis answers it. */
    public static <T> T insist(Supplier<T> call) {
        while (true) {
            try {
                return call.get();
            } catch (UnavailableException e) {
                LockSupport.parkNanos(10_000_000);
            }
        }
    }

    /** The rest of each printed line that begins with this word. */
    public List<String> reported(String word) throws IOException {
        return Files.readAllLines(output).stream()
                .filter(line -> line.startsWith(word + " "))
                .map(line -> line.substring(word.length() + 1))
                .toList();
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() throws IOException {
        kill();
        Files.delete(output);
    }
}
