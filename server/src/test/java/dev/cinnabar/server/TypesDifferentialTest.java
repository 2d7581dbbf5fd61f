package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.ServerProcess;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bitmaps, HyperLogLogs, places and SORT against real Valkey. */
class TypesDifferentialTest {
    private static final int COMMANDS = Integer.getInteger("differential.commands", 3000);

    @Test
    void bitmaps() {
        new Differential()
                .pool("key", "a", "b", "c", "d")
                .pool("bit", random -> random.nextInt(random.nextInt(40) == 0 ? 150_000 : 200))
                .pool("field", random -> (random.nextBoolean() ? "#" : "") + random.nextInt(30))
                .pool("index", random -> random.nextInt(120) - 60)
                .pool("type", random -> (random.nextBoolean() ? "i" : "u") + (1 + random.nextInt(64)))
                .pool("number", random -> random.nextLong() >> (1 + random.nextInt(63)))
                .templates("""
                        SETBIT $key $bit 0|1
                        GETBIT $key $bit
                        GET|DEL $key
                        SET $key foobar|12345|
                        BITCOUNT $key ?$index ?$index ?BIT|BYTE
                        BITPOS $key 0|1 ?$index ?$index ?BIT|BYTE
                        BITOP AND|OR|XOR|NOT $key +$key
                        BITOP NOT $key $key
                        BITFIELD $key ?OVERFLOW,SAT|OVERFLOW,FAIL +SET,$type,$field,$number|INCRBY,$type,$field,$number
                        BITFIELD|BITFIELD_RO $key +GET,$type,$field ?SET,u8,0,1
                        """)
                .run(1, COMMANDS);
    }

    @Test
    void hyperLogLogsHaveTheSameBytes() {
        new Differential()
                .pool("key", "a", "b", "c")
                .pool("union", "u", "v")
                .pool("element", random -> Long.toString(random.nextLong() >>> random.nextInt(60), 7))
                .templates("PFADD $key +$element\n".repeat(30) + """
                        PFCOUNT +$key
                        PFCOUNT $key
                        !GET $key
                        !PFDEBUG ENCODING|DECODE $key
                        !PFMERGE $union +$key
                        !PFCOUNT|DEL $union
                        !RENAME $key $key
                        """)
                .garbledPercent(0)
                .run(2, COMMANDS);
    }

    @ParameterizedTest
    @CsvSource({"13.4, 52.5, 0.2, 9", "-60, -10, 30, 1500"})
    void places(double longitude, double latitude, double degrees, double kilometers) {
        String options = " ?WITHDIST ?WITHHASH ?ASC|DESC ?COUNT,5|COUNT,5,ANY\n";
        new Differential()
                .pool("key", "a", "b")
                .pool("member", random -> "m" + random.nextInt(600))
                .pool("x", random -> longitude + (random.nextDouble() - 0.5) * degrees)
                .pool("y", random -> latitude + (random.nextDouble() - 0.5) * degrees)
                .pool("size", random -> random.nextDouble() * kilometers)
                .pool("unit", "km", "KM", "mi", "ft", "m")
                .templates("""
                        !GEOADD $key ?NX|XX ?CH +$x,$y,$member
                        GEOADD other ?NX ?XX $x|181 $y|86 $member
                        GEOHASH|ZMSCORE $key +$member
                        GEODIST $key $member $member ?$unit
                        !GEOSEARCHSTORE out $key FROMLONLAT $x $y BYRADIUS $size $unit ?COUNT,3
                        !GEORADIUS $key $x $y $size $unit STORE out
                        ZRANGE out 0 -1 WITHSCORES
                        GEOSEARCH none ?FROMMEMBER,m|FROMLONLAT,1,2 ?BYBOX,1,2,km ?BYRADIUS,1,m ?STOREDIST ?ANY ?COUNT,1 ASC
                        """
                        + "!GEORADIUS|GEORADIUS_RO $key $x $y $size $unit" + options
                        + "!GEORADIUSBYMEMBER $key $member $size $unit" + options
                        + "!GEOSEARCH $key FROMMEMBER,$member|FROMLONLAT,$x,$y BYBOX $size $size $unit" + options
                        + "!GEOSEARCH $key BYPOLYGON 4 $x $y $x $y $x $y $x $y" + options)
                .run(3, COMMANDS / 2);
    }

    @Test
    void coordinatesAgree() {
        var random = new Random(4);
        try (var valkey = ServerProcess.valkey();
                var server = CinnabarServer.start();
                var theirs = valkey.connect();
                var ours = new RespClient(server.port())) {
            for (int i = 0; i < 500; i++) {
                double scale = Math.pow(10, -random.nextInt(7));
                double x = i == 0 ? 180 : (random.nextDouble() * 360 - 180) * scale;
                double y = i == 1 ? 85.05112878 : (random.nextDouble() * 170 - 85) * scale;
                for (String command : List.of("GEOADD k CH " + x + " " + y + " m", "GEOHASH k m")) {
                    assertThat(ours.run(command)).as(command).isEqualTo(theirs.run(command));
                }
                // Valkey's last digits depend on whether its compiler fuses a multiplication with an addition.
                List<String> expected =
                        theirs.call("GEOPOS", "k", "m").items().get(0).texts();
                List<String> actual =
                        ours.call("GEOPOS", "k", "m").items().get(0).texts();
                for (int axis = 0; axis < 2; axis++) {
                    assertThat(new BigDecimal(actual.get(axis))
                                    .subtract(new BigDecimal(expected.get(axis)))
                                    .abs())
                            .isLessThan(new BigDecimal("1e-13"));
                }
            }
        }
    }

    @Test
    void sorting() {
        new Differential()
                .pool("key", "list", "set", "zset")
                .pool("element", random -> random.nextInt(300) - 20)
                .pool("weight", random -> random.nextInt(50) / 4.0)
                .pool("weightKey", random -> "w" + random.nextInt(300))
                .pool("hashKey", random -> "h" + random.nextInt(300))
                .pool("index", random -> random.nextInt(30) - 3)
                .templates("""
                        !RPUSH list +$element
                        !LTRIM list -200 -1
                        !SADD set +$element
                        !ZADD zset +$weight,$element
                        !SET $weightKey $weight
                        !HSET $hashKey f $weight
                        !DEL odd
                        !RPUSH odd 1|1e2|-0|+3|.5|inf|x|nan|1e999|
                        SORT odd ?ALPHA
                        SORT|SORT_RO $key ?BY,w*|BY,h*->f ?LIMIT,$index,$index ?GET,# ?GET,h*->f|GET,w*|GET,h*-> ?DESC
                        SORT $key ALPHA ?LIMIT,$index,$index ?DESC
                        !SORT list|zset BY nosort ?LIMIT,$index,$index ?DESC
                        !SORT|SORT_RO $key ?BY,nosort ?GET,w* ?LIMIT,$index,$index STORE out
                        LRANGE out 0 -1
                        """)
                .run(5, COMMANDS);
    }
}
