package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class GeoTest extends ServerFixture {
    /** GEODIST to every member is the reference. */
    @Test
    void searchesMissNothingNearThePolesOrTheDateLine() {
        var random = new Random(1);
        int members = 400;
        for (int i = 0; i < members; i++) {
            double x = i % 20 == 0 ? 180 : (180 - 180 * Math.pow(random.nextDouble(), 3)) * (i % 2 * 2 - 1);
            double y = i % 30 == 0 ? 85.05112878 : 85 - 170 * Math.pow(random.nextDouble(), 3);
            client.call("GEOADD", "k", x, y, i);
        }
        for (int center = 0; center < 60; center++) {
            double radius = 25_000_000 * Math.pow(random.nextDouble(), 3);
            List<String> expected = new ArrayList<>();
            for (int i = 0; i < members; i++) {
                client.send("GEODIST", "k", center, i);
            }
            for (int i = 0; i < members; i++) {
                if (Double.parseDouble(client.read().text()) <= radius) {
                    expected.add(Integer.toString(i));
                }
            }
            assertThat(client.call("GEOSEARCH", "k", "FROMMEMBER", center, "BYRADIUS", radius, "m")
                            .texts())
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    @Test
    void coordinatesHaveSeventeenDecimals() {
        expect("""
                GEOADD k 13.361389 38.115556 Palermo
                GEOPOS k Palermo none -> [["13.36138933897018433", "38.11555639549629859"], nil-array]""");
    }

    @Test
    void extremeSizesAndAStoreOntoTheSourceWork() {
        expect("""
                GEOADD k 1 1 a 2 2 b
                GEOSEARCH k FROMMEMBER a BYRADIUS 0 m -> ["a"]
                GEOSEARCH k FROMMEMBER a BYRADIUS inf m ASC -> ["a", "b"]
                GEOSEARCH k FROMMEMBER a BYBOX inf inf km ASC -> ["a", "b"]
                GEOSEARCHSTORE k k FROMMEMBER b BYRADIUS 1 km STOREDIST -> :1
                ZRANGE k 0 -1 WITHSCORES -> ["b", "0"]""");
    }
}
