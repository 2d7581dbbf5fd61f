package dev.cinnabar.server;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.persistence.Processes;
import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** In a small heap, a command happens whole or not at all, and the log agrees with what happened. */
class WholeCommandTest {
    private static final int MEGABYTE = 1 << 20;

    private final ServerProcess server = start();
    private final RespClient client = server.connect();
    private String stateQuery = "DEBUG DIGEST";

    private static ServerProcess start() {
        var program = Jvm.server("-Xmx64m", "-XX:+UseG1GC", "-ea");
        return new ServerProcess(
                program, "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0", "--enable-debug-command", "yes");
    }

    @AfterEach
    void theLogAgrees() {
        try (server;
                client) {
            String state = client.run(stateQuery);
            assertThat(server.output()).doesNotContain("no room", "Error", "Exception");
            assertThat(Processes.killAndAskItsLog(server, stateQuery))
                    .isEqualTo(state)
                    .doesNotStartWith("-");
        }
    }

    @Test
    void aWriteWhoseReplyDoesNotFitChangesNothing() {
        String ids = String.join(
                " ", IntStream.rangeClosed(1, 140).mapToObj(String::valueOf).toList());
        refusesAll("RPUSH k $", "LPOP k 140", "RPOP k 140", "LMPOP 1 k LEFT COUNT 140", "BLMPOP 0 1 k LEFT COUNT 140");
        refusesAll("SADD k #$", "SPOP k 140", "SPOP k 139");
        refusesAll("ZADD k 1 #$", "ZPOPMIN k 140", "ZMPOP 1 k MAX COUNT 140");
        refusesAll("HSET k # $", "HGETDEL k FIELDS 140 " + ids, "HGETEX k EX 100 FIELDS 140 " + ids);
        refusesAll("APPEND k $", "GETDEL k", "GETSET k v", "SET k v GET", "GETEX k EX 100");

        client.run("DEL k");
        fill("RPUSH k $");
        ServerFixture.expect(client, "MULTI\nLRANGE k 0 -1\nLPOP k 140\nLLEN k");
        assertThat(client.run("EXEC")).matches("\\[-OOM .*, -OOM .*, :140]");
        await().until(() -> server.output().contains("the JVM's heap is too small"));
    }

    @Test
    void aGroupIsGivenOnlyTheEntriesThatItsReplyHolds() {
        stateQuery = "XPENDING k g"; // a digest includes when consumers were last seen, which no log keeps
        fill("XADD k # f $");
        client.run("XGROUP CREATE k g 0");
        int delivered = client.call("XREADGROUP", "GROUP", "g", "a", "STREAMS", "k", ">")
                .items()
                .get(0)
                .items()
                .get(1)
                .items()
                .size();
        assertThat(delivered).isBetween(1, 139);
        assertThat(client.run("XPENDING k g")).startsWith("[:" + delivered + ",");
        client.run("XREADGROUP GROUP g a STREAMS k >");
        int claimed = client.call("XAUTOCLAIM", "k", "g", "b", 0, 0, "COUNT", 140)
                .items()
                .get(1)
                .items()
                .size();
        assertThat(claimed).isBetween(1, 139);
        assertThat(client.call("XPENDING", "k", "g", "-", "+", 200, "b").items())
                .hasSize(claimed);
    }

    @Test
    void aCorruptCounterIsLeftAsItWas() {
        ServerFixture.expect(client, "PFADD h a\nAPPEND h x");
        String before = client.run("DEBUG DIGEST");
        List<Object> request = new ArrayList<>(List.of("PFADD", "h"));
        IntStream.range(0, 5000).forEach(request::add);
        assertThat(client.call(request.toArray()).text()).startsWith("INVALIDOBJ");
        assertThat(client.run("DEBUG DIGEST")).isEqualTo(before);
    }

    @Test
    void aScriptWhoseDataFitsRunsToItsEnd() {
        fill("RPUSH from $");
        String move = "for i = 1, 140 do redis.call('RPUSH', 'to', redis.call('LPOP', 'from')) end return 1";
        assertThat(client.call("EVAL", move, 0)).hasToString(":1");
        ServerFixture.expect(client, "LLEN to -> :140\nEXISTS from -> :0");
    }

    @Test
    void aScriptIsNotGivenElementsThatItHasNoMemoryFor() {
        fill("RPUSH k $");
        String hoarding =
                "local kept = ('x'):rep(8e6) local answer = redis.pcall('LPOP', 'k', 120) return answer.err .. #kept";
        assertThat(client.call("EVAL", hoarding, 0).text()).startsWith("OOM");
        ServerFixture.expect(client, "LLEN k -> :140");
    }

    @Test
    void aScriptMayReturnAsMuchAsAnyCommand() {
        fill("RPUSH k $");
        assertThat(client.call("EVAL", "return redis.call('LPOP', 'k', 100)", 0).items())
                .hasSize(100);
        assertThat(client.call("EVAL", "return ('x'):rep(14e6)", 0).text()).contains("too large");
        String endless = "redis.call('DEL', 'k') local t = {('x'):rep(1e5)} for i = 1, 60 do t = {t, t} end return t";
        assertThat(client.call("EVAL", endless, 0).text()).contains("too large", "keeps any writes");
        ServerFixture.expect(client, "EXISTS k -> :0");
    }

    @Test
    void whatAScriptHasTakenIsDeliveredThoughNoReplyCouldHoldIt() {
        String loop = "local taken = {} for i = 1, 140 do taken[i] = redis.call('LPOP', 'k') end return taken";
        for (String script : List.of("return redis.call('LPOP', 'k', 140)", loop)) {
            fill("RPUSH k #$");
            client.send("EVAL", script, 0);
            client.send("EXISTS", "k");
            var taken = client.read().items();
            assertThat(taken).hasSize(140);
            for (int i = 0; i < taken.size(); i++) {
                assertThat(taken.get(i).text().equals((i + 1) + "v".repeat(100_000)))
                        .isTrue();
            }
            assertThat(client.read()).hasToString(":0");
        }
        fill("APPEND k $");
        assertThat(client.call("EVAL", "return redis.call('GETDEL', 'k')", 0)
                        .text()
                        .length())
                .isEqualTo(14_000_000);
    }

    @Test
    void aRequestThatDoesNotFitGetsAnErrorAndItsConnectionGoesOn() {
        client.call("SETRANGE", "ballast", 29 * MEGABYTE, "x");
        String lookalike = "*1\r\n$8\r\nFLUSHALL\r\n".repeat(MEGABYTE / 18);
        for (int megabytes : new int[] {10, 12, 20, 70}) {
            client.send("SET", "k", lookalike.repeat(megabytes));
            client.send("PING");
            assertThat(client.read().text()).matches(megabytes > 12 ? "OOM .*" : "OK|OOM .*");
            assertThat(client.read().text()).isEqualTo("PONG");
        }
        ServerFixture.expect(client, "DEL ballast -> :1\nMULTI\nSET small 1");
        assertThat(client.call("SET", "k", lookalike.repeat(20)).text()).startsWith("OOM");
        assertThat(client.run("EXEC")).startsWith("-EXECABORT");
    }

    @Test
    void valuesThatGrowInStepAreCompactedWithinABurst() {
        String part = "x".repeat(100);
        for (int round = 1; round <= 100; round++) {
            IntStream.range(0, 2000).forEach(key -> client.send("APPEND", key, part));
            for (int key = 0; key < 2000; key++) {
                assertThat(client.read()).hasToString(":" + round * 100);
            }
        }
    }

    @Test
    void aLimitThatTheHeapCannotHoldIsReported() {
        client.run("CONFIG SET maxmemory 4gb");
        String info = client.run("INFO memory");
        String heapLimit = info.replaceFirst("(?s).*maxmemory_heap:(\\d+).*", "$1");
        assertThat(info).contains("\nmaxmemory:" + heapLimit + "\r");
        await().until(() -> server.output().contains("-Xmx7523m"));
        client.run("SET k v");
    }

    private void refusesAll(String filler, String... writes) {
        client.run("DEL k");
        fill(filler);
        String digest = client.run("DEBUG DIGEST");
        for (String write : writes) {
            assertThat(client.run(write)).as(write).startsWith("-OOM");
        }
        assertThat(client.run("DEBUG DIGEST")).as(filler).isEqualTo(digest);
    }

    /** Stores 14 MB, which is more than one client may be sent. */
    private void fill(String request) {
        String value = "v".repeat(100_000);
        for (int i = 1; i <= 140; i++) {
            Object[] words = request.replace("#", "" + i).replace("$", value).split(" ", -1);
            assertThat(client.call(words).isError()).as(request).isFalse();
        }
    }
}
