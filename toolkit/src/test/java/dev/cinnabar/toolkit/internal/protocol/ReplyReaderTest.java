package dev.cinnabar.toolkit.internal.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.internal.transport.InProcessTransport;
import dev.cinnabar.toolkit.internal.transport.Transport;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplyReaderTest {
    /** Reads the text in pieces of random sizes. */
    private static List<Reply> parse(CharSequence text, Random random) throws IOException {
        ByteBuffer source = ByteBuffer.wrap(text.toString().getBytes(ISO_8859_1));
        Transport transport = new InProcessTransport(onReady -> new ByteChannel() {
            @Override
            public int read(ByteBuffer into) {
                int piece = 1 + random.nextInt(1 << random.nextInt(18));
                int count = Math.min(piece, Math.min(into.remaining(), source.remaining()));
                into.put(source.array(), source.position(), count);
                source.position(source.position() + count);
                return count;
            }

            @Override
            public int write(ByteBuffer from) {
                throw new UnsupportedOperationException();
            }

            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() {}
        });
        ReplyReader reader = new ReplyReader();
        List<Reply> replies = new ArrayList<>();
        while (source.hasRemaining()) {
            reader.fill(transport);
            for (Reply reply = reader.next(); reply != null; reply = reader.next()) {
                replies.add(reply);
            }
        }
        return replies;
    }

    /** Appends a random reply, and returns how it prints. */
    private static String generate(StringBuilder wire, Random random, int depth, int maxBits) {
        int kind = random.nextInt(depth < 3 ? 5 : 4);
        if (kind == 0) {
            long number = random.nextLong() >> random.nextInt(64);
            wire.append(':').append(number).append("\r\n");
            return "" + number;
        } else if (kind == 1) {
            String line = "s".repeat(random.nextInt(1 << random.nextInt(maxBits)));
            wire.append('+').append(line).append("\r\n");
            return line;
        } else if (kind == 2) {
            int length = random.nextInt(1 << random.nextInt(maxBits));
            String text = "\r\n$1:".repeat(length / 5 + 1).substring(0, length);
            wire.append('$').append(length).append("\r\n").append(text).append("\r\n");
            return text;
        } else if (kind == 3) {
            wire.append(List.of("$-1\r\n", "*-1\r\n", "_\r\n").get(random.nextInt(3)));
            return "nil";
        }
        int size = random.nextInt(5);
        wire.append('*').append(size).append("\r\n");
        return IntStream.range(0, size)
                .mapToObj(unused -> generate(wire, random, depth + 1, maxBits))
                .toList()
                .toString();
    }

    @Test
    void repliesAreTheSameHoweverTheyAreSplit() throws IOException {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            StringBuilder wire = new StringBuilder();
            List<String> expected = IntStream.range(0, 30)
                    .mapToObj(unused -> generate(wire, random, 0, 19))
                    .toList();
            assertThat(parse(wire, random))
                    .as("seed %d", seed)
                    .map(Reply::toString)
                    .isEqualTo(expected);
        }
    }

    @Test
    void anErrorInsideAnArrayIsNoRefusal() throws IOException {
        List<Reply> replies =
                parse("-NO first\r\n*2\r\n*1\r\n-ERR inner\r\n-ERR later\r\n:-9223372036854775808\r\n", new Random(1));
        assertThat(replies).map(Reply::error).containsExactly("NO first", "ERR inner", null);
        assertThat(replies).map(Reply::isRefusal).containsExactly(true, false, false);
        assertThat(replies.get(2).asLong()).isEqualTo(Long.MIN_VALUE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1 400", "", ":", ":1x", ":9223372036854775808", "$-2", "$9999999999", "$1\r\nab"})
    void whatIsNotRespIsNamed(String line) {
        assertThatThrownBy(() -> parse(line + "\r\n", new Random(1)))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("does not answer as Redis does");
    }

    @Test
    void damagedRepliesFailOnlyAsProtocolErrors() throws IOException {
        int refused = 0;
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            StringBuilder wire = new StringBuilder();
            IntStream.range(0, 5).forEach(unused -> generate(wire, random, 0, 5));
            wire.setCharAt(random.nextInt(wire.length()), "\r\n*%>-_+09x".charAt(random.nextInt(11)));
            try {
                parse(wire, random);
            } catch (ProtocolException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(500, 1999);
    }
}
