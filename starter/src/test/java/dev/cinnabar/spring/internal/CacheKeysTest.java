package dev.cinnabar.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.toolkit.internal.key.CacheKeyText;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;

class CacheKeysTest {
    record Email(String text) {}

    record Name(String text) {}

    record Search(Set<String> tags, Pageable page) {}

    record Stock(String warehouse, int product) {}

    @Test
    void differentArgumentsAreDifferentKeys() {
        assertThat(Stream.of(
                                SimpleKey.EMPTY,
                                List.of(),
                                Set.of(),
                                Map.of(),
                                new SimpleKey((Object) null),
                                new SimpleKey("a, b", "c"),
                                new SimpleKey("a", "b, c"),
                                List.of("a, b", "c"),
                                new BigDecimal("1.0"),
                                new BigDecimal("1.00"),
                                new LinkedHashSet<>(List.of("a", "b")),
                                new LinkedHashSet<>(List.of("b", "a")),
                                new TreeMap<>(Map.of(1, 1, 2, 2)),
                                new TreeMap<>(Map.of(1, 1, 2, 2)).descendingMap(),
                                new Email("a"),
                                new Name("a"),
                                Pageable.unpaged(),
                                PageRequest.of(0, 5),
                                new SimpleKey(0, 5, List.of()),
                                PageRequest.of(0, 5, Sort.by("a", "b")),
                                PageRequest.of(0, 5, Sort.by("a: ASC,b")),
                                new Search(Set.of("a"), PageRequest.of(0, 5)),
                                new Search(Set.of("a"), PageRequest.of(1, 5)))
                        .map(CacheKeys::fromSpring)
                        .map(CacheKeys::of))
                .doesNotHaveDuplicates();
    }

    @Test
    void aKeyMayBeConvertedTwice() {
        Object key = CacheKeys.of(new Email("a"));
        assertThat(CacheKeys.of(key)).isEqualTo(key);
    }

    @Test
    void columnsNameSeveralArgumentsOrARecord() {
        assertThat(CacheKeys.ofColumns(List.of("north", 7L)))
                .isEqualTo(CacheKeys.ofColumns(new SimpleKey("north", 7)))
                .isEqualTo(CacheKeys.ofColumns(new Stock("north", 7)));
    }

    @Test
    void namesOfLocksHoldNoClassNames() {
        assertThat(CacheKeys.text(new SimpleKey(new Email("a"), Set.of(2, 1)))).isEqualTo("[a,[1\\,2]]");
    }

    /** Instances of two versions evict each other's entries only while these texts stay. */
    @Test
    void argumentsKeepTheirStoredText() {
        assertThat(CacheKeyText.of(CacheKeys.of(SimpleKey.EMPTY))).isEqualTo("[]");
        assertThat(CacheKeyText.of(CacheKeys.of(new SimpleKey("a", 2)))).isEqualTo("[a,2]");
    }

    @Test
    void noArgumentsAreNotAnEmptyListUnderAMapping() {
        assertThat(CacheKeys.ofColumns(CacheKeys.fromSpring(List.of())))
                .isNotEqualTo(CacheKeys.ofColumns(SimpleKey.EMPTY));
    }
}
