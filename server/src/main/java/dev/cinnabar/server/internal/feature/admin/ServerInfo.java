package dev.cinnabar.server.internal.feature.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** The sections of INFO that describe the server and its process. */
final class ServerInfo {
    /** Linux reports processor time in hundredths of a second. */
    private static final double TICKS_PER_SECOND = 100;

    private static final String SYSTEM = String.join(
            " ", System.getProperty("os.name"), System.getProperty("os.version"), System.getProperty("os.arch"));

    private final Engine engine;
    private final Map<String, Object> cpuTimes = new LinkedHashMap<>();
    private long cpuReadAt;
    private final String version;
    private final Setting<String> zone;
    private final long startedAt;

    ServerInfo(Engine engine, String version) {
        this.engine = engine;
        this.version = version;
        this.zone = engine.config().text("availability-zone", "");
        this.startedAt = engine.clock().millis();
    }

    void server(Info.Fields fields) {
        long uptimeSeconds = Math.max(0, engine.keyspace().now() - startedAt) / 1000;
        fields.add("redis_version", Engine.REDIS_VERSION);
        fields.add("server_name", "cinnabar");
        fields.add("valkey_version", Engine.VALKEY_VERSION);
        fields.add("cinnabar_version", version);
        fields.add("redis_git_sha1", "00000000");
        fields.add("redis_git_dirty", 0);
        fields.add("redis_build_id", version);
        fields.add("redis_mode", Config.spell(engine.mode()));
        fields.add("server_mode", Config.spell(engine.mode()));
        fields.add("os", SYSTEM);
        fields.add("arch_bits", System.getProperty("sun.arch.data.model", "64"));
        fields.add("multiplexing_api", "java-nio");
        fields.add("java_version", System.getProperty("java.runtime.version"));
        fields.add("process_id", ProcessHandle.current().pid());
        fields.add("process_supervised", "no");
        fields.add("run_id", engine.runId());
        fields.add("tcp_port", requireNonNull(engine.config().find("port")).text());
        fields.add(
                "server_time_usec",
                ChronoUnit.MICROS.between(Instant.EPOCH, engine.clock().instant()));
        fields.add("uptime_in_seconds", uptimeSeconds);
        fields.add("uptime_in_days", TimeUnit.SECONDS.toDays(uptimeSeconds));
        fields.add("hz", Scheduler.TICKS_PER_SECOND);
        fields.add("configured_hz", Scheduler.TICKS_PER_SECOND);
        fields.add("lru_clock", engine.keyspace().now() / 1000 % (1 << 24));
        fields.add("executable", Path.of(System.getProperty("java.home"), "bin", "java"));
        fields.add("config_file", Objects.toString(engine.config().file(), ""));
        fields.add("io_threads_active", engine.stats().ioThreadsActive ? 1 : 0);
        fields.add("availability_zone", zone.get());
    }

    /** The system counts in hundredths of a second and is slow to ask, so it is asked no more often than that. */
    void cpu(Info.Fields fields) {
        if (cpuTimes.isEmpty() || System.nanoTime() - cpuReadAt > TimeUnit.SECONDS.toNanos(1) / TICKS_PER_SECOND) {
            cpuReadAt = System.nanoTime();
            readCpu(cpuTimes::put);
        }
        cpuTimes.forEach(fields::add);
    }

    /** Only Linux tells system time from user time. Elsewhere all of it counts as user time. */
    private static void readCpu(Info.Fields fields) {
        try {
            cpuOf("self", "", fields);
            fields.add("used_active_time_main_thread", seconds(cpuOf("thread-self", "_main_thread", fields)));
        } catch (IOException notLinux) {
            Duration total = ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
            fields.add("used_cpu_sys", seconds(0));
            fields.add("used_cpu_user", seconds((double) total.toNanos() / 1e9));
        }
        fields.add("used_cpu_sys_children", seconds(0));
        fields.add("used_cpu_user_children", seconds(0));
    }

    /** Returns the sum of both times. */
    private static double cpuOf(String task, String suffix, Info.Fields fields) throws IOException {
        String status = Files.readString(Path.of("/proc", task, "stat"), ISO_8859_1);
        String[] afterName = status.substring(status.lastIndexOf(')') + 2).split(" ", -1);
        double user = Double.parseDouble(afterName[11]) / TICKS_PER_SECOND;
        double system = Double.parseDouble(afterName[12]) / TICKS_PER_SECOND;
        fields.add("used_cpu_sys" + suffix, seconds(system));
        fields.add("used_cpu_user" + suffix, seconds(user));
        return user + system;
    }

    private static String seconds(double value) {
        return Doubles.fixed(value, 6);
    }
}
