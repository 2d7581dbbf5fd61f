package dev.cinnabar.search;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient.Reply;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AggregateTest extends WithServer {
    @BeforeEach
    void fill() {
        client.ok(
                "FT.CREATE i SCHEMA city TAG SORTABLE n NUMERIC SORTABLE note TEXT v VECTOR FLAT 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2");
        for (int n = 1; n <= 5; n++) {
            client.ok(
                    "HSET k" + n,
                    "city",
                    n < 4 ? "Oslo" : "Rome",
                    "n",
                    n,
                    "note",
                    n % 2 == 0 ? "even, low" : "odd",
                    "v",
                    new float[] {n});
        }
    }

    private String rows(String steps, Object... more) {
        return client.run("FT.AGGREGATE i * " + steps, more).replace("\"", "");
    }

    @Test
    void reducers() {
        """
        COUNT 0; 3
        COUNT_DISTINCT 1 @note; 2
        SUM 1 @n; 6
        MIN 1 @n; 1
        MAX 1 @n; 3
        AVG 1 @n; 2
        STDDEV 1 @n; 1
        QUANTILE 2 @n 0.5; 2
        TOLIST 1 @n; [1, 2, 3]
        FIRST_VALUE 4 @n BY @n DESC; 3
        RANDOM_SAMPLE 2 @city 2; [oslo, oslo]
        """.lines().map(line -> line.split("; ", -1)).forEach(
                test -> assertThat(rows("GROUPBY 1 @city REDUCE " + test[0] + " AS r SORTBY 1 @city MAX 1"))
                        .isEqualTo("[:2, [city, oslo, r, " + test[1] + "]]"));
    }

    @Test
    void expressions() {
        """
        1 + 2 * 3 - 2 ^ 3 ^ 0; 5
        -(@n + 1) / 3; -0.666666666667
        7 % 4 == 3 && !(1 > 2) || 0; 1
        1e-7; 1e-07
        upper(substr('héllo', 1, -2)); ÉLL
        format('%s=%s%%', @city, @n); oslo=1%
        contains('abab', 'ab') + strlen('é'); 4
        split('a, b,,c'); [a, b, c]
        case(exists(@n), 'yes', 'no'); yes
        timefmt(86400); 1970-01-02T00:00:00Z
        parsetime('2020-03-01 10', '%Y-%m-%d %H'); 1583056800
        month(1583056800) + dayofweek(1583056800); 1583020800
        geodistance('13.361389,38.115556', 15.087269, 37.502669); 166274.26
        """.lines().map(line -> line.split("; ", -1)).forEach(
                test -> assertThat(rows("LIMIT 0 1 APPLY", test[0], "AS", "r"))
                        .as(test[0])
                        .endsWith("r, " + test[1] + "]]"));
    }

    @Test
    void stepsRunInTheirOrder() {
        assertThat(
                        rows(
                                "LOAD 2 @note @__key APPLY split(@note) AS w FILTER @n>1 GROUPBY 1 @w REDUCE TOLIST 1 @__key AS keys SORTBY 2 @w DESC"))
                .isEqualTo("[:3, [w, odd, keys, [k3, k5]], [w, low, keys, [k2, k4]], [w, even, keys, [k2, k4]]]");
        assertThat(rows("LIMIT 1 2 SORTBY 2 @n DESC")).isEqualTo("[:5, [n, 4], [n, 3]]");
        assertThat(rows("GROUPBY 0 REDUCE COUNT 0")).isEqualTo("[:1, [__generated_aliascount, 5]]");
        assertThat(rows("GROUPBY 1 @city SORTBY 1 @n")).isEqualTo("-Property `n` not loaded nor in schema");
    }

    @Test
    void aCursorKeepsItsRowsUntilItIsIdle() {
        Reply first = client.ok("FT.AGGREGATE i * LOAD 1 n WITHCURSOR COUNT 2 MAXIDLE 1000");
        long cursor = first.items().get(1).number();
        client.ok("DEL k3");
        assertThat(client.run("FT.CURSOR READ i", cursor))
                .isEqualTo("[[:5, [\"n\", \"3\"], [\"n\", \"4\"]], :" + cursor + "]");
        now.addAndGet(1001);
        await().until(() -> client.run("FT.INFO i").contains("\"index_total\", :0"));
        assertThat(client.run("FT.CURSOR READ i", cursor)).startsWith("-Cursor not found");
    }

    @Test
    void hybridFusesBothRankings() {
        Reply reply = client.ok(
                "FT.HYBRID i SEARCH even VSIM @v $q KNN 2 K 2 COMBINE RRF 2 CONSTANT 0 PARAMS 2 q", new float[] {4.2f});
        assertThat(reply.items().get(3).items().stream()
                        .map(row -> Client.pairs(row).values().toString()))
                .containsExactly("[k4, 1.5]", "[k2, 1]", "[k5, 0.5]");
    }
}
