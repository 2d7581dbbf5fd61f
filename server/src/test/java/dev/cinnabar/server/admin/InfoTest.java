package dev.cinnabar.server.admin;

import static dev.cinnabar.testing.Polling.await;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class InfoTest extends ServerFixture {
    private static final long MEGABYTE = 1 << 20;

    @Test
    void hasTheFieldsThatDashboardsAndAgentsRead() {
        assertThat(info(client)).containsKeys("""
                redis_version os tcp_port uptime_in_seconds connected_clients blocked_clients used_memory used_memory_peak
                used_memory_peak_perc total_system_memory maxmemory maxmemory_policy mem_fragmentation_ratio
                used_memory_dataset used_memory_overhead used_memory_startup used_memory_scripts used_memory_functions
                used_memory_vm_total used_memory_lua_human mem_fragmentation_bytes mem_clients_normal mem_clients_slaves
                mem_total_replication_buffers expired_time_cap_reached_count expire_cycle_cpu_milliseconds""".split("\\s+"));
    }

    @Test
    void thePartsOfMemoryAddUpAndMemoryStatsAgrees() {
        assertThat(number(client, "used_memory")).isEqualTo(number(client, "used_memory_startup"));
        assertThat(number(client, "used_memory_dataset")).isZero();
        client.call("EVAL", "for i = 1, 10000 do redis.call('SET', 'key:' .. i, string.rep('x', 100)) end", 0);
        long dataset = number(client, "used_memory_dataset");
        long overhead = number(client, "used_memory_overhead");
        assertThat(dataset).isBetween(10_000L * 105, 10_000L * 130);
        assertThat(overhead - number(client, "used_memory_startup")).isBetween(10_000L * 8, 10_000L * 20);
        assertThat(number(client, "used_memory")).isEqualTo(dataset + overhead);
        var stats = CommandDocsTest.fields(client.call("MEMORY", "STATS"));
        assertThat(stats.get("dataset.bytes").number()).isEqualTo(dataset);
        assertThat(stats.get("overhead.total").number()).isEqualTo(overhead);
        expect("FLUSHALL");
        assertThat(number(client, "used_memory_peak")).isEqualTo(dataset + overhead);
    }

    @Test
    void aQueuedTransactionCountsAsAClientsMemory() {
        var other = connect();
        other.run("MULTI");
        long before = number(client, "mem_clients_normal");
        other.call("SET", "key", "x".repeat((int) MEGABYTE));
        assertThat(number(client, "mem_clients_normal") - before).isGreaterThanOrEqualTo(MEGABYTE);
        assertThat(number(client, "mem_clients_slaves")).isZero();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theResidentSizeIsTheKernelsAndTheHeapIsTheJvms() throws IOException {
        var program = Jvm.server("-Xms1g", "-Xmx1g");
        try (var process = new ServerProcess(program, "--appendonly", "no", "--save", "");
                var own = process.connect()) {
            Path status = Path.of("/proc/" + process.pid() + "/status");
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> Math.abs(number(own, "used_memory_rss") - bytes(status, "VmRSS")) < 4 * MEGABYTE);
            assertThat(number(own, "total_system_memory")).isEqualTo(bytes(Path.of("/proc/meminfo"), "MemTotal"));
            assertThat(number(own, "jvm_heap_committed")).isBetween(900 * MEGABYTE, 1024 * MEGABYTE);
            assertThat(number(own, "jvm_heap_used")).isBetween(1L, number(own, "jvm_heap_max"));
            long before = collections(own);
            own.run("MEMORY PURGE");
            assertThat(collections(own)).isGreaterThan(before);
        }
    }

    private static long collections(RespClient client) {
        return info(client).entrySet().stream()
                .filter(field -> field.getKey().startsWith("jvm_collector"))
                .mapToLong(field -> Long.parseLong(
                        field.getValue().replaceFirst("name=.+,collections=(\\d+),milliseconds=\\d+", "$1")))
                .sum();
    }

    private static long bytes(Path file, String label) throws IOException {
        return 1024 * Long.parseLong(Files.readString(file).replaceFirst("(?s).*" + label + ":\\s*(\\d+).*", "$1"));
    }

    private static long number(RespClient client, String name) {
        return Long.parseLong(info(client).get(name));
    }

    private static Map<String, String> info(RespClient client) {
        return client.call("INFO")
                .text()
                .lines()
                .filter(line -> line.contains(":"))
                .map(line -> line.split(":", 2))
                .collect(toMap(field -> field[0], field -> field[1]));
    }
}
