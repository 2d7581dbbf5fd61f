package dev.cinnabar.toolkit.internal.key;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class KeySpaceTest {
    private static final List<String> PIECES =
            List.of("{", "}", "|", "%", "%7B", ":", "a", "?", "😀", "\uD83D", "\uDE00");

    private static String name(Random random) {
        return random.ints(random.nextInt(4), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }

    @Test
    void differentNamesNeverShareAKeyAndChildrenShareTheSlot() {
        KeySpace space = new KeySpace("app:", "lock", 0);
        Map<ByteBuffer, List<String>> seen = new HashMap<>();
        Random random = new Random(1);
        for (int round = 0; round < 30_000; round++) {
            String first = name(random);
            String second = name(random);
            Key parent = space.key(first);
            assertThat(parent.child("by", second).slot()).isEqualTo(parent.slot());
            Map.of(
                            List.of(first),
                            parent,
                            List.of(first, second),
                            space.key(first, second),
                            List.of(first, "by", second),
                            parent.child("by", second))
                    .forEach((parts, key) -> assertThat(
                                    seen.computeIfAbsent(ByteBuffer.wrap(key.bytes()), unused -> parts))
                            .isEqualTo(parts));
        }
    }

    @Test
    void theStoredFormatIsStable() {
        KeySpace space = new KeySpace("app:", "lock", 2);
        assertThat(space.key("order:{1}", "").child("queue")).hasToString("app:lock:{order:%7B1%7D|%}:queue");
        assertThat(space.channel(space.key("a"))).hasToString("app:lock:{a}@2");
    }
}
