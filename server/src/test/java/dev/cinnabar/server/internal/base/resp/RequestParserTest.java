package dev.cinnabar.server.internal.base.resp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.internal.base.error.CommandException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestParserTest {
    private static final String STREAM =
            "*1\r\n$4\r\nPING\r\n\r\n*2\r\n$4\r\nECHO\r\n$4\r\na\r\nb\r\n*0\r\nSET k \"v 1\"\r\n*2\r\n$0\r\n\r\n$120\r\n"
                    + "x".repeat(120) + "\r\n";

    private final Random random = new Random(5);

    /** Offers the bytes in pieces of up to {@code largestPiece}, and lists the requests and the error, if any. */
    private List<String> parse(byte[] input, int largestPiece) {
        var parser = new RequestParser();
        var args = new Args();
        var found = new ArrayList<String>();
        try {
            for (int at = 0, limit = 0; limit < input.length; ) {
                limit = Math.min(input.length, limit + 1 + random.nextInt(largestPiece));
                byte[] arrived = Arrays.copyOf(input, limit);
                for (int end;
                        at < limit && (end = parser.parse(arrived, at, limit, args)) != RequestParser.INCOMPLETE;
                        at = end) {
                    found.add(IntStream.range(0, args.count())
                            .mapToObj(args::text)
                            .collect(Collectors.joining("|")));
                }
            }
        } catch (CommandException e) {
            found.add(e.reply());
        }
        return found;
    }

    @Test
    void packetBordersDoNotMatter() {
        for (int piece = 1; piece < 40; piece++) {
            assertThat(parse(STREAM.getBytes(UTF_8), piece))
                    .containsExactly("PING", "", "ECHO|a\r\nb", "", "SET|k|v 1", "|" + "x".repeat(120));
        }
    }

    @Test
    void damagedInputGivesTheSameResultHoweverItIsCut() {
        for (int i = 0; i < 20_000; i++) {
            byte[] input = STREAM.getBytes(UTF_8);
            for (int damage = random.nextInt(4); damage >= 0; damage--) {
                input[random.nextInt(70)] = (byte) "*$\r\n-0199\"x\0".charAt(random.nextInt(12));
            }
            assertThat(parse(input, 9)).isEqualTo(parse(input, Integer.MAX_VALUE - 1000));
        }
    }

    @Test
    void hugeDeclaredLengthsOnlyWaitForTheirBytes() {
        assertThat(parse("*2147483647\r\n$2000000000\r\nabc".getBytes(UTF_8), 5))
                .isEmpty();
    }
}
