package dev.cinnabar.shop.lab;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.queue.Worker;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.sale.Reservation.State;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;

record Rush(Cinnabar cinnabar, CountingJdbcTemplate database) implements Experiment {
    private static final int BUYERS = 10_000;
    private static final int STOCK = 100;
    private static final Duration PAYING = Duration.ofMillis(5);

    @Override
    public About about() {
        return new About("rush", "Rush", "10,000 buyers want 100 teapots.");
    }

    /** Checks the stock and then takes from it, with nothing to stop another buyer in between. */
    @Override
    public Map<String, Long> unprotected(Run run) {
        database.update("DELETE FROM lab_orders");
        database.update("DELETE FROM lab_stock");
        database.update("INSERT INTO lab_stock VALUES (?)", STOCK);
        LongAdder queries = new LongAdder();
        Crowd.call(BUYERS, buyer -> {
            queries.increment();
            if (number("SELECT units FROM lab_stock") > 0) {
                Crowd.pause(PAYING);
                database.update("UPDATE lab_stock SET units = units - 1");
                database.update("INSERT INTO lab_orders VALUES (?)", "buyer-" + buyer);
                queries.add(2);
            }
        });
        return figures(queries.sum(), number("SELECT units FROM lab_stock"));
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        FlashSale sale = cinnabar.flashSale("lab-rush");
        LongAdder queries = new LongAdder();
        Worker worker = sale.orders()
                .worker()
                .maxAttempts(3)
                .visibilityTimeout(Duration.ofSeconds(5))
                .start(event -> {
                    if (event.value().state() == State.CONFIRMED) {
                        queries.increment();
                        database.update(
                                "INSERT IGNORE INTO lab_orders VALUES (?)",
                                event.value().buyer());
                    }
                });
        try (worker) {
            // An instance may have died in the middle of a run.
            sale.delete();
            awaitEmpty(sale.orders());
            database.update("DELETE FROM lab_orders");
            queries.reset();

            sale.offer("teapot", Offer.of(STOCK).limitPerBuyer(1));
            String thisRun = UUID.randomUUID() + ":";
            Crowd.call(BUYERS, buyer -> {
                if (sale.reserve("teapot", "buyer-" + buyer, thisRun + buyer).isReserved()) {
                    Crowd.pause(PAYING);
                    sale.confirm(thisRun + buyer);
                }
            });
            awaitEmpty(sale.orders());
            return figures(queries.sum(), sale.available("teapot"));
        }
    }

    private static void awaitEmpty(MessageQueue<?> queue) {
        for (var size = queue.size(); size.ready() + size.held() + size.delayed() > 0; size = queue.size()) {
            Crowd.pause(Duration.ofMillis(50));
        }
    }

    private Map<String, Long> figures(long queries, long stockLeft) {
        Map<String, Long> figures = new LinkedHashMap<>();
        figures.put("Database queries", queries);
        figures.put("Orders in the database", number("SELECT COUNT(*) FROM lab_orders"));
        figures.put("Stock left", stockLeft);
        return figures;
    }

    private long number(String query) {
        return requireNonNull(database.queryForObject(query, Long.class));
    }
}
