package dev.cinnabar.shop;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.board.Leaderboard;
import dev.cinnabar.toolkit.board.Standing;
import dev.cinnabar.toolkit.sale.Reservation.State;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The orders in the database, and the best sellers that follow from them. */
@RestController
@RequestMapping("/api")
class Orders {
    private final JdbcClient database;
    private final Leaderboard bestSellers;

    Orders(JdbcClient database, Cinnabar cinnabar) {
        this.database = database;
        bestSellers = cinnabar.leaderboard("best-sellers");
    }

    /** Safe to repeat, and in any order: an order leaves RESERVED once, and is counted once by its id. */
    void save(Order order) {
        database.sql("""
                INSERT INTO orders (id, customer, product_id, quantity, cents, state, pay_by) VALUES (?, ?, ?, ?, ?, ?, ?)
                ON DUPLICATE KEY UPDATE state = CASE state WHEN 'RESERVED' THEN VALUES(state) ELSE state END
                """)
                .params(order.id(), order.customer(), order.productId(), order.quantity(), order.cents())
                .param(order.state().name())
                .param(order.payBy())
                .update();
        if (order.state() == State.CONFIRMED) {
            bestSellers.increment(Long.toString(order.productId()), order.quantity(), order.id());
        }
    }

    @GetMapping("/orders")
    List<Order> latest(Customer customer) {
        return database.sql("SELECT * FROM orders WHERE customer = ? ORDER BY placed_at DESC LIMIT 10")
                .param(customer.name())
                .query(Order.class)
                .list();
    }

    @GetMapping("/best-sellers")
    List<Standing> bestSellers() {
        return bestSellers.top(5);
    }
}
