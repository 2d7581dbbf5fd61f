package dev.cinnabar.server.internal.feature.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** What the operating system says of the JVM's memory and the machine's. */
final class ProcessMemory {
    /** The system is slow to ask, and some clients send INFO in a loop. */
    private static final long REFRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private OptionalLong resident = OptionalLong.empty();
    private long residentReadAt = System.nanoTime() - REFRESH_NANOS;
    private long system;

    /** Empty except on Linux, as Java has no call for it. */
    OptionalLong residentBytes() {
        if (System.nanoTime() - residentReadAt >= REFRESH_NANOS) {
            residentReadAt = System.nanoTime();
            resident = read("/proc/self/status", "VmRSS:");
        }
        return resident;
    }

    /** The JVM's management beans take tens of milliseconds to load, so Linux is asked directly. */
    long systemBytes() {
        if (system == 0) {
            system = read("/proc/meminfo", "MemTotal:")
                    .orElseGet(() -> ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                            .getTotalMemorySize());
        }
        return system;
    }

    /** Reads a line such as {@code VmRSS: 71204 kB}. */
    private static OptionalLong read(String file, String label) {
        try {
            for (String line : Files.readAllLines(Path.of(file), ISO_8859_1)) {
                if (line.startsWith(label)) {
                    return OptionalLong.of(1024
                            * Long.parseLong(line.substring(label.length())
                                    .replace("kB", "")
                                    .strip()));
                }
            }
            return OptionalLong.empty();
        } catch (IOException notLinux) {
            return OptionalLong.empty();
        }
    }
}
