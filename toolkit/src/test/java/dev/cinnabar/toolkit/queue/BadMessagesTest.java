package dev.cinnabar.toolkit.queue;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.internal.Entries;
import dev.cinnabar.toolkit.internal.Redis;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadMessagesTest {
    record OldLine(String item) {}

    record Line(String item, int qty) {}

    record Order(List<Line> lines) {}

    static class Bean {
        public String item;
        public long qty;
    }

    record Flag(String item, boolean qty) {}

    record Nullable(String item, Integer qty) {}

    record Constructed(String item, int qty) {
        Constructed {
            qty = Math.max(1, qty);
        }
    }

    static class Initialised {
        public String item;
        public int qty = 1;
    }

    static class ZeroOnPurpose {
        public String item;

        @JsonSetter(nulls = Nulls.SKIP)
        public int qty;
    }

    record ZeroInARecord(
            String item, @JsonSetter(nulls = Nulls.AS_EMPTY) int qty) {}

    @JsonInclude(JsonInclude.Include.NON_DEFAULT)
    record Terse(String item, int qty) {}

    record Computed(String item) {
        public boolean isEmpty() {
            return item.isEmpty();
        }
    }

    record Renamed(@JsonAlias("count") int qty) {}

    private static Object read(Class<?> type, String json) {
        return Entries.decodeMessage(Codec.json(type), json.getBytes(UTF_8));
    }

    @ParameterizedTest
    @ValueSource(classes = {Line.class, Bean.class, Flag.class})
    void aMissingPrimitiveIsNamed(Class<?> type) {
        assertThatThrownBy(() -> read(type, "{\"item\":\"tea\"}")).hasMessageContaining("'qty'");
        assertThat(read(type, "{ \"qty\": 0, \"item\": \"tea\" }")).isInstanceOf(type);
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                Nullable.class,
                Constructed.class,
                Initialised.class,
                ZeroOnPurpose.class,
                ZeroInARecord.class,
                Terse.class,
                Computed.class
            })
    void aStatedDefaultIsUsed(Class<?> type) {
        assertThat(read(type, "{\"item\":\"tea\"}")).isInstanceOf(type);
    }

    @Test
    void nestedFieldsCountAndAliasesAreKnown() {
        assertThatThrownBy(() -> read(Order.class, "{\"lines\":[{\"item\":\"a\",\"qty\":0},{\"item\":\"b\"}]}"))
                .hasMessageContaining("'qty'");
        assertThat(read(Renamed.class, "{\"count\":0}")).isEqualTo(new Renamed(0));
    }

    @OnEveryDeployment
    void aBadEntryHarmsOnlyItself(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Redis redis = cinnabar.internal();
            QueueKeys keys = QueueKeys.of(redis, "lines");
            MessageQueue<Line> queue = cinnabar.queue("lines", Line.class);
            queue.send(new Line("first", 1));
            cinnabar.queue("lines", OldLine.class).send(new OldLine("old"));
            redis.call("RPUSH", keys.ready(), "", "junk", "two words", "99999999999 id", "=");
            redis.call("ZADD", keys.messages().child("held"), 1, "junk");
            redis.call("ZADD", keys.dead(), 1, "no reason");
            queue.send("last", new Line("last", 2));

            List<String> handled = new CopyOnWriteArrayList<>();
            queue.worker()
                    .startBatches(
                            10,
                            batch -> batch.forEach(
                                    line -> handled.add(line.value().item())));
            eventually().until(() -> queue.size().equals(new MessageQueue.Size(0, 0, 0, 8)));
            assertThat(handled).containsExactly("first", "last");
            List<DeadLetter> dead = queue.deadLetters(0, 10);
            assertThat(dead).hasSize(8).anyMatch(letter -> letter.reason().contains("has no 'qty'"));
            assertThat(dead)
                    .extracting(letter -> new String(letter.payload(), UTF_8))
                    .contains("two words");
        }
    }
}
