package dev.cinnabar.server.internal.rdb;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class Crc64Test {
    @Test
    void givesThePublishedCheckValue() {
        assertThat(Crc64.update(0, "123456789".getBytes(US_ASCII), 0, 9)).isEqualTo(0xE9C6D914C4B8D9CAL);
    }

    @Test
    void agreesWithTheDefinitionAtEveryLengthAndOffset() {
        Random random = new Random(1);
        byte[] bytes = new byte[70_000];
        for (int round = 0; round < 3; round++) {
            random.nextBytes(bytes);
            int from = random.nextInt(20);
            long start = round == 0 ? 0 : random.nextLong();
            long expected = start;
            for (int to = from; to < bytes.length; to++) {
                if (to < 100 || to == bytes.length - 1 || to % 1024 < 10 || random.nextInt(100) == 0) {
                    assertThat(Crc64.update(start, bytes, from, to))
                            .as("%d to %d", from, to)
                            .isEqualTo(expected);
                }
                expected = bitByBit(expected, bytes[to]);
            }
        }
    }

    private static long bitByBit(long previous, byte next) {
        long crc = previous ^ (next & 0xFF);
        for (int bit = 0; bit < Byte.SIZE; bit++) {
            crc = (crc & 1) == 0 ? crc >>> 1 : crc >>> 1 ^ 0x95AC9329AC4BC9B5L;
        }
        return crc;
    }
}
