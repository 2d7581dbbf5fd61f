package dev.cinnabar.shop.lab;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.Handler;
import dev.cinnabar.toolkit.queue.Message;
import dev.cinnabar.toolkit.queue.MessageQueue;
import dev.cinnabar.toolkit.queue.Worker;
import dev.cinnabar.toolkit.sale.FlashSale;
import dev.cinnabar.toolkit.sale.Offer;
import dev.cinnabar.toolkit.sale.Reservation;
import dev.cinnabar.toolkit.sale.Reservation.State;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;

/** More buyers than stock. A flash sale sells exactly the stock, and queues the orders for the database. */
record Rush(Cinnabar cinnabar, JdbcClient database) implements Experiment {
    private static final int BUYERS = 10_000;
    private static final int STOCK = 100;
    private static final String ITEM = "teapot";
    private static final String STOCK_LEFT = "SELECT units FROM lab_stock";
    private static final MessageQueue.Size EMPTY = new MessageQueue.Size(0, 0, 0, 0);
    private static final Duration PAYING = Duration.ofMillis(5);

    @Override
    public About about() {
        return new About("rush", "Rush", String.format(Locale.ROOT, "%,d buyers want %d teapots.", BUYERS, STOCK));
    }

    /** Checks the stock and then takes from it, with nothing to stop another buyer in between. */
    @Override
    public Map<String, Long> unprotected(Run run) {
        database.sql("DELETE FROM lab_orders").update();
        database.sql("DELETE FROM lab_stock").update();
        database.sql("INSERT INTO lab_stock VALUES (?)").param(STOCK).update();
        Crowd.call(BUYERS, buyer -> {
            if (run.counted(client -> number(client, STOCK_LEFT)) > 0) {
                Crowd.pause(PAYING);
                run.counted(client ->
                        client.sql("UPDATE lab_stock SET units = units - 1").update());
                saveOrder(run, "buyer-" + buyer);
            }
        });
        return figures(run, number(database, STOCK_LEFT));
    }

    @Override
    public Map<String, Long> withCinnabar(Run run) {
        FlashSale sale = cinnabar.flashSale("lab-rush");
        try {
            startAfresh(sale);
            sale.offer(ITEM, Offer.of(STOCK).limitPerBuyer(1));
            Crowd.call(BUYERS, number -> {
                String buyer = "buyer-" + number;
                if (sale.reserve(ITEM, buyer, buyer).isReserved()) {
                    Crowd.pause(PAYING);
                    sale.confirm(buyer);
                }
            });
            drain(sale.orders(), event -> {
                if (event.value().state() == State.CONFIRMED) {
                    saveOrder(run, event.value().buyer());
                }
            });
            return figures(run, sale.available(ITEM));
        } finally {
            sale.leave(); // Otherwise this instance would go on polling for unpaid reservations.
        }
    }

    /** An earlier run may have ended half way. */
    private void startAfresh(FlashSale sale) {
        sale.delete();
        sale.orders().replayAll();
        drain(sale.orders(), event -> {});
        database.sql("DELETE FROM lab_orders").update();
    }

    /** A dead letter keeps the queue from being empty, so no figure hides a lost order. */
    private static void drain(MessageQueue<Reservation> orders, Handler<Message<Reservation>> handler) {
        Worker worker = orders.worker().visibilityTimeout(Duration.ofSeconds(5)).start(handler);
        try (worker) {
            Crowd.await("every order is handled", () -> orders.size().equals(EMPTY));
        }
    }

    private static void saveOrder(Run run, String buyer) {
        run.counted(client -> client.sql("INSERT IGNORE INTO lab_orders VALUES (?)")
                .param(buyer)
                .update());
    }

    private Map<String, Long> figures(Run run, long stockLeft) {
        Map<String, Long> figures = new LinkedHashMap<>();
        figures.put(Run.QUERIES, run.queries());
        figures.put("Orders in the database", number(database, "SELECT COUNT(*) FROM lab_orders"));
        figures.put("Stock left", stockLeft);
        return figures;
    }

    private static long number(JdbcClient client, String query) {
        return client.sql(query).query(Long.class).single();
    }
}
