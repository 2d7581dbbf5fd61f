package dev.cinnabar.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient.Reply;
import dev.cinnabar.testing.Rounds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Damages good requests at random. Each must get an answer or an ordinary error, and never an internal one. */
class FuzzTest extends WithServer {
    private static final int ROUNDS = Rounds.of("rounds", 400, 1500);
    private static final String SCHEMA =
            "SCHEMA t TEXT SORTABLE PHONETIC dm:en u TEXT INDEXEMPTY g TAG SORTABLE n NUMERIC SORTABLE INDEXMISSING p GEO s GEOSHAPE FLAT"
                    + " v VECTOR HNSW 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2";
    private static final List<String> QUERIES = List.of(
            "hello ( world | \" hello world \" ) -  @t: hel * ~ % wrld %",
            "@g: { red | bl * | $p | w' r?d ' } @n: [ ( 1 +inf ] | ismissing( @n )",
            "( @t|u: ( hello wor * 天气 ) =>{ $slop: 1 ; $inorder: true ; $weight: 2 } ) =>[ KNN 2 @v $q AS d ]",
            "@v: [ VECTOR_RANGE 9 $q ] =>{ $YIELD_DISTANCE_AS: d } @p: [ 1 2 3 km ] @s: [ WITHIN $s ] @n >= 0 \\ ' ");
    private static final List<String> EXPRESSIONS = List.of(
            "format( '%s' , substr( @t , -1 , 2 ) ) == \"x\" || ! exists( @g ) && 1e3 % - @n ^ 2 > $p",
            "timefmt( parsetime( '1970' , '%Y' ) + day( @n ) , '%c %s' ) != split( @t , ' ' ) / geodistance( @t , 1 , .5 )");
    private static final List<String> COMMANDS = List.of(
            "FT.SEARCH i hello WITHSCORES WITHSORTKEYS SORTBY n DESC LIMIT 0 3 RETURN 3 t AS x SUMMARIZE LEN 1 FRAGS 2 HIGHLIGHT FIELDS 1 t FILTER n 0 9 SLOP 1 SCORER TFIDF",
            "FT.AGGREGATE i * ADDSCORES LOAD 2 @u @__key APPLY split(@u) AS w GROUPBY 2 @g @w REDUCE QUANTILE 2 @n 0.5 AS q SORTBY 2 @q DESC MAX 2 LIMIT 0 1",
            "FT.HYBRID i SEARCH hello SCORER BM25STD.NORM VSIM @v $q RANGE 2 RADIUS 9 FILTER world COMBINE LINEAR 2 ALPHA 1 LOAD * PARAMS 2 q abcd",
            "FT.CREATE j ON JSON PREFIX 1 k FILTER @n>1 STOPWORDS 1 a SCORE 0.5 " + SCHEMA);

    private final Random random = new Random(Long.getLong("seed", 1));

    @BeforeEach
    void fill() {
        client.ok("FT.CREATE i " + SCHEMA);
        for (int n = 0; n < 80; n++) {
            client.ok(
                    "HSET k" + n + " g red,blue p 1,2 n " + n,
                    "t",
                    "hello world 天气 " + n,
                    "u",
                    n % 2 == 0 ? "" : "a, b",
                    "v",
                    new float[] {n},
                    "s",
                    "POINT(1 1)");
        }
    }

    private List<String> damaged(List<String> samples) {
        List<String> words = new ArrayList<>(List.of(pick(samples).split(" ")));
        for (int edits = random.nextInt(4); edits > 0 && words.size() > 2; edits--) {
            int at = 1 + random.nextInt(words.size() - 1);
            switch (random.nextInt(5)) {
                case 0 -> words.remove(at);
                case 1 -> words.add(at, pick(List.of(pick(samples).split(" "))));
                case 2 ->
                    words.set(
                            at,
                            pick(List.of(
                                    "", "0", "-1", "2147483647", "1e400", "nan", "\\", "\0", "😀", "$", "@", "*")));
                case 3 -> words.subList(at, words.size()).clear();
                default -> Collections.swap(words, at, 1 + random.nextInt(words.size() - 1));
            }
        }
        return words;
    }

    private String joined(List<String> samples) {
        boolean tight = random.nextBoolean();
        String text = String.join(" ", damaged(samples));
        return tight ? text.replaceAll(" ([*%'])", "$1").replace("% ", "%").replace("[ ( ", "[(") : text;
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void fuzz(Supplier<Object[]> requests) {
        int answered = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Object[] request = requests.get();
            Reply reply = client.call(request);
            if (reply.isError()) {
                assertThat(reply.text())
                        .as(() -> Arrays.toString(request))
                        .doesNotContain("has failed", "internal", "Exception");
            } else {
                answered++;
            }
        }
        assertThat(answered).isGreaterThan(ROUNDS / 30);
    }

    @Test
    void queries() {
        fuzz(() -> new Object[] {
            "FT.SEARCH",
            "i",
            joined(QUERIES),
            "DIALECT",
            1 + random.nextInt(3),
            "HIGHLIGHT",
            "PARAMS",
            6,
            "p",
            "x",
            "q",
            "abc?",
            "s",
            "POLYGON((0 0,0 2,2 2,2 0,0 0))"
        });
    }

    @Test
    void expressions() {
        fuzz(() -> new Object[] {
            "FT.AGGREGATE", "i", "@n:[1 2]", "APPLY", joined(EXPRESSIONS), "AS", "x", "PARAMS", 2, "p", 1
        });
    }

    @Test
    void arguments() {
        fuzz(() -> {
            client.call("FT.DROPINDEX", "j");
            return damaged(COMMANDS).toArray();
        });
    }
}
