package dev.cinnabar.server.internal.base.resp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReplyReaderTest {
    @Test
    void noStringIsTakenForAnError() {
        var random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            var replies = new RespWriter();
            replies.array(3);
            var text = new StringBuilder();
            random.ints(random.nextInt(12), 0, 5).forEach(i -> text.append("-\r\n$1".charAt(i)));
            replies.bulk(text.toString());
            replies.nil();
            assertThat(ReplyReader.firstError(replies.contents())).isNull();
            Bytes all = replies.contents();
            assertThat(ReplyReader.string(all.slice(4, all.length()))).hasToString(text.toString());
            assertThat(ReplyReader.firstError(all.slice(0, random.nextInt(all.length()))))
                    .isNull();
            replies.error("ERR no");
            assertThat(ReplyReader.firstError(replies.contents())).isEqualTo("ERR no");
        }
    }

    @Test
    void linesAreCollectedUpToTheLimit() throws IOException {
        var reader = new ReplyReader(4, "too long");
        for (char next : "+OK\r".toCharArray()) {
            assertThat(reader.next(next)).isNull();
        }
        assertThat(reader.next('\n')).isEqualTo("+OK");
        for (char next : "+PON".toCharArray()) {
            assertThat(reader.next(next)).isNull();
        }
        assertThatIOException().isThrownBy(() -> reader.next('G')).withMessage("too long");
    }
}
