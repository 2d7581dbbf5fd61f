package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Jvm;
import dev.cinnabar.testing.ServerProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScriptingTest extends ServerFixture {
    private static final String LIBRARY = """
            #!lua name=shop
            redis.register_function('take', function(keys, args) return redis.call('DECRBY', keys[1], args[1]) end)
            redis.register_function{function_name='peek', flags={'no-writes'},
                callback=function(keys) return redis.call('GET', keys[1]) end}
            """;

    private String eval(String script) {
        return client.call("EVAL", script, 0).toString();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            return redis.call('BLPOP', 'jobs', 0) -> nil
            return redis.call('MGET', 'a', 'b') -> [nil, nil]
            return type(redis.call('GET', 'a')) -> "boolean"
            return {1, false, true, nil, 5} -> [:1, nil, :1]
            return {-7 / 2, 1900000000123 + 1} -> [:-3, :1900000000124]
            redis.call('SET', 'due', 1900000000123 + 1) return redis.call('GET', 'due') -> "1900000000124"
            return {bit.tohex(255), cjson.encode({1}), #struct.pack('d', 1), #cmsgpack.pack(1)} -> ["000000ff", "[1]", :8, :1]
            return redis.error_reply('QUOTA used up') -> -QUOTA used up
            error({err = 'QUOTA used up'}) -> -QUOTA used up script: on @user_script:1.
            return redis.status_reply('a\\r\\n+b') -> +a  +b
            counter = 1 -> -ERR user_script:1: Attempt to modify a readonly table script: on @user_script:1.
            redis.call = nil -> -ERR user_script:1: Attempt to modify a readonly table script: on @user_script:1.
            return {type(rawget(_G, 'io')), type(rawget(_G, 'setfenv')), type(os.exit)} -> ["nil", "nil", "nil"]
            local t = {} t[1] = {t, t} return t -> -ERR reached lua stack limit
            return select(2, pcall(function() local function f() return 1 + f() end f() end)):match('stack overflow') -> "stack overflow"
            return coroutine.wrap(function() return redis.call('PING') end)() -> +PONG
            """)
    void answers(String script, String expected) {
        presentValkey(); // Redis adds the script's hash to an error
        assertThat(eval(script)).isEqualTo(expected);
    }

    @Test
    void timeStandsStillForKeysAndFollowsTheClock() {
        assertThat(eval("redis.call('SET', 'k', 'v', 'PX', 10) return redis.call('TIME')[1]"))
                .isEqualTo("\"1800000000\"");
        clock.advance(Duration.ofMillis(11));
        assertThat(eval("return redis.call('EXISTS', 'k')")).isEqualTo(":0");
    }

    @Test
    void aScriptsDatabaseAndProtocolEndWithIt() {
        eval("redis.setresp(3) redis.call('SELECT', 1) redis.call('SET', 'k', 'v')");
        assertThat(eval("return type(redis.call('GET', 'k'))")).isEqualTo("\"boolean\"");
        expect("GET k -> nil\nSELECT 1\nGET k -> \"v\"");
    }

    @Test
    void evalCachesABoundedNumberOfScriptsAndLoadKeepsItsOwn() {
        String kept = client.call("SCRIPT", "LOAD", "return 'kept'").text();
        String first =
                client.call("EVAL", "return redis.sha1hex('return 0')", 0).text();
        eval("return 0");
        assertThat(connect().run("EVALSHA " + first.toUpperCase(Locale.ROOT) + " 0"))
                .isEqualTo(":0");
        for (int i = 1; i <= 500; i++) {
            assertThat(eval("return " + i)).isEqualTo(":" + i);
        }
        expect("FLUSHALL\nSCRIPT EXISTS " + kept + " " + first + " -> [:1, :0]");
    }

    @Test
    void aLongSourceCompiles() {
        assertThat(eval("local n = 0 " + "n = n + 1 ".repeat(20_000) + "return n"))
                .isEqualTo(":20000");
    }

    @Test
    void passesManyAndLargeArguments() {
        assertThat(eval("""
                local items = {string.rep('x', 100000)}
                for i = 2, 5000 do items[i] = i % 2 == 0 and i + 0.5 or 'item' .. i end
                redis.call('RPUSH', 'list', unpack(items))
                for i, item in ipairs(redis.call('LRANGE', 'list', 0, -1)) do assert(item == tostring(items[i])) end
                return redis.call('LLEN', 'list')
                """)).isEqualTo(":5000");
    }

    @Test
    void noScriptExhaustsASmallHeap() {
        var program = Jvm.server("-Xmx64m");
        String endlessWrites = "local s = string.rep('x', 1e5) for i = 1, 1e9 do redis.call('SET', i, s) end";
        try (var small = new ServerProcess(program, "--appendonly", "yes");
                var user = small.connect()) {
            Map.of(
                            "local t = {1} for i = 1, 60 do t = {t, t} end return t",
                            "reply is too large",
                            "local t = {} for i = 1, 1e9 do t[i] = string.rep('x', 1000) .. i end",
                            "not enough memory",
                            "redis.call('SADD', 's', 1) redis.call('SRANDMEMBER', 's', -1e9)",
                            "not enough memory",
                            endlessWrites,
                            "OOM ")
                    .forEach((script, error) -> {
                        assertThat(user.call("EVAL", script, 0).text()).contains(error);
                        expect(user, "FLUSHALL -> +OK");
                    });
            // With the log on, the journal may run out of room before the data does.
            expect(user, "CONFIG SET appendonly no");
            assertThat(user.call("EVAL", endlessWrites, 0).text()).contains("do not fit in the heap");
            assertThat(small.output()).doesNotContain("OutOfMemoryError");
        }
    }

    @Test
    void librariesSurviveDumpAndRestoreAndAFaultyOneChangesNothing() {
        client.call("FUNCTION", "LOAD", LIBRARY.replace("\n", "\r\n"));
        String dump = client.call("FUNCTION", "DUMP").text();
        assertThat(client.call("FUNCTION", "LOAD", "REPLACE", "#!lua name=shop\nwhile true do end")
                        .text())
                .contains("FUNCTION LOAD timeout");
        assertThat(client.call("FUNCTION", "RESTORE", dump).text()).isEqualTo("ERR Library shop already exists");
        expect("FCALL take 1 stock 2 -> :-2\nFUNCTION FLUSH\nFCALL take 1 stock 2 -> -ERR Function not found");
        client.call("FUNCTION", "RESTORE", dump);
        expect("""
                FCALL_RO PEEK 1 stock -> "-2"
                FCALL_RO take 1 stock 1 -> -ERR Can not execute a script with write flag using *_ro command.""");
    }

    @Test
    void valkeyAndThisServerTakeEachOthersFunctionDumps() {
        try (var valkey = ServerProcess.valkey();
                var theirs = valkey.connect()) {
            client.call("FUNCTION", "LOAD", LIBRARY);
            theirs.call("FUNCTION", "RESTORE", client.call("FUNCTION", "DUMP").text());
            expect(theirs, "FCALL take 1 stock 2 -> :-2");
            expect("FUNCTION FLUSH");
            client.call("FUNCTION", "RESTORE", theirs.call("FUNCTION", "DUMP").text());
            expect("FCALL take 1 stock 3 -> :-3");
        }
    }

    @Test
    void aStatusOrErrorKeepsBytesThatAreNotUtf8() {
        String gbk = "\u00bf\u00e2\u00b4\u00e6";
        for (String script : List.of(
                "return redis.status_reply(ARGV[1])",
                "return redis.error_reply('STOCK ' .. ARGV[1])",
                "error({err = ARGV[1]})",
                "error(ARGV[1])")) {
            assertThat(client.call("EVAL", script, 0, gbk).text()).as(script).contains(gbk);
        }
    }

    @Test
    void agreesWithValkey() {
        List<String> scripts = new ArrayList<>();
        for (String shebang : List.of("", "", "", "#!lua\n", "#!lua flags=no-writes\n", "#!lua flags=odd\n")) {
            for (String protocol : List.of("", "redis.setresp(3) ")) {
                for (String body : List.of(
                        "return redis.call(unpack(ARGV))",
                        "return {redis.pcall(unpack(ARGV)), 1}",
                        "return {pcall(redis.call, unpack(ARGV))}",
                        "return cjson.encode({redis.call(unpack(ARGV))})",
                        "return redis.error_reply(ARGV[1] .. ' ' .. #ARGV)")) {
                    scripts.add(shebang + protocol + body);
                }
            }
        }
        new Differential()
                .pool("script", scripts.toArray(String[]::new))
                .pool("key", "a", "b", "c")
                .pool("value", "1", "2.5", "x")
                .garbledPercent(0)
                .templates("""
                        EVAL|EVAL_RO $script 0 set|getset|append|rpush $key $value
                        EVAL|EVAL_RO $script 0 get|incr|del|type|lpop|ttl|nothing|multi $key
                        EVAL $script 0 zadd|zincrby|hset $key $value $value
                        EVAL $script 0 zscore|hget|mget $key $value
                        EVAL $script 0 zrange|lrange $key 0 -1 ?withscores
                        EVAL $script 0 zpopmin|hkeys $key
                        EVAL $script -1|3|x|0 ping
                        """)
                .run(1, 1500);
    }
}
