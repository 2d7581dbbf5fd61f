package dev.cinnabar.toolkit.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.server.ManualClock;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.internal.key.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each kind of lifetime on two instances, under a clock that the test moves. */
class CacheLifetimesTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final ManualClock clock = new ManualClock();
    private final CinnabarServer server =
            fleet.closing(CinnabarServer.builder().clock(clock).start());

    private Cinnabar client() {
        return fleet.closing(
                Deployment.patient(Cinnabar.builder(server.uri())).clock(clock).connect());
    }

    private List<Cache<Long, String>> two(UnaryOperator<CacheBuilder<Long, String>> settings) {
        return Stream.generate(() ->
                        settings.apply(client().cache("rows", String.class)).build())
                .limit(2)
                .toList();
    }

    /** A read first, so that Redis has dealt with what each instance sent without waiting. */
    private void advance(List<Cache<Long, String>> caches, Duration time) {
        caches.forEach(cache -> cache.getIfPresent(-1L));
        clock.advance(time);
    }

    @Test
    void aValueGivesItsOwnLifetime() {
        var caches =
                two(cache -> cache.expireAfterWrite((id, text) -> text.equals("usual") ? null : Duration.parse(text)));
        caches.get(0).get(1L, id -> "PT1H");
        caches.get(0).put(2L, "PT20S");
        caches.get(0).put(3L, "usual");
        advance(caches, Duration.ofSeconds(19));
        assertThat(caches).allMatch(cache -> "PT20S".equals(cache.getIfPresent(2L)));
        advance(caches, Duration.ofSeconds(2));
        assertThat(caches).allMatch(cache -> cache.getIfPresent(2L) == null && cache.getIfPresent(3L) != null);
        advance(caches, Duration.ofMinutes(59));
        assertThat(caches).allMatch(cache -> cache.getIfPresent(1L) != null && cache.getIfPresent(3L) == null);
        advance(caches, Duration.ofMinutes(1));
        assertThat(caches).allMatch(cache -> cache.getIfPresent(1L) == null);
    }

    @Test
    void aValueThatHasExpiredOrHasNoLifetimeIsReturnedAndReplacesTheOldOne() {
        var caches = two(cache -> cache.expireAfterWrite((id, text) -> Duration.parse(text)));
        for (String text : List.of("-PT1S", "no duration")) {
            caches.get(0).put(1L, "PT1H");
            caches.get(1).put(1L, text);
            assertThat(caches.get(1).get(1L, id -> text)).isEqualTo(text);
            assertThat(caches.get(1).getIfPresent(1L)).isNull();
        }
    }

    @Test
    void readsOnOneInstanceKeepAnIdleValueForAll() {
        var caches = two(cache -> cache.expireAfterAccess(Duration.ofSeconds(20)));
        caches.get(0).put(1L, "read");
        caches.get(0).put(2L, "unread");
        for (int second = 0; second < 700; second += 7) {
            advance(caches, Duration.ofSeconds(7));
            assertThat(caches.get(0).getIfPresent(1L)).isEqualTo("read");
        }
        assertThat(caches.get(1).getIfPresent(1L)).isEqualTo("read");
        assertThat(caches.get(1).getIfPresent(2L)).isNull();
        advance(caches, Duration.ofSeconds(21));
        assertThat(caches).allMatch(cache -> cache.getIfPresent(1L) == null);
    }

    @Test
    void aBurstOfReadsFromRedisRenewsAnIdleValueOnceAndItEndsAtMostATenthEarly() {
        var caches =
                two(cache -> cache.expireAfterAccess(Duration.ofSeconds(100)).localMaximumSize(0));
        Cinnabar observer = client();
        caches.get(0).put(1L, "read");
        Key entry = observer.internal()
                .keys("cache")
                .key("rows", "" + RedisLevel.bucketNumber("1"))
                .child("e", "1");
        List<Long> secondsLeft = new ArrayList<>();
        for (int read = 0; read < 7; read++) {
            advance(caches, Duration.ofSeconds(2));
            assertThat(caches.get(0).getIfPresent(1L)).isEqualTo("read");
            advance(caches, Duration.ZERO);
            secondsLeft.add(Deployment.millisLeft(observer, entry) / 1000);
        }
        assertThat(secondsLeft).containsExactly(100L, 98L, 96L, 100L, 98L, 96L, 100L);
    }

    @Test
    void readsDoNotKeepAValuePastItsLifetime() {
        var caches =
                two(cache -> cache.expireAfterAccess(Duration.ofSeconds(40)).expireAfterWrite(Duration.ofMinutes(1)));
        caches.get(0).put(1L, "read");
        advance(caches, Duration.ofSeconds(31));
        assertThat(caches.get(1).getIfPresent(1L)).isEqualTo("read");
        advance(caches, Duration.ofSeconds(31));
        assertThat(caches).allMatch(cache -> cache.getIfPresent(1L) == null);
    }

    @Test
    void aValueThatNeverExpiresEndsByHand() {
        var caches = two(CacheBuilder::neverExpire);
        caches.get(0).put(1L, "hot");
        advance(caches, Duration.ofDays(1000));
        assertThat(caches).allMatch(cache -> "hot".equals(cache.getIfPresent(1L)));
        caches.get(0).invalidate(1L);
        Deployment.eventually().until(() -> caches.get(1).getIfPresent(1L) == null);
    }
}
