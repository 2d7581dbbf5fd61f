package dev.cinnabar.json.internal.document;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.json.Model;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.Slice;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

class JsonParserTest {
    private static final JsonFactory JACKSON = new JsonFactory();
    private static final List<String> FRAGMENTS = List.of(
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            "\"",
            "\\",
            " ",
            "\n",
            "-",
            "0",
            "9",
            ".",
            "e",
            "E+2",
            "e-7",
            "e400",
            "00000",
            "true",
            "null",
            "\\u0041",
            "\\u000a",
            "\\ud83d\\ude00",
            "\\ud83d",
            "\\u00e9",
            "\\/",
            "\"k1\":1,",
            "18446744073709551615",
            "😀");

    private final JsonParser parser = new JsonParser();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ' { "a" : [ 1 , { } , [ ] ] } '  | {"a":[1,{},[]]}
            {"a":1,"b":2,"\\u0061":3}        | {"a":3,"b":2}
            "\\u00e9\\/\\u001F\\u0009\\u007f"| "é/\\u001f\\t\177"
            \uFEFF[1]                        | [1]
            [-0,1.50,1E3,1e16,0.00001,1e-6]  | [-0.0,1.5,1000.0,1e16,0.00001,1e-6]
            [4.9e-324,1e-999,2e23]           | [5e-324,0.0,2e23]
            18446744073709551615             | 18446744073709551615
            18446744073709551616             | 1.8446744073709552e19
            -9223372036854775808             | -9223372036854775808
            -9223372036854775809             | -9.223372036854776e18
            """)
    void givesCanonicalText(String json, String canonical) {
        assertThat(parse(json.getBytes(UTF_8))).isEqualTo(canonical);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''        | EOF while parsing a value at line 1 column 0
            hello     | expected value at line 1 column 1
            tru e     | expected ident at line 1 column 4
            [1        | EOF while parsing a list at line 1 column 2
            [1,]      | trailing comma at line 1 column 4
            {a:1}     | key must be a string at line 1 column 2
            {"a":1 2} | expected `,` or `}` at line 1 column 8
            01        | invalid number at line 1 column 2
            1e999     | number out of range at line 1 column 5
            1 1       | trailing characters at line 1 column 3
            """)
    void saysWhatIsWrongAndWhere(String json, String message) {
        assertThatThrownBy(() -> parse(json.getBytes(UTF_8))).hasMessage(message);
    }

    @Test
    void printsAnyDoubleWithTheFewestDigits() {
        Random random = new Random(1);
        for (int i = 0; i < 6000; i++) {
            String text = switch (i % 3) {
                case 0 -> Double.toString(Double.longBitsToDouble(random.nextLong() & 0xffefffffffffffffL));
                case 1 -> Double.toString(Math.scalb(1.0, i / 3 - 1074));
                default ->
                    BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(1, 22))
                            .toPlainString();
            };
            assertThat(parse(text.getBytes(UTF_8))).as(text).isEqualTo(Model.shortest(Double.parseDouble(text)));
        }
    }

    @Test
    void agreesWithJacksonOnDamagedDocuments() {
        Random random = new Random(2);
        int accepted = 0;
        for (int i = 0; i < 15_000; i++) {
            StringBuilder bytes =
                    new StringBuilder(latin(Model.json(Model.random(random, random.nextInt(i % 20 == 0 ? 200 : 10)))));
            for (int changes = random.nextInt(3); changes > 0; changes--) {
                int at = random.nextInt(bytes.length() + 1);
                String fragment = random.nextInt(8) == 0
                        ? Character.toString(random.nextInt(256))
                        : latin(FRAGMENTS.get(random.nextInt(FRAGMENTS.size())));
                bytes.replace(at, at + random.nextInt(2), random.nextInt(8) == 0 ? "" : fragment);
            }
            byte[] json = bytes.toString().getBytes(ISO_8859_1);
            String ours;
            try {
                ours = parse(json);
                accepted++;
            } catch (ErrorReply e) {
                ours = null;
            }
            assertThat(ours).as("%s", bytes).isEqualTo(byJackson(json));
        }
        assertThat(accepted).isBetween(5000, 12_000);
    }

    @Test
    void aRepeatedNameKeepsItsFirstPlaceInAnObjectOfAnySize() {
        for (int size = 1; size < 130; size++) {
            for (int repeated : new int[] {0, size / 2, size - 1}) {
                String members = IntStream.range(0, size)
                        .mapToObj(i -> "\"" + i + "\":0")
                        .collect(Collectors.joining(","));
                assertThat(parse(("{" + members + ",\"" + repeated + "\":1}").getBytes(UTF_8)))
                        .isEqualTo("{" + members.replace("\"" + repeated + "\":0", "\"" + repeated + "\":1") + "}");
            }
        }
    }

    @Test
    void textThatGrowsWhenPrintedFits() {
        String json = "[" + "1e15,".repeat(5000) + "\"" + "x".repeat(300) + "\"]";
        assertThat(parse(json.getBytes(UTF_8))).isEqualTo(json.replace("1e15", "1000000000000000.0"));
        String shortJson = "[[" + "1e15,".repeat(50) + "0]," + "1e15,".repeat(50) + "0]";
        JsonValue root = parser.parseRoot(Slice.of(shortJson), null);
        assertThat(root).hasToString(shortJson.replace("1e15", "1000000000000000.0"));
        assertThat(root.first().branch).as("a long member of a branch").isNotNull();
    }

    private static String latin(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** The text lies among other bytes, as a request's argument does, or else ends its array. */
    private String parse(byte[] json) {
        byte[] padded = ("\"\"" + new String(json, ISO_8859_1) + "1\"]}".repeat(json.length % 4)).getBytes(ISO_8859_1);
        Slice text = Slice.of(padded, 2, json.length);
        return (json.length % 3 == 0 ? parser.parseRoot(text, null) : parser.parse(text, null)).toString();
    }

    private static String byJackson(byte[] json) {
        try (var parser = JACKSON.createParser(
                ObjectReadContext.empty(),
                UTF_8.newDecoder().decode(ByteBuffer.wrap(json)).toString())) {
            if (parser.nextToken() == null) {
                return null;
            }
            Object value = read(parser);
            return parser.nextToken() == null ? Model.json(value) : null;
        } catch (JacksonException | CharacterCodingException e) {
            return null;
        }
    }

    /** Refuses lone surrogates and infinite numbers, as RedisJSON does. */
    private static Object read(tools.jackson.core.JsonParser parser) throws CharacterCodingException {
        JsonToken token = parser.currentToken();
        if (token.isStructStart()) {
            Model.Members object = new Model.Members();
            List<Object> array = new ArrayList<>();
            while (!parser.nextToken().isStructEnd()) {
                Object first = read(parser);
                if (token == JsonToken.START_ARRAY) {
                    array.add(first);
                } else {
                    parser.nextToken();
                    object.put((String) first, read(parser));
                }
            }
            return token == JsonToken.START_ARRAY ? array : object;
        }
        String text = parser.getString();
        if (token == JsonToken.VALUE_NUMBER_INT && !text.equals("-0") && Numbers.fitsInteger(new BigInteger(text))) {
            return new BigInteger(text);
        }
        if ((token.isNumeric() && Double.isInfinite(Double.parseDouble(text)))
                || !UTF_8.newEncoder().canEncode(text)) {
            throw new CharacterCodingException();
        }
        return token.isNumeric()
                ? (Object) Double.parseDouble(text)
                : token.isBoolean() ? (Object) parser.getBooleanValue() : token == JsonToken.VALUE_NULL ? null : text;
    }
}
