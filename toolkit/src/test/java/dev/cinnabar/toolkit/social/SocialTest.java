package dev.cinnabar.toolkit.social;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.social.AccessList.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class SocialTest {
    @OnEveryDeployment
    void likes(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Likes likes = cinnabar.likes("posts");
            assertThat(List.of(likes.like("p", "ann"), likes.like("p", "ann"), likes.toggle("p", "bob")))
                    .containsExactly(true, false, true);
            assertThat(likes.who("p", 0, 10)).containsExactly("bob", "ann");
            assertThat(List.of(
                            likes.toggle("p", "bob", "r"), likes.toggle("p", "bob", "r"), likes.isLikedBy("p", "bob")))
                    .containsOnly(false);
            assertThat(likes.counts(List.of("p", "q"))).isEqualTo(Map.of("p", 1L, "q", 0L));
            assertThat(likes.likedAmong(List.of("q", "p"), "ann")).containsExactly("p");
            assertThat(likes.unlike("p", "ann")).isTrue();
            assertThat(likes.count("p")).isZero();
        }
    }

    @OnEveryDeployment
    void followsAndTags(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Follows follows = cinnabar.follows("users");
            Stream.of("ann bob", "ann cat", "bob ann", "bob cat", "dan cat")
                    .forEach(pair -> follows.follow(pair.substring(0, 3), pair.substring(4)));
            assertThat(List.of(follows.follow("ann", "bob"), follows.unfollow("dan", "cat")))
                    .containsExactly(false, true);
            assertThat(follows.followers("cat", 0, 10)).containsExactly("bob", "ann");
            assertThat(follows.following("ann", 1, 10)).containsExactly("bob");
            assertThat(follows.mutual("ann")).containsExactly("bob");
            assertThat(follows.common("ann", "bob")).containsExactly("cat");
            assertThat(follows.common("ann", "nobody")).isEmpty();

            Tags tags = cinnabar.tags("products");
            Crowd.run(300, n -> {
                tags.add("p" + n, "by2:" + n % 2, "by3:" + n % 3);
                return n;
            });
            tags.remove("p0", "by3:0");
            assertThat(tags.of("p0")).containsExactly("by2:0");
            assertThat(tags.count("by3:0")).isEqualTo(99);
            assertThat(tags.itemsWithAll("by2:0", "by3:0")).hasSize(49).contains("p6");
        }
    }

    @OnEveryDeployment
    void bothEndsAgreeAfterRaces(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Follows follows = cinnabar.follows("users");
            Crowd.run(
                    600,
                    n -> n % 2 == 0 ? follows.follow("fan", "star" + n / 6) : follows.unfollow("fan", "star" + n / 6));
            for (int star = 0; star < 100; star++) {
                assertThat(follows.followerCount("star" + star) == 1)
                        .isEqualTo(follows.isFollowing("fan", "star" + star));
            }
        }
    }

    @OnEveryDeployment
    void aFollowThatWasCutShortIsFinishedByAnotherInstance(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar crashed = deployment.builder(prefix, proxy).connect()) {
            crashed.follows("users").follow("ann é", "warm");
            proxy.cutAfterRequest("}:out");
            assertThatThrownBy(() -> crashed.follows("users").follow("ann é", "1 star"))
                    .isInstanceOf(OutcomeUnknownException.class);
        }
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            eventually()
                    .until(() ->
                            cinnabar.follows("users").followers("1 star", 0, 10).equals(List.of("ann é")));
        }
    }

    @OnEveryDeployment
    void feedsKeepTheLatest(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Feeds<Integer> feeds = cinnabar.feeds("home", Integer.class, 3);
            IntStream.range(0, 5).forEach(n -> feeds.add("ann", n));
            feeds.addToAll(List.of("ann"), 9, "r");
            feeds.addToAll(List.of("ann", "bob"), 9, "r");
            assertThat(feeds.latest("ann", 0, 10)).containsExactly(9, 4, 3);
            assertThat(feeds.latest("bob", 0, 10)).containsExactly(9);
            assertThat(feeds.remove("ann", 4)).isTrue();
            assertThat(feeds.latest("ann", 1, 10)).containsExactly(3);
        }
    }

    @OnEveryDeployment
    void denialWinsUntilItEnds(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            AccessList access = cinnabar.accessList("api");
            access.allowed().add("ann");
            access.denied().add("ann", Duration.ofHours(1));
            access.denied().add("bob");
            assertThat(Stream.of("ann", "bob", "cat").map(access::check))
                    .containsExactly(Verdict.DENIED, Verdict.DENIED, Verdict.UNLISTED);
            access.denied().add("ann", Duration.ofMillis(20));
            eventually().until(() -> access.check("ann") == Verdict.ALLOWED);
            assertThat(access.denied().page(0, 10)).containsExactly("bob");
            access.denied().remove("bob");
            assertThat(access.check("bob")).isEqualTo(Verdict.UNLISTED);
        }
    }
}
