package dev.cinnabar.json.internal.path;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.json.Model;
import dev.cinnabar.json.internal.document.JsonParser;
import dev.cinnabar.json.internal.document.JsonValue;
import dev.cinnabar.server.extension.ErrorReply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonPathTest {
    private static final JsonValue SHOP = parse("""
            {"max": 10, "pattern": "^b", "a.b": 1, "q\\"'": 2, "$x": 3, "名": 4, "n": [0, 1, 2, 3],
             "books": [{"id": "a", "price": 8.5, "tags": ["x", "y"]}, {"id": "B\\n", "price": 10, "new": true}, {"id": "b", "price": null}],
             "in": {"max": 11, "in": {"max": 12}}}""");

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            $.max -> [10]
            max -> [10]
            .in.max -> [11]
            ["in"].['max'] -> [11]
            $x -> [3]
            $.名 -> [4]
            $['a.b', "q\\"'"] -> [1,2]
            $.n[-1] -> [3]
            $.n[-9] -> [0]
            $.n[4] -> []
            $.n[99999999999999999999] -> []
            $.n[2, 0,2] -> [2,0,2]
            $.n[1:] -> [1,2,3]
            $.n[:-1:2] -> [0,2]
            $.n[::] -> [0,1,2,3]
            $.n[3:1] -> []
            $.in[0] -> []
            $.n.* -> [0,1,2,3]
            $..max -> [10,11,12]
            $.in..* -> [11,{"max":12},12]
            $..[1] -> [1,{"id":"B\\n","price":10,"new":true},"y"]
            $.books[?(@.price < 10)].id -> ["a"]
            $.books[?@.price <= $.max].id -> ["a","B\\n"]
            $.books[?(@.price == 10.0)].id -> ["B\\n"]
            $.books[?(@.price == null)].id -> ["b"]
            $.books[?(@.new != true)].id -> ["a","b"]
            $.books[?(@.tags)].id -> ["a"]
            $.books[?(@.tags[*] == 'y')].id -> ["a"]
            $.books[?(@.tags == $.books[0].tags)].id -> ["a"]
            $.books[?(@.tags[?(@ > 'x')])].id -> ["a"]
            $.books[?(@.id > "B")].id -> ["a","B\\n","b"]
            $.books[?(@.id > 1)].id -> []
            $.books[?(@.id =~ "(?i)^b")].id -> ["B\\n","b"]
            $.books[?(@.id =~ $.pattern)].id -> ["b"]
            $.books[?(@.id =~ "[")].id -> []
            $.n[?(@ == 0 || @ > 1 && @ < 3)] -> [0,2]
            $.n[?((@ == 0 || @ > 1) && 0 < @)] -> [2,3]
            $.max[?(@ > 1)] -> []
            """)
    void selects(String path, String expected) {
        assertThat(select(path, SHOP)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " ",
                "$.",
                "$..",
                "$...a",
                "$.a b",
                "$[",
                "$[]",
                "$[01]",
                "$[0,'a']",
                "$[::0]",
                "$['a\\n']",
                "$[?]",
                "$[?(@>)]",
                "a\r\nb"
            })
    void showsWhereAPathGoesWrong(String path) {
        assertThatThrownBy(() -> JsonPath.compile(path))
                .hasMessageMatching(
                        "Error occurred at position \\d+, .* ---->>>> .*, expected one of the following: .*");
    }

    @Test
    void refusesWhatWouldTakeTooLong() {
        JsonValue deep = parse("[".repeat(100) + "]".repeat(100));
        assertThatThrownBy(() -> select("$" + "[?@..*".repeat(8) + "]".repeat(8), deep))
                .hasMessageContaining("too many steps");
        assertThatThrownBy(() -> select("$" + "[0,0]".repeat(60), deep)).hasMessageContaining("too many");
        assertThatThrownBy(() -> select("$[?" + "(".repeat(5000), deep)).hasMessageContaining("more than 16 deep");
        assertThatThrownBy(() -> select("$" + ".a".repeat(40_000), deep)).hasMessageContaining("64 kB");
        assertThatThrownBy(() -> select("$..[?(@ =~ '((a{999}){999}){999}')]", SHOP))
                .hasMessageContaining("too complex");
    }

    @Test
    void aPatternThatMakesOtherEnginesBacktrackIsAnswered() {
        assertThat(select("$[?(@ =~ '^(a+)+(.*a){20}$')]", parse("[\"" + "a".repeat(5000) + "!\"]")))
                .isEqualTo("[]");
    }

    @Test
    void anyTextIsAPathOrAClearError() {
        List<String> pieces = List.of(
                "$",
                "@",
                ".",
                "..",
                "[",
                "]",
                "[?(",
                ")]",
                "(",
                ")",
                "*",
                ",",
                ":",
                "-",
                "0",
                "1",
                "1.5",
                "'",
                "\"",
                "\\",
                " ",
                "n",
                "books",
                ".id",
                "[0]",
                "[?(@",
                "==",
                "<",
                "=~",
                "!=",
                "&&",
                "||",
                "true",
                "'a'",
                "é",
                "\0",
                "99999999999",
                "{2}");
        Random random = new Random(4);
        int compiled = 0;
        for (int i = 0; i < 60_000; i++) {
            StringBuilder path = new StringBuilder(List.of("", "$", "$..[?(@.id=~'a'&&@.price<1)]", "$.n[0:2,1]")
                    .get(i % 4));
            for (int count = random.nextInt(1, 5); count > 0; count--) {
                path.insert(random.nextInt(path.length() + 1), pieces.get(random.nextInt(pieces.size())));
            }
            byte[] text = path.toString().getBytes(i % 50 == 0 ? ISO_8859_1 : UTF_8);
            try {
                assertThat(JsonPath.compile(text, 0, text.length).select(SHOP)).doesNotContainNull();
                compiled++;
            } catch (ErrorReply e) {
                assertThat(e.reply())
                        .as("%s", path)
                        .startsWith(e.reply().contains("UTF-8") ? "Couldn't" : "Error occurred");
            }
        }
        assertThat(compiled).isGreaterThan(3000);
    }

    @Test
    void randomPathsSelectWhatAPlainWalkDoes() {
        Random random = new Random(5);
        for (int round = 0; round < 100; round++) {
            Object model = Model.random(random, random.nextInt(2, 300));
            JsonValue root = parse(Model.json(model));
            for (int i = 0; i < 30; i++) {
                StringBuilder path = new StringBuilder("$");
                List<Object> expected = Collections.singletonList(model);
                for (int steps = random.nextInt(1, 4); steps > 0; steps--) {
                    expected = step(random, path, expected);
                }
                assertThat(select(path.toString(), root)).as("%s", path).isEqualTo(Model.json(expected));
            }
        }
    }

    private static List<Object> step(Random random, StringBuilder path, List<Object> from) {
        List<Object> values = from;
        if (random.nextInt(3) == 0) {
            path.append("..");
            values = new ArrayList<>();
            for (Object value : from) {
                descend(value, values);
            }
        }
        int kind = random.nextInt(5);
        int n = random.nextInt(4);
        path.append(List.of("[*]", "['k" + n + "']", "[" + n + "]", "[" + n + "::2]", "[?(@>" + n + ")]")
                .get(kind));
        List<Object> found = new ArrayList<>();
        for (Object value : values) {
            for (int i = 0; i < Model.members(value).size(); i++) {
                Object member = Model.members(value).get(i);
                boolean chosen = switch (kind) {
                    case 0 -> true;
                    case 1 ->
                        value instanceof Model.Members object
                                && object.names().get(i).equals("k" + n);
                    case 2 -> value instanceof List && i == n;
                    case 3 -> value instanceof List && i >= n && (i - n) % 2 == 0;
                    default -> member instanceof Number number && number.doubleValue() > n;
                };
                if (chosen) {
                    found.add(member);
                }
            }
        }
        return found;
    }

    private static void descend(Object value, List<Object> all) {
        all.add(value);
        Model.members(value).forEach(member -> descend(member, all));
    }

    private static String select(String path, JsonValue root) {
        return JsonPath.compile(path).select(root).stream()
                .map(JsonValue::toString)
                .collect(Collectors.joining(",", "[", "]"));
    }

    private static JsonValue parse(String json) {
        return JsonParser.parse(json.getBytes(UTF_8));
    }
}
