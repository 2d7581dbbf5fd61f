package dev.cinnabar.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each line of a transcript is a request and its reply, as RedisJSON gives it. */
class CommandsTest {
    private static CinnabarServer server;
    private RespClient client;

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void connect() {
        client = new RespClient(server.connect());
        client.run("flushall");
    }

    @AfterEach
    void disconnect() {
        client.close();
    }

    private void expect(String transcript) {
        transcript.lines().forEach(line -> {
            String[] parts = line.split(" => ", 2);
            assertThat(client.run(parts[0])).as(parts[0]).isEqualTo(parts[1]);
        });
    }

    @Test
    void setsAndGets() {
        expect("""
                json.set k $.a 1 => -ERR new objects must be created at the root
                json.set k $ {} XX => nil
                json.set k $ {"a":1,"o":{"a":[]}} NX => +OK
                json.set k $ 1 NX => nil
                type k => +ReJSON-RL
                expire k 100000 => :1
                json.set k $.b 2 XX => nil
                json.set k $.b 2 => +OK
                json.set k $.b 3 NX => nil
                json.set k $.x.y 1 => nil
                json.set k $..x 1 => -Err wrong static path
                json.set k $.o.a[0] 1 => -ERR array index out of range
                json.set k $ 1 NX XX => -ERR syntax error
                json.set k $..a [5] => +OK
                persist k => :1
                json.get k => "{"a":[5],"o":{"a":[5]},"b":2}"
                json.get k $..a[0] => "[5,5]"
                json.get k b => "2"
                json.get k .x => -ERR Path does not exist
                json.get k .b .a => "{".b":2,".a":[5]}"
                json.get k .b $.x .b => "{".b":[2],"$.x":[]}"
                json.get k INDENT > NEWLINE | SPACE _ NOESCAPE .o => "{|>"a":_[|>>5|>]|}"
                json.get k FORMAT EXPAND $ => -ERR FORMAT argument is not supported on RESP2
                json.get none => nil
                set s x => +OK
                json.get s => -Existing key has wrong Redis type
                json.mget k s none $.b => ["[2]", nil, nil]
                json.mget k .x => [nil]
                json.merge k $ {"a":null,"o":{"c":{"d":null}}} => +OK
                json.get k => "{"b":2,"o":{"a":[5],"c":{}}}"
                json.mset k $.b 3 m $ [] k $.n true => +OK
                json.mget k m . => ["{"b":3,"o":{"a":[5],"c":{}},"n":true}", "[]"]
                """);
    }

    @Test
    void inspects() {
        expect("""
                json.set k $ {"s":"a\\n","n":1.5,"a":[1,1.0,{"x":1,"y":2},1],"o":{"t":true,"z":null}} => +OK
                json.type k $.* => ["string", "number", "array", "object"]
                json.type k .x => nil
                json.strlen k $.* => [:2, nil, nil, nil]
                json.strlen k .n => -WRONGTYPE wrong type of path value - expected string
                json.strlen none => nil
                json.strlen none $ => -ERR could not perform this operation on a key that doesn't exist
                json.arrlen k .a => :4
                json.arrlen k .o => -ERR Path does not exist or not an array
                json.objlen k => :4
                json.objlen k .x => nil
                json.objkeys k $["o","a"] => [["t", "z"], nil]
                json.arrindex k $.a 1.0 => [:1]
                json.arrindex k .a {"y":2,"x":1} => :2
                json.arrindex k .a 1 1 => :3
                json.arrindex k .a 1 1 -1 => :-1
                json.resp k .o => [+{, "t", +true, "z", nil]
                json.resp k $.a[:2] => [:1, "1"]
                json.debug memory k $.s => [:5]
                json.debug memory none => :0
                """);
    }

    /** Padding makes the same commands work on text beside the key, on text in a run, and on a document of many runs. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 100})
    void changes(int paddingMembers) {
        String padding = IntStream.range(0, paddingMembers)
                .mapToObj(i -> ",\"p" + i + "\":\"" + "x".repeat(1600) + "\"")
                .collect(Collectors.joining());
        client.call("json.set", "k", "$", "{\"d\":{\"a\":[1,2,3],\"n\":1,\"s\":\"a\",\"t\":true}" + padding + "}");
        expect("""
                json.arrappend k $.d.* 4 [5] => [:5, nil, nil, nil]
                json.arrinsert k .d.a -1 "x" => :6
                json.arrinsert k .d.a 7 0 => -ERR index out of bounds
                json.arrpop k $..a => ["[5]"]
                json.arrpop k .d.a -99 => "1"
                json.arrpop k .d.a one => -Couldn't parse as integer
                json.arrtrim k $.d.a 1 -2 => [:2]
                json.numincrby k $.d.* 2 => "[null,3,null,null]"
                json.nummultby k .d.n 0.5 => "1.5"
                json.numpowby k $.d.a[0,0] 2 => "[9,81]"
                json.numincrby k .d.s 1 => -ERR Path does not exist or does not contains a number
                json.numincrby k .d.n "1" => -bad input number
                json.strappend k $.d.s "\\"b" => [:3]
                json.toggle k .d.t => "false"
                json.toggle k $.d["t","s"] => [:1, nil]
                json.get k .d => "{"a":[81,4],"n":1.5,"s":"a\\"b","t":true}"
                json.clear k $.d..* => :2
                json.arrpop k .d.a => nil
                json.del k $..a => :1
                json.get k .d => "{"t":true,"n":0,"s":"a\\"b"}"
                json.forget k $.x => :0
                json.del k $.* => :%d
                exists k => :0
                """.formatted(1 + paddingMembers));
    }

    @Test
    void numbersKeepTheirKind() {
        expect("""
                json.set k $ {"i":9223372036854775807,"u":9223372036854775808,"a":[9223372036854775807],"f":1.5e308} => +OK
                json.numincrby k .i 1 => -ERR numeric overflow
                json.numincrby k .i 0.0 => "9.223372036854776e18"
                json.type k .u => "integer"
                json.numincrby k .u 1 => "9.223372036854776e18"
                json.nummultby k .a[0] 2 => "18446744073709551614"
                json.numincrby k .a[0] 2 => -ERR numeric overflow
                json.nummultby k .f 2 => -ERR result is not a number
                json.set v $ {"v":[3.14159,1,0.1],"x":3.14159} FPHA fp16 => +OK
                json.get v => "{"v":[3.14,1.0,0.1],"x":3.14159}"
                json.set v $ [0.123456789] FPHA FP32 => +OK
                json.get v => "[0.12345679]"
                json.set v $ [70000] FPHA FP16 => -value out of range for F16
                """);
    }

    @Test
    void repliesInResp3() {
        client.run("hello 3");
        expect("""
                json.set k $ {"n":1,"a":[true,{"x":2.5},[]]} => +OK
                json.get k $.n => "[1]"
                json.get k FORMAT EXPAND $.a $.x => [[[#t, %["x", ,2.5], []]], []]
                json.get k FORMAT EXPAND1 $.* => [[:1, "[true,{"x":2.5},[]]"]]
                json.get k FORMAT STRINGS $ => -ERR wrong reply format
                json.type k $.n => [["integer"]]
                json.type none => [nil]
                json.numincrby k .n 1 => [:2]
                json.numincrby k $.* 0.5 => [,2.5, nil]
                json.arrpop k FORMAT EXPAND $.a 1 => [%["x", ,2.5]]
                """);
    }

    @Test
    void aCommandThatFailsPartWayChangesNothing() {
        String document = "{\"a\":[[],[1,2]],\"b\":[[1,2],[]],\"n\":[1,1e308,1],\"p\":\"" + "x".repeat(1600) + "\"}";
        client.call("json.set", "k", "$", document);
        expect("""
                json.nummultby k $.n[*] 10 => -ERR result is not a number
                json.arrinsert k $.a[*] 2 0 => -ERR index out of bounds
                json.arrinsert k $.b[*] 2 0 => -ERR index out of bounds
                json.arrappend k $.a 1 nul => -EOF while parsing a value at line 1 column 3
                json.mset k $.a 1 new $ 1 k $.n[9] 1 => -ERR array index out of range
                exists new => :0
                """);
        assertThat(client.run("json.get k")).isEqualTo('"' + document + '"');
    }

    @Test
    void announcesEachChangeAndNothingElse() {
        try (RespClient listener = new RespClient(server.port())) {
            client.run("config set notify-keyspace-events Kdg");
            listener.run("subscribe __keyspace@0__:k");
            """
            json.set k $ {"a":[],"n":1}
            json.arrpop k $.a
            json.toggle k $.n
            json.set k $.n 2 NX
            json.arrappend k $.* 1
            json.numincrby k $.n 1
            json.mset k $.n 1
            json.forget k $.n
            json.del k""".lines().forEach(client::run);
            assertThat(Stream.generate(() -> listener.read().texts().get(2)).limit(6))
                    .containsExactly(
                            "json.set", "json.arrappend", "json.numincrby", "json.mset", "json.del", "json.del");
        } finally {
            client.run("config set notify-keyspace-events ");
        }
    }

    @Test
    void nestingStopsAt127() {
        String deepest = "[".repeat(127) + "]".repeat(127);
        expect("""
                json.set k $ [%1$s] => -recursion limit exceeded at line 1 column 128
                json.set k $ %1$s => +OK
                json.set k $[0] %1$s => nil
                json.merge k $[0] %1$s => nil
                json.mset k $[0] %1$s => -ERR recursion limit exceeded
                json.arrappend k $..* [] => -ERR recursion limit exceeded
                json.get k => "%1$s"
                """.formatted(deepest));
    }

    @Test
    void aDocumentOrReplyOver512MegabytesIsRefused() {
        client.call("json.set", "k", "$", "[" + "[],".repeat(999) + "\"" + "x".repeat(1 << 20) + "\"]");
        assertThat(client.call("json.get", "k", "$[" + "999,".repeat(600) + "0]")
                        .text())
                .contains("512 MB");
        assertThat(client.call("json.get", "k", "INDENT", " ".repeat(1 << 20)).text())
                .contains("512 MB");
        assertThat(client.call("json.set", "k", "$[*]", "\"" + "x".repeat(1 << 20) + "\"")
                        .text())
                .containsAnyOf("512 MB", "OOM");
        assertThat(client.run("json.get k $[998]")).isEqualTo("\"[[]]\"");
    }

    /** A command runs on its caller's thread if that has 64 kB of stack left, so try every amount around that. */
    @Test
    void theDeepestDocumentNeedsLittleStack() throws InterruptedException {
        String deep = "{\"a\":".repeat(126) + "\"" + "x".repeat(1600) + "\"" + "}".repeat(126);
        List<String> requests = List.of(
                "json.set k $ [" + deep + "]",
                "json.merge k $[0] " + deep,
                "json.arrindex k $ " + deep,
                "json.resp k",
                "json.strappend k $..a \"y\"",
                "json.get k $" + "[?@".repeat(15) + "[?$[0]==$[0]]" + "]".repeat(15),
                "dump k");
        // Reading a deep reply takes this test's own client more stack than the server needs.
        List<String> replies = Collections.synchronizedList(new ArrayList<>());
        for (int frames = 0; frames < 600; frames += 40) {
            int used = frames;
            Thread caller = new Thread(
                    null,
                    () -> below(used, () -> requests.forEach(line -> client.send((Object[]) line.split(" ")))),
                    "caller",
                    200 * 1024);
            caller.start();
            caller.join();
            requests.forEach(line -> replies.add(client.read().toString()));
        }
        assertThat(replies).hasSize(15 * requests.size()).noneMatch(reply -> reply.startsWith("-"));
    }

    private static void below(int frames, Runnable task) {
        if (frames == 0) {
            task.run();
        } else {
            below(frames - 1, task);
        }
    }
}
