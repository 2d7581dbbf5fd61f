package dev.cinnabar.lua;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Times the programs in {@code workloads.txt} here and through EVAL on Valkey, and two typical short scripts here. It runs only when named: {@code -Dtest=LuaBenchmark}. */
final class LuaBenchmark {
    private static final int ROUNDS = 5;
    private static final int RUNS = 5;
    private static final int CALLS = 200_000;
    private static final String UNLOCK =
            "if redis.call('set',KEYS[1],ARGV[1],'NX','PX',30000) and redis.call('get',KEYS[1])==ARGV[1] then return redis.call('del',KEYS[1]) end return 0";
    private static final String LIMIT = "local t=redis.call('time') local now=t[1]*1000+math.floor(t[2]/1000) "
            + "redis.call('zremrangebyscore',KEYS[1],0,now-tonumber(ARGV[1])) if redis.call('zcard',KEYS[1])>=tonumber(ARGV[2]) then return 0 end "
            + "redis.call('zadd',KEYS[1],now,now..':'..t[2]) redis.call('pexpire',KEYS[1],ARGV[1]) return 1";

    /** As in a server, a script is compiled once. */
    private final Map<String, LuaFunction> compiled = new HashMap<>();

    @Test
    void compareWithValkey() {
        LuaState lua = new LuaState();
        byte[] request = LuaString.of("limiter:4711" + "60000" + "100" + "1798834729" + "123456")
                .bytes();
        LuaTable redis = new LuaTable();
        redis.putField("call", LuaFunction.of((caller, words) -> switch (((LuaString) words[0]).bytes()[0]) {
            case 't' ->
                LuaTable.wrap(new Object[] {LuaString.copyOf(request, 20, 10), LuaString.copyOf(request, 30, 6)});
            case 'g' -> LuaString.copyOf(request, 12, 5);
            default -> LuaValues.integer(1);
        }));
        lua.globals().putField("redis", redis);
        lua.globals().freeze();
        // Everything runs first, so that the JIT has seen every kind of node, as it would have in a server.
        List<String[]> workloads = Scripts.resource("workloads.txt")
                .lines()
                .map(line -> line.split("\\|", 2))
                .toList();
        for (int round = 0; round < 8; round++) {
            workloads.forEach(workload -> time(lua, workload[1]));
        }
        try (ServerProcess valkey = ServerProcess.valkey();
                RespClient client = valkey.connect()) {
            System.out.println("| Workload | Here, ms | Valkey, ms | Ratio |\n|---|--:|--:|--:|");
            for (String[] workload : workloads) {
                assertThat(new Scripts().run(workload[1]))
                        .startsWith("ok")
                        .isEqualTo(client.call("EVAL", Scripts.DRIVER, 0, workload[1])
                                .text());
                double ours = Double.MAX_VALUE;
                double theirs = Double.MAX_VALUE;
                for (int round = 0; round < ROUNDS; round++) {
                    ours = Math.min(ours, time(lua, workload[1]));
                    theirs = Math.min(theirs, time(client, workload[1]));
                }
                System.out.printf(
                        Locale.ROOT, "| %s | %.2f | %.2f | %.1f |%n", workload[0], ours, theirs, theirs / ours);
            }
        }
        System.out.printf(
                Locale.ROOT,
                "lock: %.0f ns, limiter: %.0f ns%n",
                timeCalls(lua, UNLOCK, request),
                timeCalls(lua, LIMIT, request));
    }

    private static long cpuNanos() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    private double time(LuaState lua, String source) {
        LuaFunction script = compiled.computeIfAbsent(
                source, text -> lua.compile(LuaString.of(text).bytes(), "@user_script"));
        long start = cpuNanos();
        for (int run = 0; run < RUNS; run++) {
            lua.call(script);
        }
        return (cpuNanos() - start) / 1e6 / RUNS;
    }

    private static double time(RespClient client, String source) {
        double start = cpuSeconds(client);
        for (int run = 0; run < RUNS; run++) {
            RespClient.Reply reply = client.call("EVAL", source, 0);
            if (reply.isError()) {
                throw new IllegalStateException(reply.text());
            }
        }
        return (cpuSeconds(client) - start) * 1000 / RUNS;
    }

    private static double cpuSeconds(RespClient client) {
        return client.call("INFO", "cpu")
                .text()
                .lines()
                .filter(line -> line.matches("used_cpu_(sys|user)_main_thread:.*"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(':') + 1)))
                .sum();
    }

    private static double timeCalls(LuaState lua, String source, byte[] request) {
        LuaFunction script = lua.compile(LuaString.of(source).bytes(), "@user_script");
        LuaString keys = LuaString.of("KEYS");
        LuaString argv = LuaString.of("ARGV");
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 3 * ROUNDS; round++) {
            long start = cpuNanos();
            for (int call = 0; call < CALLS; call++) {
                lua.globals().put(keys, LuaTable.wrap(new Object[] {LuaString.copyOf(request, 0, 12)}));
                lua.globals().put(argv, LuaTable.wrap(new Object[] {
                    LuaString.copyOf(request, 12, 5), LuaString.copyOf(request, 17, 3)
                }));
                lua.call(script);
            }
            best = Math.min(best, cpuNanos() - start);
        }
        return (double) best / CALLS;
    }
}
