package dev.cinnabar.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Reference;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class CommandDocsTest extends ServerFixture {
    /** Valkey's own description of these differs from what it, or this server, accepts. */
    private static final Map<String, String> OURS = Map.of(
            "zincrby",
            "key0 double string",
            "bitop",
            "(AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE) key0 key1 ...",
            "set",
            "key0 string [NX | XX | IFEQ string | IFNE string | IFDEQ string | IFDNE string] [GET]"
                    + " [EX integer | PX integer | EXAT unix-time | PXAT unix-time | KEEPTTL]",
            "xadd",
            "key0 [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO string | IDMP string string]"
                    + " [(MAXLEN | MINID) [= | ~] string [LIMIT integer]] (* | string) (string string) ...",
            "xreadgroup",
            "GROUP string string [COUNT integer] [BLOCK integer] [CLAIM integer] [NOACK] STREAMS key0 ... string ...",
            "xtrim",
            "key0 (MAXLEN | MINID) [= | ~] string [LIMIT integer] [KEEPREF | DELREF | ACKED]",
            "debug",
            "string [string ...]",
            "replconf",
            "[(string string) ...]",
            "shutdown",
            "[[NOSAVE | SAVE] [NOW] [FORCE] [SAFE] | ABORT]",
            "script|debug",
            "NO");

    /** Valkey calls weights integers and these times plain numbers, and lists the filters of CLIENT KILL as a choice. */
    private static final Set<String> NOT_COMPARED =
            Set.of("zunion", "zunionstore", "zinter", "zinterstore", "hexpireat", "hpexpireat", "client|kill");

    @Test
    void argumentsHaveValkeysKeywordsTypesAndStructure() {
        Map<String, String> actual = syntaxes(client);
        Reference.approve(Peer.VALKEY, actual, peer -> {
            Map<String, String> expected = syntaxes(peer);
            expected.putAll(OURS);
            expected.keySet().removeAll(NOT_COMPARED);
            expected.keySet().retainAll(actual.keySet());
            assertThat(expected).hasSizeGreaterThan(350);
            assertThat(expected.keySet().stream()
                            .filter(name -> !expected.get(name).equals(actual.get(name)))
                            .map(name -> "\n" + name + " " + actual.get(name) + " should be " + expected.get(name)))
                    .isEmpty();
        });
    }

    /** This also holds the commands that Valkey lacks to having a usage. */
    @Test
    void everyUsageAgreesWithItsArityAndNamesItsKeys() {
        docs(client).forEach((name, docs) -> {
            List<Reply> info =
                    client.call("COMMAND", "INFO", name).items().get(0).items();
            long arity = info.get(1).number();
            int least = name.split("\\|", -1).length + leastWords(arguments(docs));
            if (arity > 0) {
                assertThat(least).as(name).isEqualTo(arity);
            } else if (!docs.containsKey("subcommands") && !name.equals("quit")) {
                assertThat(arguments(docs)).as(name).isNotEmpty();
                // These two describe as optional what their arity demands, as in Valkey.
                if (!name.startsWith("geosearch") && !name.equals("client|kill")) {
                    assertThat(least).as(name).isGreaterThanOrEqualTo((int) -arity);
                }
            }
            if (!info.get(8).items().isEmpty() && !info.get(8).toString().contains("not_key")) {
                assertThat(sequence(arguments(docs))).as(name).contains("key0");
            }
        });
    }

    @Test
    void anArgumentHasValkeysFieldsAndReplyTypes() {
        client.run("HELLO 3");
        Reply ours = docs(client).get("pfadd").get("arguments");
        Reference.approve(Peer.VALKEY, ours, peer -> {
            peer.run("HELLO 3");
            assertThat(ours).isEqualTo(docs(peer).get("pfadd").get("arguments"));
        });
    }

    @Test
    void helpShowsTheUsageWithoutItsTypes() {
        assertThat(client.call("MEMORY", "HELP").texts()).contains("USAGE <key> [SAMPLES <count>]");
    }

    @Test
    void bloomIsListedAsAModule() {
        assertThat(fields(client.call("MODULE", "LIST").items().get(0))
                        .get("name")
                        .text())
                .isEqualTo("bf");
        assertThat(client.run("INFO modules")).contains("module:name=bf,ver=80800,");
        assertThat(client.call("COMMAND", "LIST", "FILTERBY", "MODULE", "bf").texts())
                .containsExactlyInAnyOrderElementsOf(client.call("COMMAND", "LIST", "FILTERBY", "PATTERN", "*.*")
                        .texts());
        assertThat(docs(client).get("bf.add").get("module").text()).isEqualTo("bf");
    }

    private static Map<String, String> syntaxes(RespClient server) {
        Map<String, String> syntaxes = new TreeMap<>();
        docs(server).forEach((name, docs) -> syntaxes.put(name, sequence(arguments(docs))));
        return syntaxes;
    }

    private static Map<String, Map<String, Reply>> docs(RespClient server) {
        Map<String, Map<String, Reply>> all = new TreeMap<>();
        collect(server.call("COMMAND", "DOCS"), all);
        return all;
    }

    private static void collect(Reply commands, Map<String, Map<String, Reply>> all) {
        fields(commands).forEach((name, docs) -> {
            all.put(name, fields(docs));
            if (fields(docs).containsKey("subcommands")) {
                collect(fields(docs).get("subcommands"), all);
            }
        });
    }

    private static String sequence(List<Map<String, Reply>> arguments) {
        return arguments.stream().map(CommandDocsTest::syntax).collect(Collectors.joining(" "));
    }

    /** What an argument accepts, without its names and without brackets that change nothing. */
    private static String syntax(Map<String, Reply> argument) {
        String type = argument.get("type").text();
        String token = argument.containsKey("token") ? argument.get("token").text() + " " : "";
        List<String> flags = flags(argument);
        String value = switch (type) {
            case "pure-token" -> "";
            case "key" -> "key" + argument.get("key_spec_index").number();
            case "block" -> sequence(arguments(argument));
            case "oneof" ->
                arguments(argument).stream().map(CommandDocsTest::syntax).collect(Collectors.joining(" | "));
            default -> type;
        };
        boolean repeats = flags.contains("multiple");
        boolean bare = flags.contains("optional") && token.isEmpty() && !repeats;
        if ((type.equals("oneof") && !bare) || (type.equals("block") && repeats)) {
            value = "(" + value + ")";
        }
        String whole = (token + value).strip() + (flags.contains("multiple_token") ? " again" : repeats ? " ..." : "");
        return flags.contains("optional") ? "[" + whole + "]" : whole;
    }

    private static int leastWords(List<Map<String, Reply>> arguments) {
        return arguments.stream().mapToInt(CommandDocsTest::leastWords).sum();
    }

    private static int leastWords(Map<String, Reply> argument) {
        int value = switch (argument.get("type").text()) {
            case "pure-token" -> 0;
            case "block" -> leastWords(arguments(argument));
            case "oneof" ->
                arguments(argument).stream()
                        .mapToInt(CommandDocsTest::leastWords)
                        .min()
                        .orElseThrow();
            default -> 1;
        };
        return flags(argument).contains("optional") ? 0 : value + (argument.containsKey("token") ? 1 : 0);
    }

    private static List<String> flags(Map<String, Reply> argument) {
        return argument.containsKey("flags") ? argument.get("flags").texts() : List.of();
    }

    private static List<Map<String, Reply>> arguments(Map<String, Reply> owner) {
        return owner.containsKey("arguments")
                ? owner.get("arguments").items().stream()
                        .map(CommandDocsTest::fields)
                        .toList()
                : List.of();
    }

    static Map<String, Reply> fields(Reply map) {
        Map<String, Reply> fields = new LinkedHashMap<>();
        for (int i = 0; i < map.items().size(); i += 2) {
            fields.put(map.items().get(i).text(), map.items().get(i + 1));
        }
        return fields;
    }
}
