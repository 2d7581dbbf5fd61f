package dev.cinnabar.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The shop in a JVM of its own, on a free port. */
final class ShopProcess implements AutoCloseable {
    private static final Pattern OPEN = Pattern.compile("The shop is open at http://127\\.0\\.0\\.1:(\\d+)/");

    private final Path log;
    private final Process process;

    ShopProcess(String name, List<String> properties) throws IOException {
        log = Path.of("target", name + ".log");
        List<String> command =
                new ArrayList<>(Jvm.command(ShopApplication.class.getName(), "-XX:+UseSerialGC", "-Xmx512m"));
        command.add("--server.port=0");
        command.addAll(properties);
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Waits for the address that the shop prints. */
    int port() {
        Visitor.eventually()
                .atMost(Duration.ofMinutes(5))
                .until(() -> !process.isAlive() || OPEN.matcher(output()).find());
        Matcher address = OPEN.matcher(output());
        assertThat(address.find()).as("The shop's output:%n%s", output()).isTrue();
        return Integer.parseInt(address.group(1));
    }

    private String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As {@code kill -9}. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
