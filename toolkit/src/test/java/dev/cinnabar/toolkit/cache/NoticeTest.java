package dev.cinnabar.toolkit.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NoticeTest {
    @Test
    void keysArriveAsTheyWereSentExceptAtTheirSender() {
        List<Target> keys = List.of(Target.key(""), Target.key("42"), Target.key("\uD800 alone"));
        byte[] notice = Notice.ofInvalidation(1, keys);

        assertThat(Notice.read(notice, 2)).isEqualTo(new Notice.Invalidated(keys));
        assertThat(Notice.read(notice, 1)).isEqualTo(Notice.NOTHING);
        assertThat(Notice.read(Arrays.copyOf(notice, notice.length - 1), 2)).isEqualTo(Notice.EVERYTHING);
    }

    @Test
    void aDamagedNoticeNeverThrows() {
        byte[] start = Notice.ofPut(1, "key", 1000);
        byte[] body = Stored.body(new byte[3], List.of("a", "bc"));
        byte[] whole = ByteBuffer.allocate(start.length + 8 + body.length)
                .put(start)
                .putLong(7)
                .put(body)
                .array();
        assertThat(((Notice.Replaced) Notice.read(whole, 2)).entry().tags()).containsExactly("a", "bc");

        Random random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            int length = random.nextBoolean() ? damaged.length : random.nextInt(damaged.length);
            if (Notice.read(Arrays.copyOf(damaged, length), 2) instanceof Notice.Replaced put && put.entry() != null) {
                assertThat(put.entry().tags()).hasSizeLessThanOrEqualTo(2);
            }
        }
    }
}
