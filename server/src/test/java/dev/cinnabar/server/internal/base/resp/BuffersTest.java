package dev.cinnabar.server.internal.base.resp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.error.CommandException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BuffersTest {
    @Test
    void aRisingReservationMovesTheBufferSeldom() {
        var writer = new RespWriter();
        int moves = 0;
        for (int claims = 1; claims <= 20_000; claims++) {
            byte[] before = writer.array();
            writer.reserve(claims * 320L);
            moves += before == writer.array() ? 0 : 1;
        }
        assertThat(moves).isLessThan(20);
    }

    @Test
    void skippingEndsWhereParsingDoesHoweverARequestIsCutOrDamaged() {
        var random = new Random(1);
        for (int round = 0; round < 5000; round++) {
            var writer = new RespWriter();
            String[] words = new String[1 + random.nextInt(12)];
            Arrays.setAll(words, i -> "$1\r\n*".repeat(random.nextInt(4)));
            writer.request(Args.of(words));
            writer.request(Args.of("PING"));
            byte[] input = Arrays.copyOf(writer.array(), writer.size());
            boolean damaged = random.nextBoolean();
            if (damaged) {
                input[1 + random.nextInt(input.length - 1)] = (byte) "123\r\n$*x".charAt(random.nextInt(8));
            }
            var skipper = new RequestSkipper();
            int end = RequestSkipper.INCOMPLETE;
            for (int at = 0, next; end == RequestSkipper.INCOMPLETE && at < input.length; at = next) {
                next = Math.min(input.length, at + 1 + random.nextInt(9));
                end = skipper.skip(input, at, next);
            }
            assertThat(Math.max(end, -1)).as("round %d", round).isEqualTo(parsedEnd(input));
        }
    }

    private static int parsedEnd(byte[] input) {
        try {
            return new RequestParser().parse(input, 0, input.length, new Args());
        } catch (CommandException malformed) {
            return -1;
        }
    }
}
