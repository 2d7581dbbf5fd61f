package dev.cinnabar.toolkit.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"JavaUtilDate", "UnusedVariable"})
class CacheKeyTextTest {
    sealed interface Party {}

    record Person(Object id) implements Party {}

    record Firm(Object id) implements Party {}

    record Stock(String warehouse, long product) {}

    /** Its text says less than its equals method, and its note counts for neither. */
    static final class Query {
        final Object term;
        final int page;
        final double note = Math.random();

        Query(Object term, int page) {
            this.term = term;
            this.page = page;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Query query && Objects.equals(term, query.term) && page == query.page;
        }

        @Override
        public int hashCode() {
            return Objects.hash(term, page);
        }

        @Override
        public String toString() {
            return "Query";
        }
    }

    static final class Loop {
        final Loop self = this;

        @Override
        public String toString() {
            return "loop";
        }
    }

    @Test
    void simpleKeysHaveTheTextOfTheirColumns() {
        assertThat(List.of(42, 42L, "42", new BigDecimal("42.0")))
                .allMatch(key -> CacheKeyText.of(key).equals("42"));
        assertThat(CacheKeyText.of(Arrays.asList("a,b", "[c]", "", null, 7))).isEqualTo("[a\\,b,[c],\\E,\\N,7]");
        assertThat(CacheKeyText.of(new Stock("north", 7))).isEqualTo("[north,7]");
        assertThat(List.of(new UUID(1, 2), DayOfWeek.MONDAY, LocalDate.EPOCH, new byte[] {1}, true, "user:1"))
                .allMatch(key -> CacheKeyText.of(key).equals(KeyText.of(key)));
    }

    @Test
    void otherKeysHaveTheSameTextInEveryProcess() {
        assertThat(CacheKeyText.of(new Person(Set.of("b", "a"))))
                .isEqualTo("\\:" + Person.class.getName() + "[\\10:\\:set[a,b]]");
        assertThat(CacheKeyText.of(new Query("a", 2))).isEqualTo("\\:" + Query.class.getName() + "[page,2,term,a]");
        assertThat(CacheKeyText.of(new Date(1))).isEqualTo("\\:date[1,0]");
        assertThat(CacheKeyText.of(new Loop())).endsWith(":loop");
        assertThat(CacheKeyText.of(Path.of("a"))).endsWith(":a");
    }

    @Test
    void differentKeysDiffer() {
        assertThat(CacheKeyText.of(new Person(7))).isNotEqualTo(CacheKeyText.of(new Firm(7)));
        assertThat(CacheKeyText.of("[a,b]")).isNotEqualTo(CacheKeyText.of(List.of("a", "b")));
        assertThat(CacheKeyText.of(new Stock("a", 1), true, UnaryOperator.identity()))
                .isNotEqualTo(CacheKeyText.of(List.of("a", 1)));
    }

    @Test
    void generatedKeysShareATextOnlyIfTheyAreEqual() {
        Random random = new Random(1);
        Map<String, Object> keys = new HashMap<>();
        Map<Object, String> texts = new HashMap<>();
        for (int i = 0; i < 30_000; i++) {
            Object key = key(random, 3);
            String text = CacheKeyText.of(key);
            assertThat(keys.computeIfAbsent(text, absent -> key)).as(text).isEqualTo(key);
            assertThat(texts.computeIfAbsent(key, absent -> text)).isEqualTo(text);
        }
        assertThat(keys.size()).isBetween(5000, 29_000);
    }

    private static Object key(Random random, int depth) {
        List<Object> parts = new ArrayList<>();
        for (int i = depth == 0 ? 0 : random.nextInt(3); i > 0; i--) {
            parts.add(random.nextInt(8) == 0 ? null : key(random, depth - 1));
        }
        Object first = parts.isEmpty() ? null : parts.get(0);
        return switch (random.nextInt(depth == 0 ? 1 : 10)) {
            case 1 -> parts;
            case 2 -> new LinkedHashSet<>(parts);
            case 3 -> new Person(first);
            case 4 -> new Firm(first);
            case 5 -> new Query(first, random.nextInt(2));
            case 6 -> Optional.ofNullable(first);
            case 7 -> first == null ? Map.of() : Map.of(first, parts);
            // A text that spells another key.
            case 8 -> first == null ? "" : CacheKeyText.of(first);
            default ->
                List.of("a", "", ",", "[", "]", "\\", "\\N", "\\E", "a,a", "[]").get(random.nextInt(10));
        };
    }

    @Test
    void whatHasNoLastingTextIsRefused() {
        List<Object> itself = new ArrayList<>();
        itself.add(itself);
        for (Object key : new Object[] {new Object(), (Runnable) () -> {}, itself}) {
            assertThatThrownBy(() -> CacheKeyText.of(key))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("cannot be a key");
        }
    }

    static final class Filter implements Serializable {
        private static final long serialVersionUID = 1;
        final transient String tenant;
        final transient double scratch = Math.random();

        Filter(String tenant) {
            this.tenant = tenant;
        }

        @Override
        public String toString() {
            return tenant;
        }
    }

    @Test
    void aTransientFieldCountsIfTheTextShowsIt() {
        assertThat(CacheKeyText.of(new Filter("ann")))
                .isEqualTo(CacheKeyText.of(new Filter("ann")))
                .isNotEqualTo(CacheKeyText.of(new Filter("bob")));
    }
}
