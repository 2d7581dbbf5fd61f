package dev.cinnabar.search;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What queries match. Each runs twice: on recent changes, and again once Lucene has them. */
class QueryTest extends WithServer {
    private static final String CASES = """
            *                                   ; a b c d
            hello                               ; a b
            HELLO world                         ; a
            the hello                           ; a b
            the                                 ;
            runs                                ; a c
            "hello world"                       ; a
            "world hello"                       ;
            "hello the world"                   ; a
            'hello world'                       ; a
            hel*                                ; a b c
            *orld                               ; a c
            *ell*                               ; a b
            w'h?l*o'                            ; a b
            %helo%                              ; a b c
            %%hxxlo%%                           ; a b
            %%%hxxxo%%%                         ; a b
            hello -world                        ; b
            -hello                              ; c d
            -hello world                        ; c
            hello world | help                  ; a c
            hello (world | kitty)               ; a b
            hello ~kitty                        ; a b
            @title:running                      ;
            @title|body:(running world)         ; a c
            @title:hello running                ; a
            e\\-mail                            ; b
            mail                                ;
            (world hello)=>{$slop:0}            ; a
            (world hello)=>{$inorder:true}      ;
            @body:(big running)=>{$slop:0}      ;
            @body:(big running)=>{$slop:1}      ; a
            @tags:{red}                         ; a b
            @tags:{ RED | light blue }          ; a b c
            @tags:{light\\ blue}                ; a c
            @tags:{"x@y.z"}                     ; b
            @tags:{li*}                         ; a c
            @tags:{*blue}                       ; a c
            @tags:{""}                          ; d
            -@tags:{red} @n:[-inf +inf]         ; c
            @n:[1 2]                            ; a b
            @n:[(1 (3.5]                        ; b
            @n:[3.5]                            ; c
            @n:[2 1]                            ;
            @n>=2                               ; b c
            @n!=2                               ; a c d
            ismissing(@n)                       ; d
            @at:[13.4 52.5 10 km]               ; a
            @at:[13.4 52.5 1000 km]             ; a b
            @at:[2.35 48.85 0 m]                ; b
            天气                                ; d
            气天                                ;
            北京*                               ; d
            """;

    @BeforeEach
    void fill() {
        client.ok(
                "FT.CREATE i SCHEMA title TEXT WEIGHT 5 SORTABLE body TEXT tags TAG INDEXEMPTY n NUMERIC INDEXMISSING at GEO");
        client.ok("FT.SEARCH i *");
        client.ok(
                "HSET a n 1 at 13.41,52.52 title",
                "Hello, world!",
                "body",
                "a big dog is running",
                "tags",
                "Red, light blue");
        client.ok("HSET b n 2 at 2.35,48.85 title", "hello kitty", "body", "e\\-mail", "tags", "red,x@y.z");
        client.ok("HSET c n 3.5 title", "help the world", "body", "run", "tags", "light blue");
        client.ok("HSET d title", "北京今天的天气很好。", "tags", "");
    }

    private String sorted(String query, String options, Object... more) {
        String found = client.find(query, options, more);
        return found.startsWith("-")
                ? found
                : Arrays.stream(found.split(" ")).sorted().collect(Collectors.joining(" "));
    }

    @Test
    void syntax() {
        for (int round = 0; round < 2; round++) {
            CASES.lines().forEach(line -> {
                int split = line.lastIndexOf(';');
                assertThat(sorted(line.substring(0, split).strip(), "DIALECT 2"))
                        .as(line)
                        .isEqualTo(line.substring(split + 1).strip());
            });
            client.ok("FT.ALTER i SCHEMA ADD unused" + round + " TAG");
        }
    }

    @Test
    void dialectOneBindsRunsOfWords() {
        assertThat(sorted("-hello world", "DIALECT 1")).isEqualTo("b c d");
        assertThat(sorted("@title:hello running", "DIALECT 1")).isEmpty();
        assertThat(sorted("@n:[1 1] | @n:[2 2] kitty", "DIALECT 1")).isEqualTo("b");
        assertThat(sorted("@n:[1 1] | @n:[2 2] kitty", "DIALECT 2")).isEqualTo("a b");
        assertThat(sorted("@nothing:hello", "DIALECT 1")).isEmpty();
        assertThat(sorted("@nothing:hello", "DIALECT 2")).startsWith("-Unknown field");
    }

    @Test
    void parametersAreData() {
        for (String hostile :
                List.of("*", "red|light blue", "red} | @n:[1 9]", "hello | help", "hel*", "-hello", "$p")) {
            assertThat(client.find("@tags:{$p}", "DIALECT 2 PARAMS 2 p", hostile))
                    .as(hostile)
                    .isEmpty();
            assertThat(client.find("$p", "DIALECT 2 PARAMS 2 p", hostile))
                    .as(hostile)
                    .isEmpty();
            assertThat(client.find("@n:[$p 5]", "DIALECT 2 PARAMS 2 p", hostile))
                    .startsWith("-Syntax error");
        }
        assertThat(sorted("@tags:{$p} @n:[($q +inf] $r*", "DIALECT 2 PARAMS 6 q 1 r kit p", "x@y.z"))
                .isEqualTo("b");
    }

    @Test
    void chineseQueriesAreCutIntoWords() {
        assertThat(client.find("北京天气", "LANGUAGE chinese")).isEqualTo("d");
        assertThat(client.find("上海天气", "LANGUAGE chinese")).isEmpty();
        assertThat(client.run("FT.SEARCH i 天气 RETURN 1 title HIGHLIGHT")).contains("北京今天的<b>天气</b>很好。");
    }

    @Test
    void rankingSortingAndPaging() {
        client.ok("HSET e body kitty");
        assertThat(client.find("kitty", "")).isEqualTo("b e");
        assertThat(client.find("*", "SORTBY n DESC")).isEqualTo("c b a d e");
        assertThat(client.find("*", "SORTBY title")).isEqualTo("b a c d e");
        assertThat(client.run("FT.SEARCH i * SORTBY n LIMIT 1 2 WITHSORTKEYS RETURN 3 n AS m"))
                .isEqualTo("[:5, \"b\", \"#2\", [\"m\", \"2\"], \"c\", \"#3.5\", [\"m\", \"3.5\"]]");
        client.ok("HELLO 3");
        assertThat(client.run("FT.SEARCH i help RETURN 1 n"))
                .contains(
                        "\"results\", [%[\"id\", \"c\", \"extra_attributes\", %[\"n\", \"3.5\"], \"values\", []]], \"total_results\", :1");
    }

    @Test
    void highlightsSummariesAndSynonyms() {
        assertThat(client.run(
                        "FT.SEARCH i",
                        "runs hel*",
                        "INKEYS",
                        1,
                        "a",
                        "RETURN",
                        2,
                        "title",
                        "body",
                        "HIGHLIGHT",
                        "TAGS",
                        "[",
                        "]"))
                .contains("\"[Hello], world!\"", "\"a big dog is [running]\"");
        assertThat(client.run("FT.SEARCH i dog RETURN 1 body SUMMARIZE LEN 3 SEPARATOR ~ HIGHLIGHT"))
                .contains("\"big <b>dog</b> is~\"");
        client.ok("FT.SYNUPDATE i pets dog hound");
        assertThat(client.find("hound", "")).isEqualTo("a");
        assertThat(client.find("hound", "VERBATIM")).isEmpty();
    }

    @Test
    void wordsOfDeletedDocumentsAreGone() {
        client.ok("FT.ALTER i SCHEMA ADD unused TAG");
        assertThat(client.run("FT.SPELLCHECK i kity")).contains("kitty");
        client.ok("DEL b");
        assertThat(client.ok("FT.TAGVALS i tags").texts()).containsExactlyInAnyOrder("", "red", "light blue");
        assertThat(client.run("FT.SPELLCHECK i kity")).doesNotContain("kitty");
    }

    @Test
    void whatIsLackingIsNamed() {
        for (String option : List.of("WITHPAYLOADS", "EXPLAINSCORE", "EXPANDER x", "SCORER HAMMING", "FROBNICATE")) {
            assertThat(client.run("FT.SEARCH i * " + option)).startsWith("-").containsAnyOf(option.split(" "));
        }
        assertThat(client.run("FT.CREATE j TEMPORARY 5 SCHEMA t TEXT")).isEqualTo("-ERR TEMPORARY is not supported");
        assertThat(client.run("FT.CREATE j ON JSON SCHEMA $[ TEXT")).startsWith("-");
        assertThat(client.find("@title:''", "DIALECT 2")).contains("INDEXEMPTY");
        assertThat(client.ok("FT._LIST").texts()).containsExactly("i");
    }

    @Test
    void limits() {
        assertThat(client.find("(".repeat(200) + "x" + ")".repeat(200), "DIALECT 2"))
                .contains("nest 128 deep");
        assertThat(sorted("(kitty|(hello ".repeat(60) + "world" + "))".repeat(60), "DIALECT 2"))
                .isEqualTo("a b");
        assertThat(client.find("x|".repeat(20_000) + "x", "DIALECT 2")).contains("at most 10000 clauses");
        assertThat(client.find("x".repeat(1 << 21), "")).contains("at most 1048576 characters");
        String many = IntStream.range(0, 3000)
                .mapToObj(i -> "@n:[" + (i + 2) + " " + (i + 2) + "]")
                .collect(Collectors.joining("|"));
        assertThat(client.find(many, "DIALECT 2")).isEqualTo("b");
        String huge = "y".repeat(100_000);
        client.ok("HSET", huge, "tags", huge, "title", huge);
        assertThat(client.count("@tags:{" + huge + "} " + huge)).isOne();
    }

    @Test
    void aValueOfTheWrongKindKeepsItsKeyOutAndIsReported() {
        client.ok("HSET a n many");
        assertThat(sorted("*", "")).isEqualTo("b c d");
        assertThat(client.run("FT.INFO i")).contains("\"num_docs\", :3", "\"hash_indexing_failures\", :1", "`many`");
        client.ok("FT.DROPINDEX i DD");
        assertThat(client.ok("KEYS *").texts()).containsExactly("a");
    }

    @Test
    void aKeyComesBackWhenTheFieldThatKeptItOutExpires() {
        client.ok("HSET a n many");
        client.ok("HPEXPIRE a 10 FIELDS 1 n");
        assertThat(sorted("*", "")).isEqualTo("b c d");
        now.addAndGet(11);
        assertThat(sorted("*", "")).isEqualTo("a b c d");
    }

    @Test
    void aUserNeedsAllKeysOfTheIndex() {
        client.ok("FT.CREATE mine PREFIX 1 my: SCHEMA t TEXT");
        client.ok("ACL SETUSER u on >pw +@search ~my:*");
        client.ok("AUTH u pw");
        assertThat(client.run("FT.SEARCH mine *")).isEqualTo("[:0]");
        for (String command : List.of(
                "FT.SEARCH i *",
                "FT.AGGREGATE i *",
                "FT.TAGVALS i tags",
                "FT.DROPINDEX i DD",
                "FT.CREATE j SCHEMA t TEXT")) {
            assertThat(client.run(command)).startsWith("-NOPERM");
        }
    }

    @Test
    void onlyAUserWhoMayWriteTheKeysDropsThemWithTheIndex() {
        client.ok("ACL SETUSER reader on >pw +@all %R~*");
        client.ok("AUTH reader pw");
        long keys = client.ok("DBSIZE").number();
        assertThat(client.run("FT.DROPINDEX i DD")).startsWith("-NOPERM");
        assertThat(client.ok("DBSIZE").number()).isEqualTo(keys).isPositive();
    }

    @Test
    void accentsMatchHoweverTheyWereTypedAndBinaryTagsStayApart() {
        client.ok("FLUSHALL");
        client.ok("FT.CREATE i SCHEMA t TEXT g TAG");
        client.ok("HSET a t", "cafe\u0301 İstanbul", "g", new byte[] {-1});
        client.ok("HSET b t", "CAFÉ", "g", new byte[] {-2});
        assertThat(client.find("café", "").split(" ")).containsExactlyInAnyOrder("a", "b");
        assertThat(client.find("cafe\u0301*", "").split(" ")).containsExactlyInAnyOrder("a", "b");
        assertThat(client.find("istanbul", "")).isEqualTo("a");
        assertThat(client.find("@g:{$g}", "DIALECT 2 PARAMS 2 g", (Object) new byte[] {-2}))
                .isEqualTo("b");
    }

    @Test
    void jsonArraysAndDialectThree() {
        client.ok("FT.DROPINDEX i");
        client.ok(
                "FT.CREATE i ON JSON SCHEMA $.tags[*] AS tags TAG $.sizes AS sizes NUMERIC $.lines AS lines TEXT $.ok AS ok TAG");
        client.ok(
                "JSON.SET j $",
                "{\"tags\":[\"x,y\",\"z\"],\"sizes\":[1,7],\"lines\":[\"one two\",\"three\"],\"ok\":true}");
        assertThat(client.find("@tags:{x\\,y} @sizes:[5 9] @ok:{true} one three", "DIALECT 2"))
                .isEqualTo("j");
        assertThat(client.find("\"two three\"", "DIALECT 2")).isEmpty();
        assertThat(client.run("FT.SEARCH i * RETURN 1 tags DIALECT 2")).contains("[\"tags\", \"x,y\"]");
        assertThat(client.run("FT.SEARCH i * RETURN 1 tags DIALECT 3")).contains("\"[\"x,y\",\"z\"]\"");
        client.ok("JSON.DEL j $.sizes[1]");
        assertThat(client.find("@sizes:[5 9]", "")).isEmpty();
    }

    @Test
    void shapes() {
        client.ok("FT.ALTER i SCHEMA ADD area GEOSHAPE FLAT");
        client.ok("HSET a area", "POLYGON((0 0, 4 0, 0 4, 0 0))");
        client.ok("HSET b area", "POINT(3 3)");
        String square = "POLYGON((2.5 2.5, 5 2.5, 5 5, 2.5 5, 2.5 2.5))";
        assertThat(client.find("@area:[WITHIN $p]", "DIALECT 3 PARAMS 2 p", square))
                .isEqualTo("b");
        assertThat(client.find("@area:[DISJOINT $p]", "DIALECT 3 PARAMS 2 p", square))
                .isEqualTo("a");
        assertThat(client.find("@area:[CONTAINS $p]", "DIALECT 3 PARAMS 2 p", "POINT(1 1)"))
                .isEqualTo("a");
    }

    @Test
    void suggestions() {
        client.ok("FT.SUGADD s Redis 2 PAYLOAD p");
        client.ok("FT.SUGADD s Redux 1");
        client.ok("RESTORE t 0", client.ok("DUMP s").text().getBytes(ISO_8859_1));
        assertThat(client.run("FT.SUGGET t re WITHSCORES WITHPAYLOADS MAX 1")).isEqualTo("[\"Redis\", \"1\", \"p\"]");
        assertThat(client.ok("FT.SUGGET t rxdu FUZZY").texts()).containsExactly("Redux");
    }
}
