package dev.cinnabar.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BitmapTest extends ServerFixture {
    @Test
    void negativeRangesCountFromTheEnd() {
        expect("""
                BITFIELD bits SET u24 0 983264
                BITCOUNT bits -1 -1 -> :3
                BITCOUNT bits 0 0 -> :4
                BITCOUNT bits -100 100 -> :7
                BITCOUNT bits 2 1 -> :0
                BITCOUNT bits -8 -7 BIT -> :2
                BITPOS bits 1 -2 -> :16""");
    }

    @Test
    void countsTheBitsOfAnyPartOfALongString() {
        var random = new Random(1);
        String letters =
                random.ints(200_003, 'A', 'z').mapToObj(Character::toString).collect(joining());
        client.call("SET", "bits", letters);
        for (int round = 0; round < 50; round++) {
            int from = random.nextInt(9);
            int to = random.nextInt(from, letters.length());
            assertThat(client.run("BITCOUNT bits " + from + " " + to))
                    .isEqualTo(":"
                            + letters.substring(from, to + 1)
                                    .chars()
                                    .map(Integer::bitCount)
                                    .sum());
        }
    }

    @Test
    void extremeNumbersDoNotOverflow() {
        expect("""
                SET bits a
                BITCOUNT bits -9223372036854775807 9223372036854775807 -> :3
                BITFIELD bits GET i64 #288230376151711744 -> -ERR bit offset is not an integer or out of range
                BITFIELD n SET i64 0 9223372036854775807 OVERFLOW SAT INCRBY i64 0 1 -> [:0, :9223372036854775807]""");
    }

    @Test
    void damagedHyperLogLogsGiveOnlyTheirOwnErrors() {
        var random = new Random(1);
        for (int round = 0; round < 1000; round++) {
            client.run("DEL h");
            client.run("PFADD h a b c d e f g " + round);
            client.call("BITFIELD", "h", "SET", "u8", "#" + random.nextInt(45), random.nextInt(256));
            for (String command : List.of("PFADD h x y z", "PFCOUNT h", "PFCOUNT h h", "PFMERGE h")) {
                assertThat(client.run(command)).matches(":\\d+|\\+OK|-INVALIDOBJ .*|-WRONGTYPE .*");
            }
        }
        assertThat(client.run("PFSELFTEST")).isEqualTo("+OK");
    }
}
