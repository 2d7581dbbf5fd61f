package dev.cinnabar.server.internal.feature.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The processor time that the process or a thread has used. Only Linux tells system time from user time. */
record ProcessorTime(long userMillis, long systemMillis) {
    /** Linux counts in hundredths of a second. */
    static final long TICK_MILLIS = 10;

    static ProcessorTime ofProcess() {
        ProcessorTime exact = read("self");
        return exact != null
                ? exact
                : new ProcessorTime(
                        ProcessHandle.current()
                                .info()
                                .totalCpuDuration()
                                .orElse(Duration.ZERO)
                                .toMillis(),
                        0);
    }

    /** Null except on Linux. */
    static @Nullable ProcessorTime ofThisThread() {
        return read("thread-self");
    }

    private static @Nullable ProcessorTime read(String task) {
        try {
            String status = Files.readString(Path.of("/proc", task, "stat"), ISO_8859_1);
            String[] afterName = status.substring(status.lastIndexOf(')') + 2).split(" ", -1);
            return new ProcessorTime(
                    Long.parseLong(afterName[11]) * TICK_MILLIS, Long.parseLong(afterName[12]) * TICK_MILLIS);
        } catch (IOException notLinux) {
            return null;
        }
    }
}
