package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Scheduler;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** The sections of INFO that describe the server and its process. */
final class ServerInfo {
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
        this.zone = engine.config().shared().availabilityZone;
        this.startedAt = engine.clock().millis();
    }

    void server(Info.Fields fields) {
        long uptimeSeconds = Math.max(0, engine.keyspace().now() - startedAt) / 1000;
        Dialect dialect = engine.dialect();
        fields.add("redis_version", dialect.redisVersion());
        fields.add("server_name", "cinnabar");
        if (dialect.namesValkey()) {
            fields.add("valkey_version", dialect.version());
        }
        fields.add("cinnabar_version", version);
        fields.add("redis_git_sha1", "00000000");
        fields.add("redis_git_dirty", 0);
        fields.add("redis_build_id", version);
        fields.add("redis_mode", Config.spell(engine.mode()));
        if (dialect.namesValkey()) {
            fields.add("server_mode", Config.spell(engine.mode()));
        }
        fields.add("os", SYSTEM);
        fields.add("arch_bits", System.getProperty("sun.arch.data.model", "64"));
        fields.add("multiplexing_api", "java-nio");
        fields.add("java_version", System.getProperty("java.runtime.version"));
        fields.add("process_id", ProcessHandle.current().pid());
        fields.add("process_supervised", "no");
        fields.add("run_id", engine.runId());
        fields.add("tcp_port", engine.config().shared().port.get());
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
        if (cpuTimes.isEmpty()
                || System.nanoTime() - cpuReadAt > TimeUnit.MILLISECONDS.toNanos(ProcessorTime.TICK_MILLIS)) {
            cpuReadAt = System.nanoTime();
            readCpu(cpuTimes::put);
        }
        cpuTimes.forEach(fields::add);
    }

    private static void readCpu(Info.Fields fields) {
        addCpu(ProcessorTime.ofProcess(), "", fields);
        ProcessorTime thread = ProcessorTime.ofThisThread();
        if (thread != null) {
            addCpu(thread, "_main_thread", fields);
            fields.add("used_active_time_main_thread", seconds(thread.userMillis() + thread.systemMillis()));
        }
        addCpu(new ProcessorTime(0, 0), "_children", fields);
    }

    private static void addCpu(ProcessorTime time, String suffix, Info.Fields fields) {
        fields.add("used_cpu_sys" + suffix, seconds(time.systemMillis()));
        fields.add("used_cpu_user" + suffix, seconds(time.userMillis()));
    }

    private static String seconds(long millis) {
        return Doubles.fixed((double) millis / 1000, 6);
    }
}
