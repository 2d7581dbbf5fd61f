package dev.cinnabar.toolkit.cart;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CartsTest {
    @OnEveryDeployment
    void changesMergesAndExpires(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            Carts carts = cinnabar.carts("web");
            carts.set("ann", "tea", 3);
            carts.add("ann", "jam", 1);
            assertThat(carts.add("ann", "jam", -5)).isZero();
            carts.add("guest", "tea", 2);
            carts.add("guest", "bun", 4);
            carts.merge("guest", "ann");
            carts.merge("ann", "ann");
            assertThat(carts.items("ann")).isEqualTo(Map.of("tea", 3, "bun", 4));
            assertThat(carts.items("guest")).isEmpty();
            assertThatThrownBy(() -> carts.add("ann", "tea", Integer.MAX_VALUE)).hasMessageContaining("at most");
            carts.expiringAfter(Duration.ofMillis(20)).add("ann", "tea", 1);
            eventually().until(() -> carts.items("ann").isEmpty());
        }
    }

    @Test
    void aFullCartRefusesOnlyNewItems() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            Carts carts = cinnabar.carts("web");
            Crowd.run(1000, n -> carts.add("ann", "item" + n, 1));
            assertThatThrownBy(() -> carts.add("ann", "another", 1)).hasMessageContaining("1000 different items");
            assertThat(carts.add("ann", "item1", 1)).isEqualTo(2);
        }
    }
}
