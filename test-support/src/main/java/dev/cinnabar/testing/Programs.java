package dev.cinnabar.testing;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.opentest4j.TestAbortedException;

/** Finds the outside programs that tests run, such as {@code valkey-server}. */
public final class Programs {
    private Programs() {}

    /** Returns the program from the PATH. If it is missing the test is skipped, or fails when {@code CI} is set. */
    public static Path require(String name) {
        return find(name).orElseThrow(() -> missing(name + " is not on the PATH"));
    }

    /** Whether tests are to use it. In CI they always are, so that a missing one fails them. */
    public static boolean isAvailable(String name) {
        return areRequired() || find(name).isPresent();
    }

    private static Optional<Path> find(String name) {
        String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
        return Arrays.stream(path.split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    static boolean areRequired() {
        return System.getenv("CI") != null;
    }

    /** The exception for a missing prerequisite: it skips the test, or fails it when {@code CI} is set. */
    public static RuntimeException missing(String message) {
        return areRequired() ? new IllegalStateException(message) : new TestAbortedException(message);
    }
}
