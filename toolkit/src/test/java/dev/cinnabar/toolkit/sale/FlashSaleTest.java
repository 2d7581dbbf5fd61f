package dev.cinnabar.toolkit.sale;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.FaultProxy.Traffic;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.OutcomeUnknownException;
import dev.cinnabar.toolkit.sale.Reservation.State;
import dev.cinnabar.toolkit.sale.ReserveResult.Status;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FlashSaleTest {
    private final String prefix = Deployment.newPrefix();

    @AutoClose
    private final FaultProxy proxy = new FaultProxy();

    private static void awaitLocalRefusal(Cinnabar cinnabar) {
        LongAdder refused = cinnabar.internal().metrics().counter("sale.refused.locally", "sale", "s");
        long before = refused.sum();
        eventually()
                .until(() ->
                        !cinnabar.flashSale("s").reserve("tv", "late", "late").isReserved() && refused.sum() > before);
    }

    @OnEveryDeployment
    void theTermsAreKept(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            Instant now = Instant.now();
            assertThat(sale.reserve("tv", "ann", "1").status()).isEqualTo(Status.NOT_OFFERED);
            sale.offer("tv", Offer.of(5).between(now.plusSeconds(600), Instant.MAX));
            assertThat(sale.reserve("tv", "ann", "1").status()).isEqualTo(Status.NOT_STARTED);
            Offer open = Offer.of(5).limitPerBuyer(3);
            sale.offer("tv", open);
            assertThat(sale.reserve("tv", "a\"n/né", 3, "1")
                            .reservation()
                            .orElseThrow()
                            .expiresAt())
                    .isAfter(now.plusSeconds(800));
            assertThat(sale.reserve("tv", "a\"n/né", "2").status()).isEqualTo(Status.OVER_LIMIT);
            assertThat(sale.reserve("tv", "bob", 3, "3").status()).isEqualTo(Status.NOT_ENOUGH);
            assertThatThrownBy(() -> sale.reserve("tv", "bob", 3, "1")).hasMessageContaining("already used");
            assertThatThrownBy(() -> sale.reserve("tv", "bob", -1, "4")).hasMessageContaining("quantity");
            sale.offer("tv", open);
            assertThat(sale.available("tv")).isEqualTo(2);
            sale.offer("tv", open.between(Instant.MIN, now.minusSeconds(600)));
            assertThat(sale.reserve("tv", "bob", "3").status()).isEqualTo(Status.ENDED);
            assertThat(List.of(sale.confirm("1"), sale.confirm("1"), sale.cancel("1"), sale.confirm("none")))
                    .containsExactly(true, true, false, false);

            sale.delete();
            assertThat(deployment.topology().keys(prefix + "*")).isEmpty();
            sale.offer("tv", open);
            sale.reserve("tv", "a\"n/né", "1");
            sale.confirm("1");
            List<String> events = new CopyOnWriteArrayList<>();
            cinnabar.queue("s", Reservation.class)
                    .consume(event -> events.add(
                            event.value().state() + " " + event.value().buyer()));
            eventually().until(() -> events.size() == 2);
            assertThat(events).containsExactly("RESERVED a\"n/né", "CONFIRMED a\"n/né");
        }
    }

    @OnEveryDeployment
    void anyTextSurvivesInAReservation(Deployment deployment) {
        StringBuilder characters = new StringBuilder("é€😀\\u0041\\");
        for (char next = 0; next < 128; next++) {
            characters.append(next);
        }
        String text = characters.toString();
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("i" + text, Offer.of(1));
            Reservation made =
                    sale.reserve("i" + text, "b" + text, text).reservation().orElseThrow();
            assertThat(sale.find(text)).contains(made);
            assertThat(sale.reserve("i" + text, "b" + text, text).reservation()).contains(made);
            assertThat(sale.cancel(text)).isTrue();
            assertThat(sale.reserve("i" + text, "b" + text, "again").isReserved())
                    .isTrue();
        }
    }

    @OnEveryDeployment
    void refusedRequestsCostNothing(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", Offer.of(100));
            assertThat(Crowd.run(200, n -> sale.reserve("tv", "greedy", "g" + n)))
                    .filteredOn(ReserveResult::isReserved)
                    .hasSize(1);
            assertThat(Crowd.run(200, n -> sale.reserve("tv", "b" + n, "r" + n)))
                    .filteredOn(ReserveResult::isReserved)
                    .hasSize(99);
            assertThat(sale.available("tv")).isZero();
            assertThat(sale.orders().size().ready()).isEqualTo(100);
        }
    }

    @OnEveryDeployment
    void aWinnerWhoseReplyWasLostGetsTheReservationEvenWhereTheItemIsKnownSoldOut(Deployment deployment) {
        try (Cinnabar first = deployment.builder(prefix, proxy).connect();
                Cinnabar second = deployment.builder(prefix).connect()) {
            FlashSale sale = first.flashSale("s");
            sale.offer("tv", Offer.of(2));
            sale.reserve("tv", "ann", "1");
            proxy.cutAfterRequest("lost-reply");
            assertThatThrownBy(() -> sale.reserve("tv", "bob", "lost-reply"))
                    .isInstanceOf(OutcomeUnknownException.class);
            awaitLocalRefusal(second);
            assertThat(second.flashSale("s").reserve("tv", "bob", "lost-reply").reservation())
                    .isPresent()
                    .isEqualTo(sale.find("lost-reply"));
            assertThat(sale.orders().size().ready()).isEqualTo(2);
        }
    }

    @OnEveryDeployment
    void aSoldOutItemIsRefusedLocallyUntilStockReturns(Deployment deployment) {
        try (Cinnabar local = deployment.builder(prefix, proxy).connect();
                Cinnabar other = deployment.builder(prefix).connect()) {
            // Before the client listens, or the offer's notice could come late and undo the refusal.
            other.flashSale("s").offer("tv", Offer.of(1));
            FlashSale sale = local.flashSale("s");
            sale.reserve("tv", "ann", "1");
            awaitLocalRefusal(local);
            proxy.holdReplies(Traffic.ALL);
            assertThat(sale.reserve("tv", "bob", "2").status()).isEqualTo(Status.SOLD_OUT);
            proxy.restore();
            assertThat(other.flashSale("s").cancel("1")).isTrue();
            eventually().until(() -> sale.reserve("tv", "ann", "2").isReserved());

            awaitLocalRefusal(local);
            proxy.refuse();
            other.flashSale("s").offer("tv", Offer.of(2));
            proxy.restore();
            eventually().until(() -> sale.reserve("tv", "bob", "3").isReserved());
        }
    }

    @OnEveryDeployment
    void aClientThatLeavesASaleKeepsNothingOfItAndCanComeBack(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", Offer.of(1));
            sale.reserve("tv", "ann", "1");
            awaitLocalRefusal(cinnabar);
            var timers = ((ScheduledThreadPoolExecutor) cinnabar.internal().scheduler()).getQueue();

            sale.leave();
            eventually().until(timers::isEmpty);
            eventually()
                    .until(() -> deployment.topology().onEveryPrimary("PUBSUB", "CHANNELS", prefix + "*").stream()
                            .allMatch(channels -> channels.items().isEmpty()));
            assertThat(sale.reserve("tv", "bob", "2").status()).isEqualTo(Status.SOLD_OUT);

            cinnabar.flashSale("s").offer("tv", Offer.of(2).timeToPay(Duration.ofMillis(100)));
            assertThat(sale.reserve("tv", "bob", "2").isReserved()).isTrue();
            eventually().until(() -> sale.orders().size().ready() == 3);
        }
    }

    @OnEveryDeployment
    void anAbandonedReservationReturnsItsStockOnceWithoutBeingAsked(Deployment deployment) {
        try (Cinnabar crashed = deployment.builder(prefix).connect()) {
            crashed.flashSale("s").offer("tv", Offer.of(3).limitPerBuyer(2).timeToPay(Duration.ofMillis(100)));
            crashed.flashSale("s").reserve("tv", "ann", 2, "1");
        }
        try (Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            eventually().until(() -> sale.orders().size().ready() == 2);
            assertThat(List.of(sale.confirm("1"), sale.cancel("1"))).containsOnly(false);
            assertThat(sale.reserve("tv", "ann", 2, "1")
                            .reservation()
                            .orElseThrow()
                            .state())
                    .isEqualTo(State.EXPIRED);
            assertThat(sale.available("tv")).isEqualTo(3);
            assertThat(sale.reserve("tv", "ann", 2, "2").isReserved()).isTrue();
        }
    }

    @OnEveryDeployment
    void paymentCancellationAndExpiryHaveOneWinner(Deployment deployment) {
        try (Cinnabar cinnabar = deployment.connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            for (int round = 0; round < 30; round++) {
                String item = "item" + round;
                sale.offer(item, Offer.of(1).timeToPay(Duration.ofMillis(1 + round / 3)));
                sale.reserve(item, "ann", item);
                sale.offer(item, Offer.of(1));
                List<Boolean> won = Crowd.run(3, racer -> switch (racer) {
                    case 0 -> sale.confirm(item);
                    case 1 -> sale.cancel(item);
                    default -> sale.reserve(item, "bob", item + "b").isReserved() && sale.confirm(item + "b");
                });
                assertThat(won.get(0) && (won.get(1) || won.get(2))).isFalse();
                assertThat(sale.available(item)).isEqualTo(won.get(0) || won.get(2) ? 0 : 1);
            }
        }
    }

    @Test
    void aRepeatIsNotReservedOnceItsReservationHasEnded() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", Offer.of(5));
            sale.reserve("tv", "ann", "1");
            sale.cancel("1");
            assertThat(sale.reserve("tv", "ann", "1").status()).isEqualTo(Status.CANCELLED);
            sale.offer("tv", Offer.of(5).timeToPay(Duration.ofMillis(1)));
            eventually().until(() -> sale.reserve("tv", "ann", "2").status() == Status.EXPIRED);
            assertThat(sale.reserve("tv", "ann", "2").isReserved()).isFalse();
        }
    }

    @Test
    void deletingKeepsTheEventsOfASaleThatHasHadAWorker() {
        try (Cinnabar cinnabar = Deployment.EMBEDDED.connect()) {
            FlashSale sale = cinnabar.flashSale("s");
            sale.offer("tv", Offer.of(5));
            sale.reserve("tv", "ann", "1");
            CompletableFuture<Reservation> first = new CompletableFuture<>();
            var worker = sale.orders().consume(event -> first.complete(event.value()));
            assertThat(first).succeedsWithin(Deployment.PATIENCE);
            worker.close();
            sale.confirm("1");
            sale.delete();
            assertThat(sale.orders().size().ready()).isOne();
        }
    }
}
