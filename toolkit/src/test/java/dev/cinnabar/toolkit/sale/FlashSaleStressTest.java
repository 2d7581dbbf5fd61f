package dev.cinnabar.toolkit.sale;

import static dev.cinnabar.toolkit.Instance.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Rounds;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.Instance;
import dev.cinnabar.toolkit.OnStressDeployments;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.sale.Reservation.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

class FlashSaleStressTest {
    private static final int BUYERS = Rounds.of(2000, 10_000);
    private static final Offer OFFER = Offer.of(100).timeToPay(Duration.ofSeconds(1));

    /** Every buyer tries on each instance, round after round. The victim's buyers never pay. */
    public static final class Shop implements Instance.Application {
        @Override
        public void run(Cinnabar cinnabar, String role) throws InterruptedException {
            FlashSale sale = cinnabar.flashSale("s");
            Instance.insist(() -> cinnabar.counters("shops").add("ready", 1, role));
            while (Instance.insist(() -> cinnabar.counters("shops").get(role.equals("victim") ? "open" : "go")) == 0) {
                Thread.sleep(10);
            }
            for (int round = 0; true; round++) {
                String suffix = "-" + role + round;
                Crowd.run(BUYERS, buyer -> {
                    String id = buyer + suffix;
                    boolean reserved = Instance.insist(() -> sale.reserve("tv", "buyer" + buyer, id))
                            .isReserved();
                    if (reserved && (role.equals("victim") || Instance.insist(() -> sale.confirm(id)))) {
                        System.out.println("won buyer" + buyer);
                    }
                    return reserved;
                });
                System.out.println("round " + round);
                Thread.sleep(200);
            }
        }
    }

    @OnStressDeployments
    void thousandsOfBuyersBuyExactlyTheStockWhileShopsAreCutOffAndKilled(Deployment deployment) throws IOException {
        String prefix = Deployment.newPrefix();
        try (Instance victim = new Instance(Shop.class, deployment, prefix, "victim");
                Instance first = new Instance(Shop.class, deployment, prefix, "first");
                Instance second = new Instance(Shop.class, deployment, prefix, "second");
                Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", OFFER);
            Set<Reservation> events = ConcurrentHashMap.newKeySet();
            sale.orders().consume(event -> events.add(event.value()));
            eventually().until(() -> cinnabar.counters("shops").get("ready") == 3);
            cinnabar.counters("shops").add("open", 1);
            eventually().until(() -> !victim.reported("won").isEmpty());
            cinnabar.counters("shops").add("go", 1);
            victim.kill();

            eventually()
                    .until(() -> first.reported("won").size()
                                    + second.reported("won").size()
                            >= 100);
            int firstRounds = first.reported("round").size();
            eventually()
                    .until(() -> first.reported("round").size() > firstRounds
                            && !second.reported("round").isEmpty());
            eventually().until(sale.orders()::size, new MessageQueue.Size(0, 0, 0, 0)::equals);
            List<String> winners = Stream.concat(first.reported("won").stream(), second.reported("won").stream())
                    .toList();
            assertThat(winners).hasSize(100).doesNotHaveDuplicates();
            Map<State, List<Reservation>> byState = events.stream().collect(Collectors.groupingBy(Reservation::state));
            assertThat(byState.get(State.CONFIRMED))
                    .extracting(Reservation::buyer)
                    .containsExactlyInAnyOrderElementsOf(winners);
            assertThat(byState.get(State.RESERVED))
                    .hasSize(100 + byState.get(State.EXPIRED).size());
            assertThat(sale.available("tv")).isZero();
        }
    }
}
