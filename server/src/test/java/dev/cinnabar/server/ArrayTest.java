package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ArrayTest extends ServerFixture {
    @Test
    void hugeIndexesAndRangesCostOnlyTheirElements() {
        expect("""
                ARMSET a 0 1 9000000000000000000 2 18446744073709551614 3
                ARLEN a -> "18446744073709551615"
                AROP a 0 18446744073709551614 SUM -> "6"
                ARGREP a + - RE [12] -> [:9000000000000000000, :0]
                ARGETRANGE a 0 1000000 -> -ERR range exceeds maximum of 1000000 items
                ARSET a 18446744073709551614 x y -> -ERR array index overflow
                ARLASTITEMS a 9000000000000000000 -> [nil, nil, "3"]
                """.replace("nil", client.run("GET none")));
        assertThat(client.call("MEMORY", "USAGE", "a").number()).isLessThan(400);
        expect("""
                ARRING a 9000000000000000000 x -> :1
                ARDELRANGE a 18446744073709551614 0 -> :2
                EXISTS a -> :0
                """);
    }

    @Test
    void indexesAreUnsignedAndMayBePadded() {
        expect("ARSET a 0 zero one");
        for (String index : new String[] {"1", "+1", " 1", "0".repeat(30) + "1"}) {
            assertThat(client.call("ARGET", "a", index).text()).isEqualTo("one");
        }
        for (String index :
                new String[] {"", "+", "-1", "1 ", "1.0", "18446744073709551615", "18446744073709551617", "9".repeat(20)
                }) {
            assertThat(client.call("ARGET", "a", index).text()).as(index).isEqualTo("ERR invalid array index");
        }
    }

    @Test
    void sumsHaveNoRoundingError() {
        expect("""
                ARSET a 0 9223372036854775807 9223372036854775807 -9223372036854775807 -9223372036854775806 0.1 0.2 text inf -inf
                AROP a 0 6 SUM -> "1.3"
                AROP a 0 1 SUM -> "1.8446744073709552e+19"
                AROP a 0 7 SUM -> "inf"
                AROP a 0 7 MIN -> "-9.2233720368547758e+18"
                AROP a 0 8 SUM -> "nan"
                """);
    }

    @Test
    void oversizedExpressionsAreRefused() {
        expect("ARSET a 0 x");
        assertThat(client.run("ARGREP a - + RE ((a{255}){255}){255}")).contains("Too large");
        assertThat(client.run("ARGREP a - + RE (((){255}){255}){255}")).contains("Too large");
        assertThat(client.run("ARGREP a - +" + " RE (a{200}){200}".repeat(3))).contains("Too large");
        assertThat(client.run("ARGREP a - + RE " + "(".repeat(1000) + ")".repeat(1000)))
                .contains("Nested");
        assertThat(client.run("ARGREP a - + RE a" + "{1}".repeat(600))).contains("Nested");
        assertThat(client.run("ARGREP a - + RE " + "a".repeat(2049))).contains("maximum is 2048");
        assertThat(client.run("ARGREP a - +" + " MATCH a".repeat(251))).contains("maximum is 250");
    }
}
